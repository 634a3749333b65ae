package dev.sluice.internal.runtime.run;

import static java.util.Objects.requireNonNull;

import dev.sluice.error.KernelException;
import dev.sluice.internal.driver.CommandQueue;
import dev.sluice.internal.driver.Device;
import dev.sluice.internal.driver.DeviceKernel;
import dev.sluice.internal.driver.DeviceProgram;
import dev.sluice.internal.driver.KernelValue;
import dev.sluice.internal.driver.Memory;
import dev.sluice.internal.driver.Range;
import dev.sluice.internal.driver.call.Link;
import dev.sluice.internal.memory.Region;
import dev.sluice.internal.memory.Scratch;
import dev.sluice.internal.order.Access;
import dev.sluice.internal.order.Failures;
import dev.sluice.internal.order.Order;
import dev.sluice.internal.order.Task;
import dev.sluice.internal.runtime.launch.JoinedRun;
import dev.sluice.internal.runtime.launch.Launch;
import dev.sluice.internal.runtime.launch.LoopStep;
import dev.sluice.internal.runtime.launch.Records;
import dev.sluice.type.DeviceInfo;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Puts round after round of a loop on one queue. A step that fails spoils only what it writes, and
 * the others go on, as in a Java loop. One thread owns it.
 */
final class LoopRun {
  static final String FLAG = "the look at the flag of a loop";

  /** The host waits, and looks for a cancellation, after about so many commands. */
  private static final int MOST_AHEAD = 1024;

  /**
   * It enqueues at most so many rounds that the flag may turn out to have ended, and tries so many
   * in which all steps fail.
   */
  private static final int MOST_ROUNDS_IN_VAIN = 64;

  /** Beside so many commands, a look at the flag costs little. */
  private static final int COMMANDS_BETWEEN_LOOKS = 64;

  /** A shorter loop is not worth the build of a {@link JoinedRun}. */
  private static final int LEAST_JOINED_ROUNDS = 32;

  /** A step on the queue, with its launch if that is checked. */
  private record Sent(String name, List<Access> accesses, @Nullable Launch checked) {}

  private final Order order;
  private final Device device;
  private final Supplier<DeviceProgram> own;
  private final Scratch scratch;
  private final CommandQueue queue;
  private final Task task;

  /** The first checked launch since the last wait, and the steps after it. */
  private final List<Sent> unconfirmed = new ArrayList<>();

  /** The records of checked launches, with a slot for each unconfirmed step. */
  private @Nullable Memory records;

  private int filledRecords;

  /** The uses whose turn the task holds. A stored pointer of a later command adds none. */
  private Set<Access> held = Set.of();

  private long started;

  /** Whether something may be spoiled, so that each step must ask before it starts. */
  private boolean careful;

  private @Nullable RuntimeException failure;

  /** The stop and the count of loops.cl. */
  private @Nullable Memory latch;

  /** {@code own} gives the kernels of loops.cl. */
  LoopRun(Order order, Device device, Supplier<DeviceProgram> own, Scratch scratch, Task task) {
    this.order = order;
    this.device = device;
    this.own = own;
    this.scratch = scratch;
    this.task = task;
    queue = scratch.queue();
  }

  /** Returns the number of rounds, or throws the first failure of a step. */
  long run(LoopStep.Repeat loop, List<Access> accesses) {
    careful = order.isAnySpoiled(accesses);
    held = Set.copyOf(accesses);
    long rounds = repeat(loop);
    confirm();
    if (failure != null) {
      throw task.failingPartlyBy(failure);
    }
    return rounds;
  }

  private long repeat(LoopStep.Repeat loop) {
    List<LoopStep.Single> singles =
        loop.body().stream()
            .filter(LoopStep.Single.class::isInstance)
            .map(LoopStep.Single.class::cast)
            .toList();
    if (careful
        || !unconfirmed.isEmpty()
        || singles.isEmpty()
        || singles.size() < loop.body().size()) {
      return stepByStep(loop);
    }
    Region flag = loop.flag();
    if (flag == null) {
      return inARow(singles, loop.rounds());
    }
    if (device.isBoard()) {
      return stepByStep(loop);
    }
    Memory stop = latch != null ? latch : scratch.take(16);
    latch = stop;
    List<Consumer<CommandQueue>> gated =
        singles.stream().flatMap(step -> step.gated(stop, own.get()).stream()).toList();
    return gated.size() == singles.size()
        ? ahead(gated, loop.rounds(), flag, stop)
        : stepByStep(loop);
  }

  private long inARow(List<LoopStep.Single> body, long rounds) {
    List<Consumer<CommandQueue>> steps =
        rounds >= LEAST_JOINED_ROUNDS
            ? JoinedRun.within(body, device.kind() == DeviceInfo.Kind.GPU)
            : body.stream().<Consumer<CommandQueue>>map(step -> step::enqueue).toList();
    for (long round = 0; round < rounds; round++) {
      for (Consumer<CommandQueue> step : steps) {
        step.accept(queue);
        count();
      }
    }
    return rounds;
  }

  private long ahead(List<Consumer<CommandQueue>> gated, long rounds, Region flag, Memory stop) {
    queue.zero(stop, 0, 16, Link.NONE);
    DeviceKernel look = own.get().kernel("latch");
    List<KernelValue> arguments =
        List.of(flag.memory(), KernelValue.ofLong(flag.offset() / 4), stop);
    long leastRounds = Math.max(2, COMMANDS_BETWEEN_LOOKS / gated.size());
    for (long done = 0; done < rounds; ) {
      long batch =
          Math.min(rounds - done, Math.min(MOST_ROUNDS_IN_VAIN, Math.max(leastRounds, done / 8)));
      for (long i = 0; i < batch; i++) {
        gated.forEach(step -> step.accept(queue));
        scratch.launch(look, arguments, Range.SINGLE);
      }
      started += batch;
      ByteBuffer state = queue.fetch(stop, 0, 16);
      if (state.getInt(0) != 0) {
        return state.getLong(8);
      }
      task.checkCancelled();
      done += batch;
    }
    return rounds;
  }

  private long stepByStep(LoopStep.Repeat loop) {
    Region flag = loop.flag();
    int idle = 0;
    for (long round = 0; round < loop.rounds(); round++) {
      long before = started;
      loop.body().forEach(this::start);
      if (flag != null && endsBy(flag)) {
        return round + 1;
      }
      if (started == before && ++idle == MOST_ROUNDS_IN_VAIN) {
        // No later round could start anything either. It would only pass the same causes round.
        break;
      }
      task.checkCancelled();
    }
    return loop.rounds();
  }

  private void start(LoopStep step) {
    if (step instanceof LoopStep.Repeat inner) {
      repeat(inner);
    } else if (step instanceof LoopStep.Single single && admits(single.name(), step.accesses())) {
      single.enqueue(queue);
      if (!unconfirmed.isEmpty()) {
        unconfirmed.add(new Sent(single.name(), step.accesses(), null));
      }
      count();
    } else if (step instanceof LoopStep.Checked checked
        && admits(checked.launch().kernel().taskName, step.accesses())) {
      Launch launch = checked.launch();
      Memory slots =
          records != null
              ? records
              : scratch.holding(Scratch.bytes((1L + MOST_AHEAD) * Records.LAYOUT.bytes()));
      records = slots;
      unconfirmed.add(new Sent(launch.kernel().taskName, step.accesses(), launch));
      launch.recordingIn(slots, unconfirmed.size()).enqueue(queue, Link.NONE);
      if (careful) {
        confirm();
      }
      count();
    }
  }

  private boolean endsBy(Region flag) {
    confirm();
    return !admits(FLAG, List.of(flag.access(Access.Mode.READ)))
        || queue.fetch(flag.memory(), flag.offset(), 4).getInt() != 0;
  }

  /** Returns whether the inputs of a step are good. If not, what it would write is spoiled. */
  private boolean admits(String name, List<Access> accesses) {
    return !careful || !fails(name, accesses, null);
  }

  /** Ends a step, with its own failure if it has one. Returns whether it fails for any reason. */
  private boolean fails(String name, List<Access> accesses, @Nullable RuntimeException fault) {
    RuntimeException found =
        order.endPart(name, accesses.stream().filter(held::contains).toList(), fault);
    failure = Failures.moreTelling(failure, found);
    return found != null;
  }

  private void count() {
    // A board's queue takes a command only when its inputs are complete.
    if (++started % MOST_AHEAD == 0 || device.isBoard()) {
      queue.finish();
      confirm();
      task.checkCancelled();
    }
  }

  /**
   * Waits for the checked launches, and lets a failure among them reach the steps that followed it.
   */
  private void confirm() {
    if (unconfirmed.isEmpty()) {
      return;
    }
    List<Sent> steps = List.copyOf(unconfirmed);
    unconfirmed.clear();
    queue.finish();
    Memory slots = requireNonNull(records);
    int filled = Records.filled(slots, queue);
    if (filled != filledRecords) {
      filledRecords = filled;
      careful = true;
      for (int i = 0; i < steps.size(); i++) {
        Sent step = steps.get(i);
        Launch launch = step.checked;
        Optional<String> bad =
            launch == null
                ? Optional.empty()
                : launch.checks().take(launch.name(), slots, i + 1, queue);
        fails(step.name, step.accesses, bad.map(KernelException::new).orElse(null));
      }
    }
  }
}
