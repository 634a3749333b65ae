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
 * An FPGA design that is built so that you can examine its channels; see {@link
 * ProgramBuilder#workbench}. Its kernels take turns in one work-item, and give the same results as
 * in any other build. Thread-safe, but nothing else may use the program during a trial.
 *
 * <p>Name a channel as in the source, such as {@code "lanes[2]"}, or by its {@code io} attribute.
 *
 * <p>{@link #leastDepths} and {@link #cycles} make <i>trials</i>. A trial empties the channels,
 * restarts the endless kernels, and runs the commands. It then restores the feeds, and all buffers,
 * images, pipes and variables that the commands wrote. Taps do not record a trial.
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

  /** Returns the design's program, which is closed when the workbench is. */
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
   * Sends elements into a channel in place of the kernel that writes it. They follow the elements
   * of earlier calls. Call this before you launch the reader, because a launch that needs more
   * elements than you have fed fails with a deadlock.
   *
   * <p>If an autorun kernel writes the channel, it no longer runs. Launching the channel's writer
   * fails as long as fed elements remain.
   *
   * @param type the channel's element type, or {@code UCHAR} to pass structs as bytes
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
   * Records the elements that a channel holds now and all that are written to it later, up to 256
   * MiB. If you do not launch the channel's reader, the tap takes its place, and the writer never
   * waits.
   *
   * @param type the channel's element type, or {@code UCHAR} to receive structs as bytes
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
   * Waits until the commands launched so far have ended or are stuck, and until the autorun kernels
   * have consumed their input. It does not throw the failure of a launch; wait for the launch's
   * {@link Event} to get that.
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
   * Returns the smallest depth of each channel, in the order of the source. The commands finish
   * with these depths, and deadlock if any one is lowered. Other input may need other depths. If
   * you pass no commands, the autorun kernels run on the fed elements.
   *
   * @throws DeadlockException if the commands cannot finish with any depths
   */
  public Map<String, Long> leastDepths(Command... commands) {
    return measured(commands, Trials::leastDepths);
  }

  /**
   * Counts the clock cycles that the commands would take in an ideal FPGA pipeline. In this model,
   * a loop starts one iteration in each cycle unless {@code #pragma ii} says otherwise. Unrolled
   * loops take no extra cycles, and channels have their declared depths. If you pass no commands,
   * the autorun kernels run on the fed elements.
   *
   * @throws DeadlockException if the design does not finish; the message gives the depths that it
   *     needs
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
