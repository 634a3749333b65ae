package dev.sluice;

import dev.sluice.error.UsageException;
import dev.sluice.internal.memory.HostData;
import dev.sluice.internal.order.Deadline;
import dev.sluice.internal.order.Order;
import dev.sluice.internal.runtime.pipe.PipeState;
import dev.sluice.type.ElementType;
import java.nio.ByteBuffer;
import java.time.Duration;

/**
 * A queue of packets between kernels, or between the host and a kernel. Thread-safe.
 *
 * <p>As an OpenCL 2.0 pipe, it orders the commands that use it, as a buffer does, and the host's
 * reads and writes take their turn among them. As the host's end of an {@code io} channel or of an
 * FPGA pipe, it is a stream: reads and writes go on while kernels run, and wait for them. Its first
 * use by a kernel decides which it is.
 *
 * @param <A> the Java array type that holds the packets
 */
public final class Pipe<A> implements AutoCloseable {
  private final Order order;
  private final PipeState state;
  private final ElementType<A> type;

  Pipe(Order order, PipeState state, ElementType<A> type) {
    this.order = order;
    this.state = state;
    this.type = type;
  }

  PipeState state() {
    return state;
  }

  /** Returns the type of the packets. */
  public ElementType<A> type() {
    return type;
  }

  /** Returns the most packets that it holds. */
  public int capacity() {
    return state.capacity();
  }

  /**
   * Returns the packets in an OpenCL 2.0 pipe after the commands so far, or those on the host's
   * side of a stream now.
   */
  public long count() {
    return state.count();
  }

  /**
   * Appends packets. A stream waits for room, at most for the {@link Sluice}'s timeout. Any other
   * pipe takes all of them, or throws and takes none.
   */
  public void write(A packets) {
    write(packets, order.deadline());
  }

  /**
   * Appends packets as {@link #write(Object)} does, but waits at most so long. The exception then
   * says how many were taken.
   */
  public void write(A packets, Duration limit) {
    write(packets, Deadline.after(limit));
  }

  private void write(A packets, Deadline deadline) {
    try {
      state.write(HostData.of(type, packets).encoded(), deadline);
    } catch (RuntimeException e) {
      throw order.failures().forThisThread(e);
    }
  }

  /**
   * Takes up to so many packets. A stream waits for them, at most for the {@link Sluice}'s timeout,
   * and gives fewer only at its end. Any other pipe gives what it holds after the commands so far,
   * which may be nothing. If a kernel on such a pipe has failed, it throws once, and the pipe is
   * then empty and usable.
   */
  public A read(int most) {
    return read(most, order.deadline());
  }

  /**
   * Takes packets as {@link #read(int)} does, but waits at most so long. No packet is lost then.
   */
  public A read(int most, Duration limit) {
    return read(most, Deadline.after(limit));
  }

  /**
   * Takes all packets of an OpenCL 2.0 pipe, or all that a stream gives until its end, but at most
   * 1 GiB at a time.
   */
  public A drain() {
    return read(Integer.MAX_VALUE / type.bytes() / 2);
  }

  private A read(int most, Deadline deadline) {
    if (most < 0) {
      throw new UsageException("cannot read " + most + " packets");
    }
    ByteBuffer bytes;
    try {
      bytes = state.read(most, deadline);
    } catch (RuntimeException e) {
      throw order.failures().forThisThread(e);
    }
    A packets = HostData.newArray(type, bytes.remaining() / type.bytes());
    HostData.of(type, packets).decode(0, bytes);
    return packets;
  }

  /**
   * Says that the host will write no more to this stream. Endless kernels then end their launch
   * when all is read, and a kernel that wants more fails with a deadlock.
   */
  public void end() {
    state.end();
  }

  /**
   * Ends a stream, and frees the pipe once the commands that use it have ended. Returns at once.
   */
  @Override
  public void close() {
    state.close();
  }

  /** Returns a description such as "a pipe of 64 int". */
  @Override
  public String toString() {
    return state.toString();
  }
}
