package dev.sluice;

import dev.sluice.internal.memory.host.HostData;
import dev.sluice.type.ElementType;
import java.nio.ByteBuffer;
import java.util.function.Supplier;

/**
 * A recording of everything that is written to one channel; see {@link Workbench#tap}. It is valid
 * until its workbench is closed. Thread-safe.
 *
 * @param <A> the Java array type that holds the elements
 */
public final class Tap<A> {
  private final Supplier<ByteBuffer> content;
  private final ElementType<A> type;

  Tap(Supplier<ByteBuffer> content, ElementType<A> type) {
    this.content = content;
    this.type = type;
  }

  /**
   * Waits like {@link Workbench#settle}, and returns all elements recorded so far. If a launch has
   * failed, the result has the elements that were written before the failure.
   */
  public A read() {
    ByteBuffer bytes = content.get();
    A elements = HostData.newArray(type, bytes.remaining() / type.bytes());
    HostData.of(type, elements).decode(0, bytes);
    return elements;
  }
}
