package dev.sluice.internal.runtime.launch;

import dev.sluice.error.KernelException;
import dev.sluice.error.SluiceException;
import dev.sluice.internal.build.Signature;
import dev.sluice.internal.compiler.bounds.BoundsChecks;
import dev.sluice.internal.compiler.bounds.CheckTable;
import dev.sluice.internal.compiler.lint.Mistakes;
import dev.sluice.internal.compiler.rewrite.Generated;
import dev.sluice.internal.compiler.rewrite.ShippedStruct;
import dev.sluice.internal.driver.CommandQueue;
import dev.sluice.internal.driver.KernelValue;
import dev.sluice.internal.driver.Memory;
import dev.sluice.internal.driver.Range;
import dev.sluice.internal.memory.Pool;
import dev.sluice.internal.order.Access;
import dev.sluice.internal.order.Deadline;
import dev.sluice.internal.order.Inspector;
import dev.sluice.internal.order.Order;
import dev.sluice.internal.order.Task;
import dev.sluice.internal.order.Work;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The host's side of checked mode: the records of one program's kernels. Thread-safe. */
public final class BadAccesses implements Inspector {
  private static final Logger LOG = LoggerFactory.getLogger(BadAccesses.class);

  /** More launches than can be unfinished at once. */
  private static final int SLOTS = 1 << 14;

  /** More launches than the host drives at once, as each has a thread. */
  private static final int DRIVEN_SLOTS = 1 << 13;

  /** See bounds.cl. */
  private static final int REACHES_FURTHER = 1 << 31;

  private final ShippedStruct record = BoundsChecks.record();
  final CheckTable table;
  private final Order order;
  private final HostWork hostWork;

  /**
   * It has a record for each kernel with native channels, then those that plain launches take in
   * turn, and then those of the launches that the host drives.
   */
  private final Memory common;

  /** A channel stage has records of its own, as it may take them to another device. */
  private final Map<String, Memory> ofStages = new HashMap<>();

  /** The slots of driven launches that are in use. Its monitor guards it. */
  private final BitSet driven = new BitSet();

  private final AtomicInteger launched = new AtomicInteger();

  /** The records of the common memory that have been read and cleared. */
  private final AtomicInteger taken = new AtomicInteger();

  BadAccesses(
      CheckTable table,
      List<String> stages,
      Function<ByteBuffer, Memory> upload,
      Order order,
      HostWork hostWork) {
    this.table = table;
    this.order = order;
    this.hostWork = hostWork;
    common =
        upload.apply(
            ByteBuffer.allocate(
                record.bytes() * (1 + table.kernels.size() + SLOTS + DRIVEN_SLOTS)));
    stages.forEach(
        stage -> ofStages.put(stage, upload.apply(ByteBuffer.allocate(2 * record.bytes()))));
    table.warnings().stream()
        .filter(warning -> !Mistakes.isSilenced(warning))
        .forEach(warning -> LOG.warn("{}", warning));
  }

  Memory memory(String kernel) {
    return ofStages.getOrDefault(kernel, common);
  }

  private int slot(String kernel) {
    return ofStages.containsKey(kernel) ? 1 : 1 + table.kernels.indexOf(kernel);
  }

  KernelValue slot(String kernel, boolean reachesFurther) {
    return slotArgument(slot(kernel), reachesFurther);
  }

  static KernelValue slotArgument(int slot, boolean reachesFurther) {
    return KernelValue.ofInt(slot | (reachesFurther ? REACHES_FURTHER : 0));
  }

  void release(Pool pool) {
    pool.give(common);
    ofStages.values().forEach(pool::give);
  }

  /**
   * Returns the task of a launch that only the driver runs. Its record is read when its end is
   * noticed, so nothing waits for that.
   */
  Task task(Launch launch) {
    int slot = 1 + table.kernels.size() + (launched.getAndIncrement() & (SLOTS - 1));
    return new Task(
            launch.kernel().taskName, launch.accesses(), work(launch, memory(launch.name()), slot))
        .inspectedBy(this, new Ticket(launch.name(), slot));
  }

  /** A record of its own for one launch. */
  private record Ticket(String kernel, int slot) {}

  /** Returns a launch that notes its first bad access in a slot of some records. */
  static Work.OnDevice work(Launch launch, Memory records, int slot) {
    List<KernelValue> values = launch.values(null);
    List<String> hidden = launch.kernel().hidden;
    int first = launch.arguments().size();
    if (hidden.contains(BoundsChecks.RECORDS)) {
      values.set(first + hidden.indexOf(BoundsChecks.RECORDS), records);
    }
    if (hidden.contains(BoundsChecks.SLOT)) {
      values.set(
          first + hidden.indexOf(BoundsChecks.SLOT), slotArgument(slot, launch.reachesFurther()));
    }
    return (queue, link) -> queue.launch(launch.compiled(), values, launch.range(), link);
  }

  /**
   * Returns empty records for one piece of work, with slots from 1 on. Any program can use them.
   */
  Memory newRecords(Scratch scratch, int slots) {
    return scratch.holding(Scratch.bytes((1L + slots) * record.bytes()));
  }

  /** Returns how many slots of some records have been filled so far. */
  int filled(Memory records, CommandQueue queue) {
    return queue.fetch(records, 0, record.bytes()).getInt(record.offset("site"));
  }

  @Override
  public Map<Object, RuntimeException> failures(List<Object> tickets) {
    Map<Object, RuntimeException> found = new HashMap<>();
    hostWork.run(
        scratch -> {
          int before = taken.get();
          if (filled(common, scratch.queue()) != before) {
            for (Object ticket : tickets) {
              take(((Ticket) ticket).kernel, ((Ticket) ticket).slot, scratch.queue())
                  .ifPresent(message -> found.put(ticket, new KernelException(message)));
            }
          }
        });
    return found;
  }

  /**
   * Runs launches that the host drives, each with a record of its own, and throws their bad
   * accesses. Those may also be why the run has failed.
   */
  public static void around(List<Launch> launches, CommandQueue queue, Consumer<List<Launch>> run) {
    List<Supplier<Optional<String>>> looks = new ArrayList<>();
    List<Launch> recording = new ArrayList<>();
    for (Launch launch : launches) {
      BadAccesses checks = launch.isPlain() ? null : launch.program().badAccesses;
      int slot = checks == null ? 0 : checks.takeDrivenSlot();
      recording.add(checks == null ? launch : launch.recordingIn(slot));
      if (checks != null) {
        looks.add(() -> checks.giveDrivenSlot(launch.name(), slot, queue));
      }
    }
    RuntimeException failure = null;
    try {
      run.accept(recording);
    } catch (RuntimeException e) {
      failure = e;
    }
    launches.forEach(launch -> launch.program().drainPrints(launch.name(), queue));
    List<String> found = looks.stream().map(Supplier::get).flatMap(Optional::stream).toList();
    if (!found.isEmpty()) {
      throw new KernelException(String.join("\n", found));
    }
    if (failure != null) {
      throw failure;
    }
  }

  private int firstDrivenSlot() {
    return 1 + table.kernels.size() + SLOTS;
  }

  private int takeDrivenSlot() {
    synchronized (driven) {
      int free = Math.min(driven.nextClearBit(0), DRIVEN_SLOTS - 1);
      driven.set(free);
      return firstDrivenSlot() + free;
    }
  }

  private Optional<String> giveDrivenSlot(String kernel, int slot, CommandQueue queue) {
    Optional<String> found = take(kernel, slot, queue);
    synchronized (driven) {
      driven.clear(slot - firstDrivenSlot());
    }
    return found;
  }

  /**
   * Returns the tasks of some launches, and before them those that fail if one with native channels
   * has made a bad access.
   */
  public static List<Task> checked(List<Launch> launches, List<Task> tasks) {
    List<Task> all = new ArrayList<>();
    launches.stream()
        .filter(
            launch ->
                launch.program().badAccesses != null
                    && launch.kernel().usesChannels
                    && !launch.kernel().isStage())
        .collect(Collectors.groupingBy(Launch::program))
        .forEach(
            (program, own) ->
                all.add(Objects.requireNonNull(program.badAccesses).after(own, tasks)));
    return all.isEmpty() ? tasks : Generated.concat(all, tasks);
  }

  /**
   * The first task has no accesses, so it also runs and clears the records if a launch has failed.
   * The second holds back what follows.
   */
  private Task after(List<Launch> launches, List<Task> tasks) {
    // Kernels that nobody launches or that never end report to whoever looks next.
    List<String> kernels =
        Stream.concat(
                launches.stream().map(Launch::name),
                launches.get(0).program().built().kernels().values().stream()
                    .filter(kernel -> kernel.autorun() || kernel.endless())
                    .map(Signature::name))
            .filter(kernel -> !ofStages.containsKey(kernel))
            .distinct()
            .toList();
    String name = "the checks of " + String.join(" | ", kernels);
    Task look =
        hostWork.submit(
            name,
            List.of(Access.whole(launches.get(0).program().resource(), Access.Mode.HOLD)),
            (scratch, task) -> {
              for (Task launched : tasks) {
                try {
                  order.awaitThroughInterrupts(launched, Deadline.after(Deadline.NEVER));
                } catch (SluiceException e) {
                  LOG.debug("a checked launch has failed, which its own task reports", e);
                }
              }
              List<String> found =
                  kernels.stream()
                      .flatMap(kernel -> take(kernel, slot(kernel), scratch.queue()).stream())
                      .toList();
              if (!found.isEmpty()) {
                throw new KernelException(String.join("\n", found));
              }
            });
    return hostWork.submit(
        name,
        launches.stream().flatMap(launch -> launch.accesses().stream()).toList(),
        (scratch, task) -> order.await(List.of(look), Deadline.after(Deadline.NEVER)));
  }

  /** Reads and clears the record of a channel stage, or a copy of it. Its scheduler does that. */
  Optional<String> takeOfStage(String kernel, @Nullable Memory copy, CommandQueue queue) {
    return take(kernel, copy == null ? memory(kernel) : copy, slot(kernel), queue);
  }

  private Optional<String> take(String kernel, int slot, CommandQueue queue) {
    return take(kernel, memory(kernel), slot, queue);
  }

  /** Reads and clears a record, and returns its message if it was filled. */
  Optional<String> take(String kernel, Memory memory, int slot, CommandQueue queue) {
    long at = (long) record.bytes() * slot;
    ByteBuffer bytes = queue.fetch(memory, at, record.bytes());
    if (bytes.getInt(record.offset("site")) == 0) {
      return Optional.empty();
    }
    queue.store(memory, at, Scratch.bytes(record.bytes()));
    taken.addAndGet(memory.equals(common) ? 1 : 0);
    return Optional.of(new Report(kernel, table, record, bytes).message(Range.SINGLE));
  }
}
