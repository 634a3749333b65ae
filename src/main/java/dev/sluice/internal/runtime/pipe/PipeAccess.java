package dev.sluice.internal.runtime.pipe;

import dev.sluice.error.UsageException;
import dev.sluice.internal.memory.HostWork;
import dev.sluice.internal.memory.Scratch;
import dev.sluice.internal.memory.host.HostData;
import dev.sluice.internal.order.Access;
import dev.sluice.internal.order.Order;
import dev.sluice.internal.order.lock.Deadline;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The host's reads and writes of a pipe. Those of a stream go to its {@link HostEnd}, and those of
 * an OpenCL 2.0 pipe take their turn among the commands. Thread-safe.
 */
public final class PipeAccess {
  /** The subscription that reads the pipe now. */
  public final AtomicReference<@Nullable Object> subscription = new AtomicReference<>();

  private final PipeState pipe;
  private final HostEnd host;
  private final Order order;
  private final HostWork hostWork;

  PipeAccess(PipeState pipe, HostEnd host, Order order, HostWork hostWork) {
    this.pipe = pipe;
    this.host = host;
    this.order = order;
    this.hostWork = hostWork;
  }

  private long count(Packets packets) {
    return packets.bytes() / pipe.type().bytes();
  }

  /** Returns a copy of an array, for a write. */
  public Packets encoded(Object array) {
    HostData data = HostData.of(pipe.type(), array);
    data.validate();
    return host.blank(data.bytes() / pipe.type().bytes()).filledFrom(data);
  }

  public void write(Packets packets, Deadline deadline) {
    long count = count(packets);
    Optional<Long> room = writeUnlessStream(packets, deadline);
    if (room.isEmpty()) {
      host.write(packets, deadline);
    } else if (count > room.get()) {
      throw new UsageException(
          "cannot write "
              + count
              + " packets: "
              + pipe
              + " has room for "
              + room.get()
              + ", and no running kernel reads it; none was written");
    }
  }

  /** Writes all packets if there is room for them, and otherwise none. */
  public boolean offer(Packets packets) {
    long count = count(packets);
    if (count > pipe.capacity()) {
      throw new UsageException(count + " packets never fit " + pipe + " at once; use write");
    }
    boolean isTaken =
        writeUnlessStream(packets, order.deadline())
            .map(room -> count <= room)
            .orElseGet(() -> host.offer(packets));
    if (!isTaken) {
      packets.release();
    }
    return isTaken;
  }

  /** Writes with no deadline. A pipe that no kernel has used yet may still become a stream. */
  public void writePatiently(Packets packets) {
    host.when(() -> !pipe.isUnused() || host.isOver() || count(packets) <= host.room(), () -> true);
    write(packets, Deadline.after(Deadline.NEVER));
  }

  /** Returns the room that a pipe had, unless it is a stream. It has the packets if they fit. */
  private Optional<Long> writeUnlessStream(Packets packets, Deadline deadline) {
    long count = count(packets);
    synchronized (pipe) {
      if (!pipe.isOnDevice()) {
        pipe.becomeInput();
        if (!pipe.isUnused()) {
          return Optional.empty();
        }
        long room = host.room();
        if (count <= room) {
          host.write(packets, deadline);
        }
        return Optional.of(room);
      }
    }
    return Optional.of(
        hostWork.ask(
            "a write to a pipe",
            pipe.accesses(Access.Mode.READ_WRITE),
            deadline,
            scratch -> {
              long room = pipe.capacity() - pipe.onDevice().count(scratch);
              if (count <= room) {
                pipe.onDevice().move(scratch, packets.joined(), true);
                packets.release();
              }
              return room;
            }));
  }

  public Packets read(int most, Deadline deadline) {
    return take(most, deadline, () -> host.read(most, deadline));
  }

  /** Takes the packets that are there. */
  public Packets poll(int most) {
    return take(most, order.deadline(), () -> host.poll(most));
  }

  /**
   * Waits for packets that are wanted, and takes them. It gives none at the end, and once it is
   * stopped. Both conditions change only through {@link #change}.
   */
  public Packets next(int most, BooleanSupplier isWanted, BooleanSupplier isStopped) {
    BooleanSupplier isOver = () -> isStopped.getAsBoolean() || host.isOver();
    host.when(() -> isOver.getAsBoolean() || !pipe.isUnused() || host.hasEnded(), () -> true);
    if (!pipe.isStream()) {
      return host.when(
              () -> isOver.getAsBoolean() || isWanted.getAsBoolean(), isStopped::getAsBoolean)
          ? Packets.NONE
          : read(most, Deadline.after(Deadline.NEVER));
    }
    pipe.becomeOutput();
    return host.when(
        () ->
            isStopped.getAsBoolean()
                || (host.count() > 0 ? isWanted.getAsBoolean() : host.isOver())
                || pipe.isClosed(),
        () -> {
          pipe.requireOpen();
          return isStopped.getAsBoolean() ? Packets.NONE : host.poll(most);
        });
  }

  /** Changes what {@link #next} waits for. */
  public void change(Runnable change) {
    host.change(change);
  }

  private Packets take(int most, Deadline deadline, Supplier<Packets> fromStream) {
    synchronized (pipe) {
      if (!pipe.isOnDevice() && pipe.isUnused()) {
        return host.take(most);
      }
    }
    if (pipe.isOnDevice()) {
      // With these uses, a task starts also on a spoiled pipe.
      return hostWork.ask(
          "a read of a pipe",
          List.of(
              Access.whole(pipe.resource(), Access.Mode.HOLD),
              Access.whole(pipe.resource(), Access.Mode.TURN)),
          deadline,
          scratch -> Packets.of(popOrEmpty(scratch, most)));
    }
    pipe.becomeOutput();
    return fromStream.get();
  }

  /** A spoiled pipe is emptied in the turn of the read that throws, so no later packet is lost. */
  private ByteBuffer popOrEmpty(Scratch scratch, int most) {
    RuntimeException failure =
        order.endPart("a read of a pipe", pipe.accesses(Access.Mode.READ), null);
    if (failure == null) {
      long count = Math.min(most, pipe.onDevice().count(scratch));
      return pipe.onDevice().move(scratch, Scratch.bytes(count * pipe.type().bytes()), false);
    }
    pipe.onDevice().clear(scratch);
    order.endPart("a read of a pipe", pipe.accesses(Access.Mode.OVERWRITE), null);
    throw failure;
  }

  public long count() {
    pipe.startPump();
    return pipe.isOnDevice()
        ? hostWork.ask(
            "the count of a pipe",
            pipe.accesses(Access.Mode.READ),
            order.deadline(),
            pipe.onDevice()::count)
        : host.count();
  }

  /** Returns whether a read would give nothing, and would neither wait nor throw. */
  public boolean isDrained() {
    if (!pipe.isStream()) {
      return count() == 0;
    }
    pipe.becomeOutput();
    return host.isAtEnd();
  }
}
