package dev.sluice;

import static java.util.Objects.requireNonNull;

import dev.sluice.error.UsageException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A block of code whose device objects are closed together. Closing a scope closes the buffers,
 * images, pipes and programs that its thread made from its {@link Sluice} while it was open. That
 * includes objects that a library made on that thread.
 *
 * <p>Scopes can be nested, and a new object belongs to the innermost one. Only the thread that
 * opened a scope may use it.
 */
public final class Scope implements AutoCloseable {
  /** The open scopes of one {@link Sluice}. */
  static final class Nest {
    private final Map<Thread, Scope> innermost = new ConcurrentHashMap<>();

    /** Gives an object to the innermost scope, if there is one. */
    <T> T adopt(T made, Consumer<T> close) {
      Scope scope = innermost.get(Thread.currentThread());
      if (scope != null) {
        scope.owned.put(identity(made), () -> close.accept(made));
      }
      return made;
    }
  }

  private final Nest nest;
  private final Thread thread = Thread.currentThread();
  private final @Nullable Scope outer;
  private final Map<Object, Runnable> owned = new LinkedHashMap<>();
  private boolean closed;

  Scope(Nest nest) {
    this.nest = nest;
    outer = nest.innermost.put(thread, this);
  }

  private static Object identity(Object made) {
    return made instanceof DeviceBuffer<?> buffer ? buffer.region().allocation() : made;
  }

  /**
   * Removes an object from all open scopes and returns it. You must then close it yourself. Keeping
   * a view or a slice keeps its whole buffer.
   */
  public <T extends AutoCloseable> T keep(T made) {
    requireOwnThread();
    for (Scope scope = nest.innermost.get(thread); scope != null; scope = scope.outer) {
      scope.owned.remove(identity(made));
    }
    return made;
  }

  private void requireOwnThread() {
    if (Thread.currentThread() != thread) {
      throw new UsageException("this scope belongs to the thread '" + thread.getName() + "'");
    }
  }

  /**
   * Closes any scopes that are still open inside this one, and then this scope's objects, the
   * newest first.
   */
  @Override
  public void close() {
    requireOwnThread();
    while (!closed) {
      requireNonNull(nest.innermost.get(thread)).closeInnermost();
    }
  }

  private void closeInnermost() {
    closed = true;
    nest.innermost.compute(thread, (key, own) -> outer);
    List<Runnable> closings = new ArrayList<>(owned.values());
    owned.clear();
    Collections.reverse(closings);
    closings.forEach(Runnable::run);
  }
}
