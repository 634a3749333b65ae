package dev.sluice.internal.runtime.channel;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.build.Lowering;
import dev.sluice.internal.compiler.analysis.ChannelCall;
import dev.sluice.internal.compiler.analysis.ChannelGraph;
import dev.sluice.internal.compiler.ast.Layout;
import dev.sluice.internal.compiler.ast.Space;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.rewrite.Library;
import dev.sluice.internal.compiler.stage.Stages;
import dev.sluice.internal.driver.CommandQueue;
import dev.sluice.internal.driver.Context;
import dev.sluice.internal.driver.KernelValue;
import dev.sluice.internal.driver.Memory;
import dev.sluice.internal.driver.Range;
import dev.sluice.internal.memory.Pool;
import dev.sluice.internal.runtime.launch.Launch;
import dev.sluice.internal.runtime.launch.ProgramOnDevice;
import dev.sluice.internal.runtime.launch.Scratch;
import dev.sluice.internal.runtime.pipe.PipeState;
import java.nio.ByteBuffer;
import java.nio.LongBuffer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A program's rings and stages on the device, and the slices in which the serial ones run. One
 * thread uses it at a time.
 */
public final class ChannelState {
  private static final long TURN_FUEL = 16_384;
  private static final long SLICE_NANOS = 10_000_000;
  private static final long MOST_FUEL = 50_000_000;

  /** The elements and the bytes that the roomy rings of a program start with, at most. */
  private static final long ROOMY = 4_096;

  private static final long ROOMY_BYTES = 32 << 20;
  private static final int MOST_SEATS = 1 << 14;

  final ProgramOnDevice program;
  final Context context;
  final Pool pool;
  private final Topology topology;
  public final List<Ring> rings = new ArrayList<>();
  public final List<StageInstance> seats = new ArrayList<>();
  final Arena arena;

  /**
   * The elements that {@link DirectLaunch}s have moved on each declared channel. Any thread may use
   * it.
   */
  public final AtomicLongArray bypassed;

  private final Map<String, Integer> ringPlaces;
  private @Nullable CommandQueue queue;
  private @Nullable Memory control;
  private long fuel = TURN_FUEL;

  ChannelState(ProgramOnDevice program, Topology topology, Context context, Pool pool) {
    this.topology = topology;
    this.context = context;
    this.pool = pool;
    this.program = program;
    arena = new Arena(pool);
    bypassed = new AtomicLongArray(program.built().channels().rings().size());
    Lowering lowering = program.built().lowered();
    ringPlaces = DeviceStruct.places(Library.type(lowering.unit(), "sluice_ring"));
    Map<String, Integer> stagePlaces =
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
      List<Long> units = ChannelGraph.computeUnits(staged.kernel());
      for (long unit = 0; unit < units.get(0) * units.get(1) * units.get(2); unit++) {
        if (seats.size() == MOST_SEATS) {
          throw staged
              .kernel()
              .at()
              .error("the program passes the limit of " + MOST_SEATS + " stages and compute units");
        }
        List<Long> id =
            List.of(
                unit % units.get(0),
                unit / units.get(0) % units.get(1),
                unit / units.get(0) / units.get(1));
        seats.add(
            new StageInstance(
                staged,
                seats.size(),
                topology.component(name),
                requireNonNull(program.built().kernels().get(name)),
                id,
                new DeviceStruct(stagePlaces)));
      }
    }
  }

  Ring setRing(int number, String name, long depth, long elementBytes, String io) {
    Ring ring = new Ring(number, name, depth, elementBytes, io, new DeviceStruct(ringPlaces));
    while (rings.size() <= number) {
      rings.add(new Ring(rings.size(), "", 1, 1, "", new DeviceStruct(ringPlaces)));
    }
    rings.set(number, ring).free(arena);
    return ring;
  }

  CommandQueue queue() {
    CommandQueue made = queue != null ? queue : context.newQueue();
    queue = made;
    return made;
  }

  public StageInstance seat(String kernel) {
    return seats.stream().filter(seat -> seat.name().equals(kernel)).findFirst().orElseThrow();
  }

  List<StageInstance> component(int component) {
    return seats.stream().filter(seat -> seat.component == component).toList();
  }

  /** Returns the rings that a seat may write or read, with its current launch. */
  List<Ring> rings(StageInstance seat, boolean written) {
    Launch launch =
        seat.launch != null
            ? seat.launch
            : seat.queue.isEmpty() ? null : seat.queue.element().launch;
    Set<Object> ends =
        launch == null ? topology.ends(seat.name(), written) : topology.ends(launch, written);
    return ends.stream().map(this::ring).toList();
  }

  /** Returns the ring of an end in a {@link Topology}. */
  public Ring ring(Object end) {
    return rings.get(end instanceof PipeState pipe ? pipe.ring() : (Integer) end);
  }

  /** Waits for what is in flight, whether it fails or not. */
  void settle() {
    if (queue != null) {
      queue.settle();
    }
  }

  Set<Ring> rings(List<StageInstance> some) {
    Set<Ring> found = new LinkedHashSet<>();
    Set<String> seen = new HashSet<>();
    some.stream()
        .filter(seat -> seen.add(seat.name()))
        .forEach(
            seat -> Stream.of(false, true).forEach(written -> found.addAll(rings(seat, written))));
    return found;
  }

  /**
   * Rings are roomy where capacity cannot change the result: all stages block, and none shares
   * memory that one writes.
   */
  void setCapacities(int component) {
    List<StageInstance> members = component(component);
    boolean exact =
        program.built().options().exactDepth()
            || topology.polls(component)
            || Topology.shareWrittenMemory(
                members.stream().map(seat -> seat.launch).filter(Objects::nonNull).toList())
            || members.stream()
                .anyMatch(
                    seat ->
                        seat.signature.autorun()
                            && (seat.signature.writesVariables()
                                || seat.signature.readsVariables()));
    for (Ring ring : rings(members)) {
      long roomy =
          Math.max(
              ring.exact ? 0 : ring.capacity(),
              Math.min(ROOMY, Long.highestOneBit(ROOMY_BYTES / rings.size() / ring.elementBytes)));
      ring.exact = exact;
      ring.resize(exact ? ring.depth : Math.max(ring.depth, roomy), arena, queue());
    }
  }

  /** Returns a number that grows whenever an element moves on these rings. */
  static long movement(Collection<Ring> some) {
    return some.stream().mapToLong(ring -> ring.read() + ring.written()).sum();
  }

  boolean canRun(StageInstance seat) {
    StageInstance.Wait wait = seat.waiting();
    return switch (wait.reason()) {
      case EMPTY -> seat.segment == null && rings.get(wait.ring()).fill() > 0;
      case FULL -> seat.segment == null && rings.get(wait.ring()).room() > 0;
      case POLL -> !seat.idles;
      case ENDED, BAD_INDEX -> false;
      default -> true;
    };
  }

  /** Runs serial stages for about 10 ms, or for one round. Returns false if none could run. */
  boolean slice(List<StageInstance> listed, boolean oneRound) {
    boolean ran = false;
    for (Map.Entry<Integer, List<StageInstance>> bank :
        listed.stream()
            .collect(
                Collectors.groupingBy(
                    seat -> seat.staged.bank(), TreeMap::new, Collectors.toList()))
            .entrySet()) {
      if (bank.getValue().stream().anyMatch(this::canRun)) {
        long start = System.nanoTime();
        run(bank.getKey(), bank.getValue(), oneRound ? 1 : fuel);
        long took = System.nanoTime() - start;
        // A slice that ended for want of work says nothing about the speed.
        if (!oneRound && (took > SLICE_NANOS || bank.getValue().stream().anyMatch(this::canRun))) {
          fuel =
              Math.max(
                  TURN_FUEL,
                  Math.min(Math.min(MOST_FUEL, 4 * fuel), fuel * SLICE_NANOS / Math.max(1, took)));
        }
        ran = true;
      }
    }
    return ran;
  }

  private void run(int bank, List<StageInstance> listed, long sliceFuel) {
    List<DeviceStruct> all =
        Stream.concat(
                rings.stream().map(ring -> ring.words), seats.stream().map(seat -> seat.words))
            .toList();
    int stagesAt = seats.size() + rings.stream().mapToInt(ring -> ring.words.values.length).sum();
    ByteBuffer bytes =
        Scratch.bytes(
            8L * (seats.size() + all.stream().mapToInt(words -> words.values.length).sum()));
    LongBuffer out = bytes.asLongBuffer();
    listed.forEach(seat -> out.put(seat.number));
    out.position(seats.size());
    all.forEach(words -> out.put(words.values));
    Memory memory = control(bytes.capacity());
    List<KernelValue> values =
        new ArrayList<>(
            List.of(
                memory,
                arena.memory(queue()),
                KernelValue.ofInt(seats.size()),
                KernelValue.ofInt(stagesAt),
                KernelValue.ofInt(listed.size()),
                KernelValue.ofLong(sliceFuel),
                KernelValue.ofLong(TURN_FUEL)));
    Map<Integer, StageInstance> active = new HashMap<>();
    listed.forEach(seat -> active.put(seat.staged.kind(), seat));
    for (Stages.Staged staged : program.built().lowered().stages()) {
      StageInstance seat = active.get(staged.kind());
      if (staged.bank() == bank) {
        values.addAll(
            seat != null
                ? seat.values
                : staged.kernel().parameters().stream().map(ChannelState::placeholder).toList());
      }
    }
    queue().store(memory, 0, bytes);
    queue()
        .launch(
            program.built().deviceKernel(Stages.bankName(bank)),
            values,
            Range.linear(1, 1),
            CommandQueue.Link.NONE);
    LongBuffer in =
        queue().fetch(memory, 0, bytes.capacity()).asLongBuffer().position(seats.size());
    all.forEach(words -> in.get(words.values));
  }

  private static KernelValue placeholder(Variable parameter) {
    Type type = parameter.type();
    if (type.isPointer()) {
      return type.pointee().space() == Space.LOCAL
          ? KernelValue.ofLong(0)
          : KernelValue.Null.POINTER;
    }
    return new KernelValue.Bytes(
        new byte
            [ChannelCall.isConduit(type) ? 4 : (int) Layout.required(type, parameter.at()).size()]);
  }

  private Memory control(long bytes) {
    Memory old = control;
    if (old != null && old.bytes() == bytes) {
      return old;
    }
    Memory memory = pool.take(bytes);
    control = memory;
    Optional.ofNullable(old).ifPresent(pool::give);
    return memory;
  }

  void release() {
    settle();
    Optional.ofNullable(queue).ifPresent(CommandQueue::close);
    arena.release();
    Optional.ofNullable(control).ifPresent(pool::give);
  }
}
