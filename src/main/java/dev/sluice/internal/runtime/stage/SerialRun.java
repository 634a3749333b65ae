package dev.sluice.internal.runtime.stage;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.analysis.ChannelCall;
import dev.sluice.internal.compiler.ast.Layout;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.language.Space;
import dev.sluice.internal.compiler.rewrite.Generated;
import dev.sluice.internal.compiler.rewrite.Library;
import dev.sluice.internal.compiler.stage.CallLog;
import dev.sluice.internal.compiler.stage.Stages;
import dev.sluice.internal.driver.CommandQueue;
import dev.sluice.internal.driver.DeviceProgram;
import dev.sluice.internal.driver.KernelValue;
import dev.sluice.internal.driver.Memory;
import dev.sluice.internal.driver.Range;
import dev.sluice.internal.driver.call.Link;
import dev.sluice.internal.runtime.form.Activity;
import dev.sluice.internal.runtime.form.Runner;
import dev.sluice.internal.runtime.pipe.RingLayout;
import dev.sluice.internal.runtime.ring.Processor;
import dev.sluice.internal.runtime.ring.Ring;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.LongBuffer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** Runs serial stages in turns, inside one work-item of the scheduler kernels. */
final class SerialRun implements Runner {
  static final long TURN_FUEL = 16_384;

  private final ChannelState state;
  private final Processor processor;
  private final DeviceProgram program;
  private final Map<String, Integer> ringPlaces;

  /** The host's and the device's copy of the structs, for each scheduler kernel. */
  private final Map<Integer, ByteBuffer> hostCopies = new HashMap<>();

  private final Map<Integer, Memory> deviceCopies = new HashMap<>();

  private List<StageInstance> stages = List.of();
  private Map<Integer, List<StageInstance>> banks = Map.of();
  private List<DeviceStruct> rings = List.of();
  private long fuel;

  /** The head of each bank's log, where the stages are traced. */
  private final Map<Integer, DeviceStruct> logs = new HashMap<>();

  private final Map<String, Integer> logPlaces;
  private ByteBuffer logBytes = ByteBuffer.allocateDirect(0);

  SerialRun(ChannelState state, Processor processor, DeviceProgram program) {
    this.state = state;
    this.processor = processor;
    this.program = program;
    ringPlaces =
        DeviceStruct.places(Library.type(state.program.built().lowered().unit(), "sluice_ring"));
    logPlaces =
        state.isTraced()
            ? DeviceStruct.places(
                Library.type(state.program.built().lowered().unit(), "sluice_log"))
            : Map.of();
  }

  /** Gives it the stages of its next round. */
  SerialRun of(List<StageInstance> some) {
    stages = some;
    return this;
  }

  @Override
  public Processor processor() {
    return processor;
  }

  @Override
  public boolean prepare(Round round) {
    fuel = round.fuel();
    banks =
        stages.stream()
            .collect(
                Collectors.groupingBy(
                    stage -> stage.staged.bank(), TreeMap::new, Collectors.toList()));
    // Banks see each other's elements only between rounds, so in lock-step a round is one cycle.
    fuel = banks.size() > 1 && state.isTrial(Trial.Mode.LOCK_STEP) ? 1 : fuel;
    banks.values().removeIf(bank -> bank.stream().noneMatch(StageInstance::canRun));
    if (banks.isEmpty()) {
      return false;
    }
    rings = state.rings.stream().map(ring -> new DeviceStruct(ringPlaces)).toList();
    for (Ring ring : state.rings(stages)) {
      RingLayout slots = ring.on(processor);
      Map.of(
              "head",
              ring.read(),
              "tail",
              ring.written(),
              "capacity",
              Math.min(ring.capacity(), ring.fill() + ring.room()),
              "mask",
              slots.slots() - 1,
              "base",
              slots.base())
          .forEach(rings.get(ring.number)::set);
    }
    stages.forEach(StageInstance::locate);
    return true;
  }

  @Override
  public void start(CommandQueue queue) {
    banks.forEach((bank, listed) -> launch(queue, bank, listed));
  }

  private void launch(CommandQueue queue, int bank, List<StageInstance> listed) {
    List<DeviceStruct> structs =
        Generated.concat(rings, listed.stream().map(stage -> stage.words).toList());
    long room = state.observer().logRoom();
    if (state.isTraced()) {
      DeviceStruct log = new DeviceStruct(logPlaces);
      log.set("room", room);
      log.set("in_step", state.isTrial(Trial.Mode.LOCK_STEP) ? 1 : 0);
      logs.put(bank, log);
      structs.add(log);
    }
    int bytes = 8 * structs.stream().mapToInt(struct -> struct.values.length).sum();
    if (!hostCopies.containsKey(bank) || hostCopies.get(bank).capacity() < bytes) {
      hostCopies.put(bank, ByteBuffer.allocateDirect(bytes).order(ByteOrder.nativeOrder()));
    }
    long withLog = bytes + (room == 0 ? 0 : 8 * (room + CallLog.MARGIN));
    if (!deviceCopies.containsKey(bank) || deviceCopies.get(bank).bytes() < withLog) {
      Optional.ofNullable(deviceCopies.put(bank, processor.pool.take(withLog)))
          .ifPresent(processor.pool::give);
    }
    ByteBuffer host = requireNonNull(hostCopies.get(bank)).limit(bytes);
    Memory memory = requireNonNull(deviceCopies.get(bank));
    LongBuffer out = host.asLongBuffer();
    structs.forEach(struct -> out.put(struct.values));
    List<KernelValue> values =
        new ArrayList<>(
            List.of(
                memory,
                processor.memory(),
                KernelValue.ofInt(rings.size()),
                KernelValue.ofInt(listed.size()),
                KernelValue.ofLong(fuel),
                KernelValue.ofLong(TURN_FUEL)));
    Map<Integer, StageInstance> active = new HashMap<>();
    listed.forEach(stage -> active.put(stage.staged.kind(), stage));
    for (Stages.Staged staged : state.program.built().lowered().stages()) {
      StageInstance stage = active.get(staged.kind());
      if (staged.bank() == bank) {
        values.addAll(
            stage != null
                ? stage.stageMemory.values()
                : staged.kernel().parameters().stream().map(SerialRun::placeholder).toList());
      }
    }
    queue.write(memory, 0, host, Link.NONE);
    queue.launch(program.kernel(Stages.bankName(bank)), values, Range.linear(1, 1), Link.NONE);
    queue.read(memory, 0, host, Link.NONE);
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

  @Override
  public boolean proceed(CommandQueue queue) {
    banks.forEach(
        (bank, listed) -> {
          LongBuffer in = requireNonNull(hostCopies.get(bank)).asLongBuffer();
          DeviceStruct after = new DeviceStruct(ringPlaces);
          for (int number = 0; number < rings.size(); number++) {
            in.get(after.values);
            Ring ring = state.rings.get(number);
            ring.advance(false, after.get("head") - rings.get(number).get("head"), processor);
            ring.advance(true, after.get("tail") - rings.get(number).get("tail"), processor);
            ring.noteFill(after.get("highest"));
          }
          for (StageInstance stage : listed) {
            in.get(stage.words.values);
            long counted = state.trial == null ? 1 : 0;
            stage.activity.emptyStalls.addAndGet(counted * stage.words.take("empty_stalls"));
            stage.activity.fullStalls.addAndGet(counted * stage.words.take("full_stalls"));
          }
          state.observer().ranSerially(processor, listed, () -> fetchLog(queue, bank, in));
        });
    return false;
  }

  /** {@code rest} stands at the head of a bank's log. */
  private LongBuffer fetchLog(CommandQueue queue, int bank, LongBuffer rest) {
    DeviceStruct log = requireNonNull(logs.get(bank));
    rest.get(log.values);
    int bytes = 8 * (int) log.get("logged");
    if (logBytes.capacity() < bytes) {
      logBytes = ByteBuffer.allocateDirect(2 * bytes).order(ByteOrder.nativeOrder());
    }
    logBytes.limit(bytes);
    if (bytes > 0) {
      queue.read(requireNonNull(deviceCopies.get(bank)), 8L * rest.position(), logBytes, Link.NONE);
      queue.finish();
    }
    return logBytes.asLongBuffer();
  }

  @Override
  public Collection<Ring> streams() {
    return state.rings(stages);
  }

  @Override
  public boolean isOutOfFuel() {
    return stages.stream().anyMatch(stage -> stage.progress() == StageView.Progress.WORKS);
  }

  @Override
  public boolean isPolling() {
    return stages.stream().anyMatch(stage -> stage.progress() == StageView.Progress.POLLS);
  }

  @Override
  public List<Activity> activities() {
    return stages.stream().map(stage -> stage.activity).toList();
  }

  void release() {
    deviceCopies.values().forEach(processor.pool::give);
  }
}
