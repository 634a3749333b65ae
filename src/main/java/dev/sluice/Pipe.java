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
    return state.access.count();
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
      state.access.write(state.access.encoded(packets), deadline);
    } catch (RuntimeException e) {
      throw order.failures().forThisThread(e);
    }
  }

  /**
   * Appends all of some packets if there is room for them now, and otherwise none. A stream never
   * waits. Any other pipe looks in its turn among the commands.
   *
   * @return whether it has taken them
   */
  @CheckReturnValue
  public boolean offer(A packets) {
    return reporting(() -> state.access.offer(state.access.encoded(packets)));
  }

  /**
   * Takes up to so many packets. A stream waits for them, at most for the {@link Sluice}'s timeout,
   * and gives fewer only at its end. If it has failed with fewer left, it throws, and {@link
   * #poll(int)} gives those. Any other pipe gives what it holds after the commands so far, which
   * may be nothing. If a kernel on such a pipe has failed, it throws once, and the pipe is then
   * empty and usable.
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
    return decoded(reporting(() -> state.access.read(checked(most), deadline)));
  }

  /**
   * Takes packets as {@link #read(int)} does, into an array from one of its indexes on. The index
   * counts the array's entries, and not vectors.
   *
   * @return the number of packets
   */
  public int read(A target, int targetIndex, int most) {
    return read(part(target, targetIndex, most), order.deadline());
  }

  /** Takes packets as {@link #read(Object, int, int)} does, but waits at most so long. */
  public int read(A target, int targetIndex, int most, Duration limit) {
    return read(part(target, targetIndex, most), Deadline.after(limit));
  }

  /**
   * Takes packets as {@link #read(int)} does, into what remains of an NIO buffer, and moves its
   * position past them. A byte buffer gets the device's layout, in its own byte order.
   *
   * @return the number of packets
   */
  public int read(Buffer target) {
    return advance(target, read(remainder(target), order.deadline()));
  }

  /** Takes packets as {@link #read(Buffer)} does, but waits at most so long. */
  public int read(Buffer target, Duration limit) {
    return advance(target, read(remainder(target), Deadline.after(limit)));
  }

  private int read(HostData target, Deadline deadline) {
    return fill(target, most -> state.access.read(most, deadline));
  }

  /**
   * Takes up to so many of the packets that are there now, which may be none. A stream never waits,
   * and throws its failure only after its last packet. Any other pipe does as {@link #read(int)}.
   */
  public A poll(int most) {
    return decoded(reporting(() -> state.access.poll(checked(most))));
  }

  /** Takes packets as {@link #poll(int)} does, into an array, and returns their number. */
  public int poll(A target, int targetIndex, int most) {
    return fill(part(target, targetIndex, most), state.access::poll);
  }

  /** Takes packets as {@link #poll(int)} does, into an NIO buffer, and returns their number. */
  public int poll(Buffer target) {
    return advance(target, fill(remainder(target), state.access::poll));
  }

  /**
   * Returns whether a stream has ended well, and all its packets have been taken. It does not wait.
   * Any other pipe is drained while it is empty.
   */
  public boolean isDrained() {
    return reporting(state.access::isDrained);
  }

  /**
   * Returns a publisher of the packets, in arrays of up to so many. It passes on what is there
   * without waiting for more, and completes when the pipe {@linkplain #isDrained is drained}. A
   * failure comes after the last packet. A pipe has one subscriber at a time, and the next goes on
   * where the one before has cancelled. The {@link Sluice}'s timeout does not apply.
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
