package dev.sluice.internal.runtime.stage;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.analysis.ChannelCall;
import dev.sluice.internal.compiler.analysis.ChannelGraph;
import dev.sluice.internal.compiler.rewrite.Library;
import dev.sluice.internal.compiler.stage.Stages;
import dev.sluice.internal.compiler.strategy.Request;
import dev.sluice.internal.lowering.Lowering;
import dev.sluice.internal.runtime.form.Processors;
import dev.sluice.internal.runtime.form.StageMemory;
import dev.sluice.internal.runtime.form.chunk.SteppedRun;
import dev.sluice.internal.runtime.launch.Launch;
import dev.sluice.internal.runtime.launch.ProgramOnDevice;
import dev.sluice.internal.runtime.pipe.PipeState;
import dev.sluice.internal.runtime.placement.Placer;
import dev.sluice.internal.runtime.placement.Topology;
import dev.sluice.internal.runtime.ring.Processor;
import dev.sluice.internal.runtime.ring.Ring;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A program's rings and stages. The scheduler's thread owns it, and holds its lock while it changes
 * the list of rings.
 */
public final class ChannelState {
  /** The elements and the bytes that the growable rings of a program start with, at most. */
  private static final long FIRST_CAPACITY = 4_096;

  private static final long FIRST_BYTES = 32 << 20;
  private static final long HOST_ENDS_OF_A_RING = 4;
  private static final long SMALL_END_BYTES = 64 << 10;
  private static final int MOST_STAGES = 1 << 14;

  public final ProgramOnDevice program;
  public final Processors processors;
  public final List<Ring> rings = new ArrayList<>();
  public final List<StageInstance> stages = new ArrayList<>();

  /**
   * The elements that have passed each declared channel while it was fused away. Any thread may use
   * it.
   */
  final AtomicLongArray bypassed;

  /** The host's ends that are open, but have no ring yet. Any thread may use it. */
  public final AtomicInteger opening = new AtomicInteger();

  public final Wiring wiring;

  private StageObserver observer = new StageObserver() {};

  /** Exists while a workbench measures the design. */
  public @Nullable Trial trial;

  /** The rings whose capacity can change a result. */
  private final Set<Ring> sensitive = new HashSet<>();

  /** The rings of the channels that each kernel may read and write, apart from its pipes. */
  private final Map<String, List<Ring>> declaredInputs = new HashMap<>();

  private final Map<String, List<Ring>> declaredOutputs = new HashMap<>();

  private final Topology topology;
  private final Map<Integer, List<StageInstance>> components;

  public ChannelState(
      ProgramOnDevice program, Topology topology, Processors processors, Placer placer) {
    wiring = new Wiring(this, placer);
    this.topology = topology;
    this.program = program;
    this.processors = processors;
    bypassed = new AtomicLongArray(program.built().channels().rings().size());
    Lowering lowering = program.built().lowered();
    Map<String, Integer> places =
        DeviceStruct.places(Library.type(lowering.unit(), "sluice_stage"));
    program
        .built()
        .channels()
        .rings()
        .forEach(
            ring ->
                setRing(ring.number(), ring.name(), ring.depth(), ring.elementBytes(), ring.io()));
    for (Stages.Staged staged : lowering.stages()) {
      String name = staged.kernel().name();
      declaredInputs.put(name, ringsAt(topology.ends(name, false)));
      declaredOutputs.put(name, ringsAt(topology.ends(name, true)));
      List<Long> units = ChannelGraph.computeUnits(staged.kernel());
      for (long unit = 0; unit < units.get(0) * units.get(1) * units.get(2); unit++) {
        if (stages.size() == MOST_STAGES) {
          throw staged
              .kernel()
              .at()
              .error(
                  "the program passes the limit of " + MOST_STAGES + " stages and compute units");
        }
        List<Long> id =
            List.of(
                unit % units.get(0),
                unit / units.get(0) % units.get(1),
                unit / units.get(0) / units.get(1));
        stages.add(
            new StageInstance(
                staged,
                stages.size(),
                topology.component(name),
                requireNonNull(program.built().kernels().get(name)),
                id,
                new DeviceStruct(places),
                new StageMemory(processors),
                rings));
      }
    }
    components = stages.stream().collect(Collectors.groupingBy(stage -> stage.component));
  }

  public Ring setRing(int number, String name, long depth, long elementBytes, String io) {
    Ring ring = new Ring(number, name, depth, elementBytes, io, processors.home);
    while (rings.size() <= number) {
      rings.add(new Ring(rings.size(), "", 1, 1, "", processors.home));
    }
    rings.set(number, ring).free();
    return ring;
  }

  public StageInstance stage(String kernel) {
    return stages.stream().filter(stage -> stage.name().equals(kernel)).findFirst().orElseThrow();
  }

  /** Returns the stages that may be connected. Any thread may call it. */
  public List<StageInstance> component(int component) {
    return requireNonNull(components.get(component));
  }

  /** Returns the rings that a stage may write or read, with its current launch. */
  public List<Ring> rings(StageInstance stage, boolean written) {
    StageLaunch next = stage.queue.peek();
    Launch launch = stage.launch() != null || next == null ? stage.launch() : next.launch;
    return launch == null || !launch.hasPipes()
        ? requireNonNull((written ? declaredOutputs : declaredInputs).get(stage.name()))
        : ringsAt(topology.ends(launch, written));
  }

  private List<Ring> ringsAt(Set<Object> ends) {
    return ends.stream().map(this::ring).toList();
  }

  /** Returns the ring of an end in a {@link Topology}. */
  public Ring ring(Object end) {
    return rings.get(end instanceof PipeState pipe ? pipe.ring() : (Integer) end);
  }

  public Set<Ring> rings(List<StageInstance> some) {
    Set<Ring> found = new LinkedHashSet<>();
    Set<String> seen = new HashSet<>();
    for (StageInstance stage : some) {
      if (seen.add(stage.name())) {
        found.addAll(rings(stage, false));
        found.addAll(rings(stage, true));
      }
    }
    return found;
  }

  /**
   * Gives the rings of connected stages their declared depths, or makes them growable where
   * capacity cannot change a result.
   */
  void setCapacities(int component, Set<Integer> mustBeExact) {
    boolean all =
        trial == null
            ? program.built().options().exactDepth()
            : trial.mode() != Trial.Mode.GROWABLE;
    Set<Ring> connected = rings(component(component));
    Set<Ring> polled = polledRings(component);
    long limit = limitBetweenHostEnds(connected);
    for (Ring ring : connected) {
      ring.limit = limit;
      ring.isPolled = polled.contains(ring);
      sensitive.remove(ring);
      if (mustBeExact.contains(ring.number)) {
        sensitive.add(ring);
      }
      setCapacity(ring, all || sensitive.contains(ring));
    }
  }

  /** Makes a pipe the host's end of a channel, whose stages may be running already. */
  public void open(Ring end, PipeState pipe) {
    if (end.pipe != null && pipe.hostWrites) {
      pipe.host.follow(end.pipe.host);
    } else if (end.pipe != null && end.fill() > 0) {
      // These results were for the closed end.
      end.advance(false, end.fill(), processors.home);
    }
    end.pipe = pipe;
    for (List<StageInstance> connected : components.values()) {
      Set<Ring> own = rings(connected);
      if (own.contains(end) && connected.stream().anyMatch(stage -> stage.state().hasStarted())) {
        long limit = limitBetweenHostEnds(own);
        for (Ring ring : own) {
          ring.limit = limit;
          long most = Math.max(ring.depth, Math.max(ring.least, limit));
          if (!ring.exact && ring.capacity() > most) {
            ring.resize(most);
          }
        }
        holdCommands(end);
      }
    }
  }

  private Set<Ring> polledRings(int component) {
    ChannelGraph channels = program.built().channels();
    Set<Ring> polled = new HashSet<>();
    for (StageInstance stage : component(component)) {
      Launch launch = stage.launch();
      for (ChannelCall call : channels.calls(stage.name())) {
        if (channels.pollsHost(call)) {
          channels.ringsOf(call).mapToObj(rings::get).forEach(polled::add);
          for (int i = 0; launch != null && i < launch.arguments().size(); i++) {
            if (launch.arguments().get(i) instanceof PipeState pipe
                && launch.parameter(i).name().equals(call.channel().name())) {
              polled.add(ring(pipe));
            }
          }
        }
      }
    }
    return polled;
  }

  Request.HostEnds hostEnds(int component) {
    Set<Ring> connected = rings(component(component));
    if (limitBetweenHostEnds(connected) == Long.MAX_VALUE) {
      return Request.HostEnds.NONE;
    }
    return connected.stream()
            .allMatch(
                ring ->
                    ring.pipe == null || ring.pipe.capacity() * ring.elementBytes < SMALL_END_BYTES)
        ? Request.HostEnds.SMALL
        : Request.HostEnds.LARGE;
  }

  /** A reader that stalls must soon hold back the writer, so their ends' sizes bound the rings. */
  private static long limitBetweenHostEnds(Set<Ring> rings) {
    return rings.stream().anyMatch(ring -> ring.hostEnd(false))
            && rings.stream().anyMatch(ring -> ring.hostEnd(true))
        ? HOST_ENDS_OF_A_RING
            * rings.stream()
                .map(ring -> ring.pipe)
                .filter(Objects::nonNull)
                .mapToLong(PipeState::capacity)
                .max()
                .orElseThrow()
        : Long.MAX_VALUE;
  }

  /** Makes those rings of connected stages growable whose capacity cannot change a result. */
  public void loosen(int component) {
    rings(component(component)).stream()
        .filter(ring -> !sensitive.contains(ring))
        .forEach(ring -> setCapacity(ring, false));
  }

  private void setCapacity(Ring ring, boolean exact) {
    long first =
        Math.max(
            ring.exact ? 0 : ring.capacity(),
            Math.min(
                FIRST_CAPACITY,
                Long.highestOneBit(FIRST_BYTES / rings.size() / ring.elementBytes)));
    long depth =
        trial != null && ring.number < trial.depths().size()
            ? trial.depths().get(ring.number)
            : ring.depth;
    ring.exact = exact;
    ring.borrows = false;
    ring.redeem();
    if (exact) {
      ring.withSharers().forEach(Ring::unshare);
    }
    long roomy = Math.max(depth, Math.min(first, Math.max(ring.least, ring.limit)));
    ring.resize((exact ? depth : roomy) + ring.leeway.reserve(exact));
    holdCommands(ring);
  }

  /** Data would overtake the commands that stay behind in the host's end for want of room. */
  private static void holdCommands(Ring ring) {
    if (ring.isPolled && !ring.exact && ring.pipe != null) {
      ring.resize(Math.max(ring.capacity(), ring.pipe.capacity()));
    }
  }

  public boolean isTrial(Trial.Mode mode) {
    return trial != null && trial.mode() == mode;
  }

  public boolean polls(StageInstance stage) {
    return program.built().channels().polls(stage.name());
  }

  public boolean isTraced() {
    return program.built().options().tracing() != Stages.Tracing.NONE;
  }

  /** Returns a number that grows whenever an element moves on these rings. */
  public static long movement(Collection<Ring> some) {
    long sum = 0;
    for (Ring ring : some) {
      sum += ring.read() + ring.written();
    }
    return sum;
  }

  public StageObserver observer() {
    return observer;
  }

  /** Sets the observer, before the first launch. */
  public void observeBy(StageObserver given) {
    observer = given;
  }

  /** Says that something has changed, so that a poll which led nowhere may now succeed. */
  public void wakePollers() {
    stages.forEach(stage -> stage.idles = false);
  }

  /** Waits for what is in flight, whether it fails or not. */
  public void settle() {
    processors.opened().forEach(Processor::settle);
  }

  public void release() {
    settle();
    stages.stream()
        .map(stage -> stage.stepped)
        .filter(Objects::nonNull)
        .forEach(SteppedRun::release);
    processors.plans.release();
    processors.opened().forEach(Processor::release);
  }
}
