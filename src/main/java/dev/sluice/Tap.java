package dev.sluice;

import dev.sluice.internal.memory.host.HostData;
import dev.sluice.type.ElementType;
import java.nio.ByteBuffer;
import java.util.function.Supplier;

/**
 * A record of all that is written to one channel; see {@link Workbench#tap}. It lasts as long as
 * its workbench. Thread-safe.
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
   * Waits as {@link Workbench#settle} does, and returns all elements so far. After a launch that
   * has failed, they are those that were written up to the failure.
   */
  public A read() {
    ByteBuffer bytes = content.get();
    A elements = HostData.newArray(type, bytes.remaining() / type.bytes());
    HostData.of(type, elements).decode(0, bytes);
    return elements;
  }
}
