package dev.sluice;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.CheckReturnValue;
import dev.sluice.error.DeadlockException;
import dev.sluice.error.UsageException;
import dev.sluice.internal.compiler.analysis.ChannelCall;
import dev.sluice.internal.compiler.analysis.ChannelGraph;
import dev.sluice.internal.concurrent.Mutex;
import dev.sluice.internal.memory.host.HostData;
import dev.sluice.internal.order.Order;
import dev.sluice.internal.runtime.Engine;
import dev.sluice.internal.runtime.Trials;
import dev.sluice.internal.runtime.argument.Structs;
import dev.sluice.internal.runtime.workbench.WorkbenchLink;
import dev.sluice.type.Cycles;
import dev.sluice.type.ElementType;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A design of channel kernels that is built to be examined; see {@link ProgramBuilder#workbench}.
 * Its stages take turns in one work-item, and give the results that they always give. Thread-safe,
 * but a trial needs the program to itself.
 *
 * <p>A channel is named as in the source, as in {@code "lanes[2]"}, or by its {@code io} attribute.
 *
 * <p>{@link #leastDepths} and {@link #cycles} make <i>trials</i>. A trial empties the channels,
 * restarts the endless kernels, and runs the commands. It then puts back the feeds, and all
 * buffers, images, pipes and variables that the commands have written. Taps do not see it.
 */
public final class Workbench implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Workbench.class);

  private final Engine engine;
  private final Mutex measuring = new Mutex();
  private final Program program;
  private final WorkbenchLink bench;

  Workbench(Engine engine, Program program) {
    this.engine = engine;
    this.program = program;
    try {
      bench = program.loaded().bench();
    } catch (UsageException e) {
      program.close();
      throw e;
    }
  }

  /** Returns the design's program, which closes with the workbench. */
  public Program program() {
    return program;
  }

  /** Returns a call of a kernel, as {@link Program#kernel} does. */
  @CheckReturnValue
  public KernelCall kernel(String name) {
    return program.kernel(name);
  }

  private int ring(String channel, ElementType<?> type) {
    ChannelGraph.Ring ring =
        program
            .loaded()
            .onDevice()
            .built()
            .channels()
            .named(requireNonNull(channel, "the channel is null"));
    // Bytes can stand for a struct that has no record, as they can in a buffer.
    if (!type.equals(ElementType.UCHAR) || !ChannelCall.element(ring.variable()).isStruct()) {
      Structs.requireElements(ring, type);
    }
    return ring.number();
  }

  /**
   * Sends elements into a channel, after those of earlier feeds, in the place of its writer. Feed
   * before you launch: a launch that wants more than there is fails with a deadlock. An autorun
   * kernel that writes the channel no longer runs, and a launch of its writer fails while elements
   * are left.
   *
   * @param type the channel's, or {@code UCHAR} for the bytes of structs
   */
  public <A> void feed(String channel, ElementType<A> type, A elements) {
    int ring = ring(channel, type);
    ByteBuffer bytes = HostData.of(type, elements).encoded();
    long each = program.loaded().onDevice().built().channels().rings().get(ring).elementBytes();
    if (bytes.remaining() % Math.max(1, each) != 0) {
      throw new UsageException(
          "an element of '"
              + channel
              + "' has "
              + each
              + " bytes, but the feed has "
              + bytes.remaining());
    }
    bench.feed(ring, bytes);
  }

  /**
   * Records what a channel holds now and all that is written to it later, up to 256 MiB. If the
   * channel's reader is not launched, the tap stands in for it, and the writer never waits.
   *
   * @param type the channel's, or {@code UCHAR} for the bytes of structs
   */
  public <A> Tap<A> tap(String channel, ElementType<A> type) {
    int ring = ring(channel, type);
    bench.tap(ring);
    return new Tap<>(
        () -> {
          settle();
          return bench.tapped(ring);
        },
        type);
  }

  /**
   * Waits until the commands so far have ended or are stuck, and until the autorun kernels have
   * worked off their input. It leaves a launch's failure to its {@link Event}.
   *
   * @throws DeadlockException if autorun kernels wait for each other
   */
  public void settle() {
    Order order = engine.order();
    order.requireOpen();
    try {
      order.awaitEnd(order.unfinished(), order.deadline());
    } catch (DeadlockException e) {
      LOG.debug("a launch waits for another that has not been made", e);
    }
    bench.awaitRest();
  }

  /**
   * Returns a depth for each channel, in the order of the source, so that the commands finish and
   * no single depth can be lowered. That holds for their input. With no command, the autorun
   * kernels run on the feeds.
   *
   * @throws DeadlockException if no depths let them finish
   */
  public Map<String, Long> leastDepths(Command... commands) {
    return measured(commands, Trials::leastDepths);
  }

  /**
   * Counts the cycles that the commands take in an ideal pipeline. Each loop starts one iteration a
   * cycle, or as its {@code #pragma ii} says, unrolled loops cost nothing more, and channels have
   * their declared depths. With no command, the autorun kernels run on the feeds.
   *
   * @throws DeadlockException with the depths that it needs, if the design does not finish
   */
  public Cycles cycles(Command... commands) {
    return measured(commands, Trials::cycles);
  }

  private <T> T measured(Command[] commands, Function<Trials, T> measure) {
    for (Command command : commands) {
      if (command.launcher != engine.launcher()) {
        throw new UsageException("this command belongs to another Sluice");
      }
    }
    Sequence all = new Sequence(engine.launcher(), List.of(commands));
    all.check();
    return measuring.holding(
        () -> {
          try (Trials trials = new Trials(engine, program.loaded(), all.footprint(), all::submit)) {
            return measure.apply(trials);
          }
        });
  }

  /** Closes the program. */
  @Override
  public void close() {
    program.close();
  }

  /** Returns a description with the source's name. */
  @Override
  public String toString() {
    return "a workbench for " + program;
  }
}
