package dev.sluice;

import com.google.errorprone.annotations.CheckReturnValue;
import dev.sluice.error.UsageException;
import dev.sluice.internal.memory.host.HostData;
import dev.sluice.internal.memory.host.NumberData;
import dev.sluice.internal.order.Order;
import dev.sluice.internal.order.lock.Deadline;
import dev.sluice.internal.runtime.pipe.Packets;
import dev.sluice.internal.runtime.pipe.PipeState;
import dev.sluice.type.ElementType;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.Flow;
import java.util.function.IntFunction;
import java.util.function.Supplier;

/**
 * A queue of packets between kernels, or between the host and a kernel. Thread-safe.
 *
 * <p>A pipe works in one of two ways, and the first kernel that uses it decides which. As an
 * <i>OpenCL 2.0 pipe</i>, it orders the commands that use it, as a buffer does. The host's reads
 * and writes then wait for earlier commands. As the host's end of an {@code io} channel or of an
 * FPGA pipe, it is a <i>stream</i>. The host then reads and writes while the kernels run, and waits
 * only for packets or for room.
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

  /** Returns the largest number of packets that the pipe can hold. */
  public int capacity() {
    return state.capacity();
  }

  /**
   * Returns the number of packets. An OpenCL 2.0 pipe first waits for earlier commands. A stream
   * counts the packets that are buffered on the host's side now.
   */
  public long count() {
    return state.access.count();
  }

  /**
   * Appends packets. A stream waits for room, at most for the timeout of the {@link Sluice}. An
   * OpenCL 2.0 pipe takes all packets if they fit, and otherwise throws and takes none.
   */
  public void write(A packets) {
    write(packets, order.deadline());
  }

  /**
   * Like {@link #write(Object)}, but waits at most for {@code limit}. If that time passes, the
   * exception says how many packets were written.
   */
  public void write(A packets, Duration limit) {
    write(packets, Deadline.after(limit));
  }

  private void write(A packets, Deadline deadline) {
    try {
      state.access.write(state.access.encoded(packets), deadline);
    } catch (RuntimeException e) {
      throw order.failures().forThisThread(e);
    }
  }

  /**
   * Appends all the packets if there is room for them, and otherwise appends none. A stream never
   * waits. An OpenCL 2.0 pipe first waits for earlier commands.
   *
   * @return whether the packets were appended
   */
  @CheckReturnValue
  public boolean offer(A packets) {
    return reporting(() -> state.access.offer(state.access.encoded(packets)));
  }

  /**
   * Removes and returns up to {@code most} packets.
   *
   * <p>A stream waits for them, at most for the timeout of the {@link Sluice}, and returns fewer
   * only at its end. If the stream has failed and fewer packets are left, this method throws. You
   * can still get those packets with {@link #poll(int)}.
   *
   * <p>An OpenCL 2.0 pipe waits for earlier commands and returns what it then holds, which may be
   * nothing. If a kernel on the pipe has failed, this method throws once, and the pipe is then
   * empty and usable.
   */
  public A read(int most) {
    return read(most, order.deadline());
  }

  /**
   * Like {@link #read(int)}, but waits at most for {@code limit}. If that time passes, no packet is
   * lost.
   */
  public A read(int most, Duration limit) {
    return read(most, Deadline.after(limit));
  }

  /**
   * Removes and returns all packets of an OpenCL 2.0 pipe, or all packets of a stream until its
   * end. One call returns at most 1 GiB.
   */
  public A drain() {
    return read(Integer.MAX_VALUE / type.bytes() / 2);
  }

  private A read(int most, Deadline deadline) {
    return decoded(reporting(() -> state.access.read(checked(most), deadline)));
  }

  /**
   * Like {@link #read(int)}, but stores the packets in an array. {@code targetIndex} is an index
   * into the Java array, so it counts components and not vectors.
   *
   * @return the number of packets
   */
  public int read(A target, int targetIndex, int most) {
    return read(part(target, targetIndex, most), order.deadline());
  }

  /** Like {@link #read(Object, int, int)}, but waits at most for {@code limit}. */
  public int read(A target, int targetIndex, int most, Duration limit) {
    return read(part(target, targetIndex, most), Deadline.after(limit));
  }

  /**
   * Like {@link #read(int)}, but stores the packets in the rest of an NIO buffer, and advances its
   * position. A byte buffer receives the device's layout, in its own byte order.
   *
   * @return the number of packets
   */
  public int read(Buffer target) {
    return advance(target, read(remainder(target), order.deadline()));
  }

  /** Like {@link #read(Buffer)}, but waits at most for {@code limit}. */
  public int read(Buffer target, Duration limit) {
    return advance(target, read(remainder(target), Deadline.after(limit)));
  }

  private int read(HostData target, Deadline deadline) {
    return fill(target, most -> state.access.read(most, deadline));
  }

  /**
   * Removes and returns up to {@code most} of the packets that are available now, which may be
   * none. A stream never waits, and throws its failure only after you have taken its last packet.
   * On an OpenCL 2.0 pipe, this method is the same as {@link #read(int)}.
   */
  public A poll(int most) {
    return decoded(reporting(() -> state.access.poll(checked(most))));
  }

  /** Like {@link #poll(int)}, but stores the packets in an array, and returns their number. */
  public int poll(A target, int targetIndex, int most) {
    return fill(part(target, targetIndex, most), state.access::poll);
  }

  /** Like {@link #poll(int)}, but stores the packets in an NIO buffer, and returns their number. */
  public int poll(Buffer target) {
    return advance(target, fill(remainder(target), state.access::poll));
  }

  /**
   * Returns whether a stream has ended successfully and all its packets have been read, without
   * waiting. For an OpenCL 2.0 pipe, returns whether it is empty.
   */
  public boolean isDrained() {
    return reporting(state.access::isDrained);
  }

  /**
   * Returns a publisher of the packets, in arrays of up to {@code most}. It publishes the available
   * packets without waiting to fill an array, and completes when the pipe {@linkplain #isDrained is
   * drained}. It reports a failure after the last packet.
   *
   * <p>A pipe has one subscriber at a time. If that one cancels, the next continues where it
   * stopped. The timeout of the {@link Sluice} does not apply.
   */
  @CheckReturnValue
  public Flow.Publisher<A> publisher(int most) {
    if (most < 1) {
      throw new UsageException("a publisher's arrays need at least one packet, and not " + most);
    }
    return new PipePublisher<>(order, state.access, most, this::decoded);
  }

  /** Returns a new subscriber that writes to this pipe. The timeout does not apply to it. */
  @CheckReturnValue
  public PipeSubscriber<A> subscriber() {
    return new PipeSubscriber<>(order, state);
  }

  private <T> T reporting(Supplier<T> work) {
    try {
      return work.get();
    } catch (RuntimeException e) {
      throw order.failures().forThisThread(e);
    }
  }

  private static int checked(int most) {
    if (most < 0) {
      throw new UsageException("cannot read " + most + " packets");
    }
    return most;
  }

  private A decoded(Packets packets) {
    A array = HostData.newArray(type, packets.bytes() / type.bytes());
    packets.moveInto(HostData.of(type, array));
    return array;
  }

  private HostData part(A array, int index, int count) {
    return HostData.part(type, array, index, checked(count));
  }

  private HostData remainder(Buffer target) {
    if (target.isReadOnly()) {
      throw new UsageException("cannot read into a read-only NIO buffer");
    }
    return NumberData.of(type, target);
  }

  private int fill(HostData target, IntFunction<Packets> source) {
    Packets packets = reporting(() -> source.apply((int) (target.bytes() / type.bytes())));
    packets.moveInto(target);
    return (int) (packets.bytes() / type.bytes());
  }

  private int advance(Buffer target, int packets) {
    int each = target instanceof ByteBuffer ? type.bytes() : type.width();
    target.position(target.position() + packets * each);
    return packets;
  }

  /**
   * Says that the host will write nothing more to this stream. The launch of an endless kernel then
   * ends when it has read everything. Any other kernel that waits for more packets fails with a
   * deadlock.
   */
  public void end() {
    state.end();
  }

  /**
   * Returns at once, and frees the pipe when the commands that use it have ended. If the pipe is a
   * stream, this also ends it.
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
