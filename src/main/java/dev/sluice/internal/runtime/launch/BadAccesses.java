package dev.sluice.internal.runtime.launch;

import dev.sluice.error.KernelException;
import dev.sluice.error.SluiceException;
import dev.sluice.internal.build.Signature;
import dev.sluice.internal.compiler.bounds.CheckTable;
import dev.sluice.internal.compiler.lint.Mistakes;
import dev.sluice.internal.compiler.rewrite.Generated;
import dev.sluice.internal.compiler.rewrite.ShippedStruct;
import dev.sluice.internal.driver.CommandQueue;
import dev.sluice.internal.driver.Memory;
import dev.sluice.internal.driver.Range;
import dev.sluice.internal.memory.HostWork;
import dev.sluice.internal.memory.Pool;
import dev.sluice.internal.memory.Scratch;
import dev.sluice.internal.order.Access;
import dev.sluice.internal.order.Order;
import dev.sluice.internal.order.Task;
import dev.sluice.internal.order.lock.Deadline;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The host's side of checked mode for one program. Thread-safe. */
public final class BadAccesses {
  private static final Logger LOG = LoggerFactory.getLogger(BadAccesses.class);

  public final CheckTable table;
  final Records records;
  private final Order order;
  private final HostWork hostWork;

  /**
   * A kernel with channels has one record of its own, as it may outlive a launch, or take the
   * record to another device.
   */
  private final Map<String, Memory> ofChannelKernels = new HashMap<>();

  BadAccesses(
      CheckTable table,
      Collection<String> channelKernels,
      Records records,
      Order order,
      HostWork hostWork) {
    this.table = table;
    this.records = records;
    this.order = order;
    this.hostWork = hostWork;
    // Launches then never wait for the making of the common records.
    records.memory();
    channelKernels.forEach(kernel -> ofChannelKernels.put(kernel, records.empty(1)));
    table.warnings().stream()
        .filter(warning -> !Mistakes.isSilenced(warning))
        .forEach(warning -> LOG.warn("{}", warning));
  }

  Memory memory(String kernel) {
    return ofChannelKernels.getOrDefault(kernel, records.memory());
  }

  void release(Pool pool) {
    ofChannelKernels.values().forEach(pool::give);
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
      int slot = checks == null ? 0 : checks.records.takeSlot();
      recording.add(checks == null ? launch : launch.recordingIn(checks.records.memory(), slot));
      if (checks != null) {
        looks.add(() -> checks.records.take(launch, slot, queue));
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
            .filter(ofChannelKernels::containsKey)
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
                      .flatMap(kernel -> takeOwn(kernel, null, scratch.queue()).stream())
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

  /** Reads and clears the record of a kernel with channels, or a copy of it. */
  Optional<String> takeOwn(String kernel, @Nullable Memory copy, CommandQueue queue) {
    return take(kernel, copy == null ? memory(kernel) : copy, Records.SPARE, queue);
  }

  /** Reads and clears a record, and returns its message if it was filled. */
  public Optional<String> take(String kernel, Memory memory, int slot, CommandQueue queue) {
    ShippedStruct record = Records.LAYOUT;
    long at = (long) record.bytes() * slot;
    ByteBuffer bytes = queue.fetch(memory, at, record.bytes());
    if (bytes.getInt(record.offset("site")) == 0) {
      return Optional.empty();
    }
    queue.store(memory, at, Scratch.bytes(record.bytes()));

    return Optional.of(new Report(kernel, table, record, bytes).message(Range.SINGLE));
  }
}
