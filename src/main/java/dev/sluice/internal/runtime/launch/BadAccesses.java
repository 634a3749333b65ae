package dev.sluice.internal.runtime.launch;

import dev.sluice.error.KernelException;
import dev.sluice.error.SluiceException;
import dev.sluice.internal.build.Signature;
import dev.sluice.internal.compiler.bounds.BoundsChecks;
import dev.sluice.internal.compiler.lint.Mistakes;
import dev.sluice.internal.compiler.rewrite.Generated;
import dev.sluice.internal.compiler.rewrite.ShippedStruct;
import dev.sluice.internal.driver.CommandQueue;
import dev.sluice.internal.driver.Memory;
import dev.sluice.internal.order.Access;
import dev.sluice.internal.order.Deadline;
import dev.sluice.internal.order.Order;
import dev.sluice.internal.order.Task;
import dev.sluice.type.Diagnostic;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The host's side of checked mode: the records of one program's kernels. Thread-safe. */
public final class BadAccesses {
  private static final Logger LOG = LoggerFactory.getLogger(BadAccesses.class);

  final Memory memory;
  private final ShippedStruct record =
      ShippedStruct.of(BoundsChecks.library(), "sluice_bad_access");
  private final BoundsChecks.Table table;
  private final Order order;
  private final HostWork hostWork;

  BadAccesses(
      BoundsChecks.Table table,
      Function<ByteBuffer, Memory> upload,
      Order order,
      HostWork hostWork) {
    this.table = table;
    this.order = order;
    this.hostWork = hostWork;
    memory =
        upload.apply(ByteBuffer.allocate(record.bytes() * Math.max(1, table.kernels().size())));
    table.warnings().stream()
        .filter(warning -> !Mistakes.isSilenced(warning))
        .forEach(warning -> LOG.warn("{}", warning));
  }

  /**
   * Returns the tasks of some launches, and before them those that fail if one of the launches has
   * made a bad access.
   */
  public static List<Task> checked(List<Launch> launches, List<Task> tasks) {
    List<Task> all = new ArrayList<>();
    launches.stream()
        .filter(launch -> launch.program().badAccesses != null)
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
                      .flatMap(kernel -> take(kernel, scratch.queue()).stream())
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

  private Optional<String> take(String kernel, CommandQueue queue) {
    long at = (long) record.bytes() * table.kernels().indexOf(kernel);
    ByteBuffer bytes = queue.fetch(memory, at, record.bytes());
    int number = bytes.getInt(record.offset("site"));
    if (number == 0) {
      return Optional.empty();
    }
    queue.store(memory, at, Scratch.bytes(record.bytes()));
    BoundsChecks.Site site = table.sites().get(number - 1);
    String name = table.names().get(bytes.getInt(record.offset("name")));
    String item =
        Stream.of("x", "y", "z")
            .map(field -> String.valueOf(bytes.getLong(record.offset(field))))
            .collect(Collectors.joining(", ", "(", ")"));
    return Optional.of(
        site.at()
            .diagnostic(
                Diagnostic.Severity.ERROR,
                "'"
                    + kernel
                    + "' "
                    + (site.writes() ? "writes" : "reads")
                    + (name.isEmpty()
                        ? " through a null pointer"
                        : " '"
                            + name
                            + "' at the index "
                            + bytes.getLong(record.offset("index"))
                            + ", but its length is "
                            + bytes.getLong(record.offset("elements")))
                    + (site.knowsWorkItem() ? ", in the work-item " + item : ""),
                "the access was left out; this is the first bad one that was seen")
            .toString());
  }
}
