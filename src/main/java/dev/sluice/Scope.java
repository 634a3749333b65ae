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
 * Closes the buffers, images, pipes and programs that its thread makes from its {@link Sluice}
 * while it is open, also inside libraries. Scopes nest, and the innermost takes what is made. Only
 * the thread that opened a scope may use it.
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
   * Returns an object that no scope will close any more, so that the caller must. A view or a slice
   * stands for its whole buffer.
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

  /** Closes the scopes that are still open inside it, and then what it holds, the newest first. */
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
