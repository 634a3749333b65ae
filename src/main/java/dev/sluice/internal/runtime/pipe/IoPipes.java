package dev.sluice.internal.runtime.pipe;

import static java.util.Objects.requireNonNull;

import dev.sluice.error.DeadlockException;
import dev.sluice.error.UsageException;
import dev.sluice.internal.build.BuiltProgram;
import dev.sluice.internal.compiler.analysis.ChannelGraph;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.order.Order;
import dev.sluice.internal.order.Task;
import dev.sluice.internal.runtime.argument.Structs;
import dev.sluice.internal.runtime.launch.Launch;
import dev.sluice.type.ElementType;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.ToIntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The host's ends of a program's {@code io} channels. Thread-safe. */
public final class IoPipes {
  private static final Logger LOG = LoggerFactory.getLogger(IoPipes.class);

  private final BuiltProgram built;
  private final Order order;
  private final OpenPipes pipes;
  private final @Nullable StreamRings rings;

  /** The lock of this object guards it. */
  private final Map<String, PipeState> ioPipes = new HashMap<>();

  /** The latest native launch at the device's end of each channel. */
  private final Map<Integer, Task> latest = new ConcurrentHashMap<>();

  /** The latest launch of each stage of the fallback. */
  private final Map<String, Task> latestOfStages = new ConcurrentHashMap<>();

  private final ToIntFunction<String> component;

  /**
   * @param rings is missing where channels are native
   * @param component gives the kernels that may be connected the same number
   */
  public IoPipes(
      BuiltProgram built,
      Order order,
      OpenPipes pipes,
      @Nullable StreamRings rings,
      ToIntFunction<String> component) {
    this.component = component;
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
    for (Task earlier : launchesOfClosedStream(ring)) {
      try {
        order.awaitEnd(List.of(earlier), order.deadline());
      } catch (DeadlockException e) {
        LOG.debug("a launch still needs another, and so gets the new ends too", e);
      }
    }
    return open(ring, type, packets);
  }

  /**
   * Returns the launches that are finishing a stream whose ends are all closed. A new end would
   * make them go on with the next stream.
   */
  private synchronized List<Task> launchesOfClosedStream(ChannelGraph.Ring ring) {
    ChannelGraph channels = built.channels();
    Set<Integer> own =
        channels.kernels().stream()
            .filter(kernel -> ringsOf(kernel).get(ring.number()))
            .map(component::applyAsInt)
            .collect(Collectors.toSet());
    List<String> stages =
        channels.kernels().stream()
            .filter(kernel -> own.contains(component.applyAsInt(kernel)))
            .toList();
    List<ChannelGraph.Ring> ends =
        stages.stream()
            .flatMap(kernel -> ringsOf(kernel).stream().mapToObj(channels.rings()::get))
            .filter(end -> !end.io().isEmpty())
            .filter(end -> isInward(end) != channels.isUsed(end.number(), true))
            .toList();
    boolean isClosed =
        ends.stream()
            .map(end -> ioPipes.get(end.io()))
            .allMatch(pipe -> pipe != null && pipe.resource().isClosed());
    boolean hasPipes =
        stages.stream()
            .flatMap(kernel -> channels.calls(kernel).stream())
            .anyMatch(call -> call.channel().kind() == Variable.Kind.PARAMETER);
    boolean hasInput = ends.stream().anyMatch(this::isInward);
    return !isClosed || hasPipes
        ? List.of()
        : stages.stream()
            .filter(kernel -> hasInput || !requireNonNull(built.kernels().get(kernel)).endless())
            .map(latestOfStages::get)
            .filter(task -> task != null && !task.isBehindOpenEnded())
            .toList();
  }

  private BitSet ringsOf(String kernel) {
    BitSet used = built.channels().ringsOf(kernel, true);
    used.or(built.channels().ringsOf(kernel, false));
    return used;
  }

  private boolean isInward(ChannelGraph.Ring ring) {
    return built.channels().isUsed(ring.number(), false);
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
    boolean inward = isInward(ring);
    if (rings != null) {
      pipe.bindIo(rings, ring, inward);
    } else {
      pipe.bindNativeIo(built, ring, inward, () -> latest.get(ring.number()));
    }
    ioPipes.put(name, pipe);
    return pipe;
  }

  /** Notes a launch of a stage, which must finish its stream before the next is opened. */
  public void noteStage(Launch launch, Task task) {
    latestOfStages.put(launch.name(), task);
  }

  /** Notes a native launch, as its end is also the end of its streams from and to the host. */
  public void noteNative(Launch launch, Task task) {
    int[] io =
        ringsOf(launch.name()).stream()
            .filter(ring -> !built.channels().rings().get(ring).io().isEmpty())
            .toArray();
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
