package dev.sluice.internal.runtime.pipe;

import dev.sluice.error.CancelledException;
import dev.sluice.error.UsageException;
import dev.sluice.internal.build.BuiltProgram;
import dev.sluice.internal.compiler.analysis.ChannelGraph;
import dev.sluice.internal.order.Order;
import dev.sluice.internal.order.Task;
import dev.sluice.internal.order.lock.Deadline;
import dev.sluice.internal.runtime.argument.Structs;
import dev.sluice.internal.runtime.launch.Launch;
import dev.sluice.type.ElementType;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The host's ends of a program's {@code io} channels. Thread-safe. */
public final class IoPipes {
  private static final long LOOK_EVERY_MILLIS = 50;

  private final BuiltProgram built;
  private final Order order;
  private final OpenPipes pipes;
  private final @Nullable StreamRings rings;

  /** The lock of this object guards it. */
  private final Map<String, PipeState> ioPipes = new HashMap<>();

  /** The latest native launch at the device's end of each channel. */
  private final Map<Integer, Task> latest = new ConcurrentHashMap<>();

  /** {@code rings} is missing where channels are native. */
  public IoPipes(BuiltProgram built, Order order, OpenPipes pipes, @Nullable StreamRings rings) {
    this.built = built;
    this.order = order;
    this.pipes = pipes;
    this.rings = rings;
  }

  /** Returns the host's end of the channel with this {@code io} attribute. */
  public PipeState open(String name, ElementType<?> type, int packets) {
    ChannelGraph.Ring ring =
        built.channels().rings().stream()
            .filter(candidate -> candidate.io().equals(name) && !name.isEmpty())
            .findFirst()
            .orElseThrow(
                () ->
                    new UsageException(
                        built.name() + " has no channel with the attribute io(\"" + name + "\")"));
    Structs.requireElements(ring, type);
    if (rings != null && isClosed(name)) {
      finishStream(rings, ring);
    }
    return open(ring, type, packets);
  }

  private synchronized boolean isClosed(String name) {
    PipeState earlier = ioPipes.get(name);
    return earlier != null && earlier.resource().isClosed();
  }

  /** Waits until the stages have finished a closed stream, which a new end would continue. */
  private void finishStream(StreamRings fallback, ChannelGraph.Ring ring) {
    String what = "the earlier stream of io(\"" + ring.io() + "\")";
    Deadline deadline = order.deadline();
    CountDownLatch over = fallback.finishStream(ring);
    try {
      while (!over.await(LOOK_EVERY_MILLIS, TimeUnit.MILLISECONDS)) {
        if (order.isClosed() || fallback.isStopping()) {
          throw new CancelledException(
              "the wait for " + what + " has ended, because its program or its Sluice was closed");
        }
        if (deadline.nanosLeft() <= 0) {
          throw deadline.passed(what + " has not ended");
        }
        fallback.wake();
      }
    } catch (InterruptedException e) {
      throw Deadline.interrupted(what);
    } finally {
      over.countDown();
    }
  }

  private synchronized PipeState open(ChannelGraph.Ring ring, ElementType<?> type, int packets) {
    String name = ring.io();
    PipeState earlier = ioPipes.get(name);
    if (earlier != null && !earlier.resource().isClosed()) {
      throw new UsageException("the host's end of io(\"" + name + "\") is open already");
    }
    if (built.lowering() == null) {
      throw new UsageException(
          "in a binary, io(\""
              + name
              + "\") leads to the board's own interface, which the host cannot reach");
    }
    PipeState pipe = pipes.open(type, packets);
    boolean inward = built.channels().isUsed(ring.number(), false);
    if (rings != null) {
      pipe.bindIo(rings, ring, inward);
    } else {
      pipe.bindNativeIo(built, ring, inward, () -> latest.get(ring.number()));
    }
    ioPipes.put(name, pipe);
    return pipe;
  }

  /** Notes a native launch, as its end is also the end of its streams from and to the host. */
  public void noteNative(Launch launch, Task task) {
    BitSet used = built.channels().ringsOf(launch.name(), true);
    used.or(built.channels().ringsOf(launch.name(), false));
    int[] io =
        used.stream().filter(ring -> !built.channels().rings().get(ring).io().isEmpty()).toArray();
    IntStream.of(io).forEach(ring -> latest.put(ring, task));
    List<PipeState> hosted =
        PipeState.in(launch).stream().filter(pipe -> pipe.hostReads || pipe.hostWrites).toList();
    hosted.forEach(pipe -> pipe.deviceEnd = () -> task);
    if (io.length > 0 || !hosted.isEmpty()) {
      order.whenEnded(task, () -> {});
    }
  }

  /** Ends all waits. The futures complete when no thread of a pipe uses the device. */
  public synchronized List<CompletableFuture<?>> failAll(RuntimeException reason) {
    return ioPipes.values().stream()
        .<CompletableFuture<?>>map(pipe -> pipe.host.fail(reason))
        .toList();
  }
}
