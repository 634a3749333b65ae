package dev.sluice.internal.runtime.hosted;

import dev.sluice.error.KernelException;
import dev.sluice.internal.compiler.coroutine.Suspension;
import dev.sluice.internal.compiler.gridbarrier.Phases;
import dev.sluice.internal.compiler.opencl2.DeviceEnqueue;
import dev.sluice.internal.compiler.opencl2.ProgramVariables;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.driver.Device;
import dev.sluice.internal.driver.KernelValue;
import dev.sluice.internal.driver.Memory;
import dev.sluice.internal.driver.call.Link;
import dev.sluice.internal.memory.Region;
import dev.sluice.internal.memory.Scratch;
import dev.sluice.internal.order.Task;
import dev.sluice.internal.runtime.argument.Argument;
import dev.sluice.internal.runtime.launch.Launch;
import dev.sluice.type.Diagnostic;
import java.nio.ByteBuffer;
import java.nio.IntBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * One launch that the host sees to its end: through its phases, if it has any, and then through its
 * children.
 */
final class HostRun {
  private static final int LARGEST_BURST = 16;
  private static final int HASHED_AT_ONCE = 1 << 24;

  final Launch launch;
  private final Scratch scratch;
  private final Task task;
  private final Device device;
  private final @Nullable Children children;
  private final List<KernelValue> values;
  private final List<Suspension.Site> sites;

  /** The states, and the frames of work-items and of groups. */
  private final List<Memory> saved = new ArrayList<>();

  /** What the parameters of {@code sluice_phase} get, by their names. */
  private final Map<String, KernelValue> named = new HashMap<>();

  private @Nullable Memory seenSites;

  private Suspension wake = Suspension.START;
  private List<Suspension.Site> waiting = List.of();
  private int burst = 1;

  HostRun(Launch launch, Scratch scratch, Task task, Device device, long queueBytes) {
    this.device = device;
    this.launch = launch;
    this.scratch = scratch;
    this.task = task;
    children =
        launch.kernel().hidden.contains(DeviceEnqueue.QUEUE)
            ? new Children(launch, scratch, task, device, queueBytes)
            : null;
    values = launch.values(children == null ? null : children.queue);
    Phases.Phased phased = launch.kernel().phased;
    sites = phased == null ? List.of() : phased.sites();
    if (phased != null) {
      long items = launch.range().items();
      long groupBytes = Launch.placeLocals(values, phased.groupBytes());
      named.put("sluice_states", take(4 * items));
      named.put("sluice_frames", take(phased.frameBytes() * items));
      named.put("sluice_frame_stride", KernelValue.ofLong(phased.frameBytes()));
      named.put("sluice_groups", take(groupBytes * (items / launch.range().groupItems())));
      named.put("sluice_group_stride", KernelValue.ofLong(groupBytes));
      seenSites = scratch.take(4L * sites.size() * LARGEST_BURST);
      named.put("sluice_seen", seenSites);
    }
  }

  private Memory take(long bytes) {
    Memory memory = scratch.take(bytes);
    saved.add(memory);
    return memory;
  }

  boolean hasEnded() {
    return wake == Suspension.ENDED;
  }

  List<Position> waitingAt() {
    return waiting.stream()
        .filter(site -> site.reason() == Suspension.RETRY)
        .map(Suspension.Site::at)
        .toList();
  }

  /**
   * Runs until the kernel ends or waits for a pipe. Returns whether it got past a grid barrier or
   * ended.
   */
  boolean step() {
    boolean progressed = false;
    if (sites.isEmpty()) {
      scratch.launch(launch.kernel().compiled(), values, launch.range());
      wake = Suspension.ENDED;
    } else {
      do {
        task.checkCancelled();
        progressed |= wake != Suspension.RETRY;
        phases();
      } while (wake == Suspension.GRID_BARRIER);
    }
    if (hasEnded() && children != null) {
      children.run();
    }
    return progressed || hasEnded();
  }

  /**
   * Launches several phases before it looks, where only grid barriers can stop them. One after the
   * end does nothing.
   */
  private void phases() {
    Memory flags = Objects.requireNonNull(seenSites);
    scratch.queue().zero(flags, 0, flags.bytes(), Link.NONE);
    for (int row = 0; row < burst; row++) {
      List<KernelValue> all = new ArrayList<>(values);
      named.put("sluice_row", KernelValue.ofInt(row * sites.size()));
      named.put(
          "sluice_wake", KernelValue.ofInt((row == 0 ? wake : Suspension.GRID_BARRIER).code()));
      Objects.requireNonNull(launch.kernel().phased)
          .parameters()
          .forEach(name -> all.add(Objects.requireNonNull(named.get(name))));
      scratch.launch(launch.kernel().compiled(), all, launch.range());
    }
    IntBuffer seen = scratch.queue().fetch(flags, 0, 4 * sites.size() * burst).asIntBuffer();
    for (int row = 0; row < burst; row++) {
      waiting = sites.stream().filter(site -> seen.get() != 0).toList();
      List<Suspension.Site> barriers =
          waiting.stream().filter(site -> site.reason() == Suspension.GRID_BARRIER).toList();
      if (barriers.size() > 1) {
        throw new KernelException(
            barriers
                .get(0)
                .at()
                .diagnostic(
                    Diagnostic.Severity.ERROR,
                    "work-items of '"
                        + launch.name()
                        + "' wait at different grid barriers: this one, and the one at "
                        + barriers.get(1).at(),
                    "every work-item that has not ended must reach the same grid_barrier(), through"
                        + " the same calls")
                .toString());
      }
    }
    wake =
        !waitingAt().isEmpty()
            ? Suspension.RETRY
            : waiting.isEmpty() ? Suspension.ENDED : Suspension.GRID_BARRIER;
    burst = launch.retries() ? 1 : Math.min(device.runsOnHost() ? 1 : LARGEST_BURST, 2 * burst);
  }

  /**
   * Returns all memory in which the kernel may count its attempts. It cannot read an image that it
   * writes.
   */
  private List<Memory> changeable(List<Region> reached) {
    List<Memory> all = new ArrayList<>(saved);
    for (int i = 0; i < launch.arguments().size(); i++) {
      if (launch.parameter(i).writes()
          && launch.arguments().get(i) instanceof Argument.Buffer buffer
          && buffer.region().allocation().asImage().isEmpty()) {
        all.add(buffer.region().asArgument());
      }
    }
    int variables = launch.kernel().hidden.indexOf(ProgramVariables.BUFFER);
    if (variables >= 0) {
      all.add((Memory) values.get(launch.arguments().size() + variables));
    }
    if (launch.followsPointers()) {
      reached.forEach(region -> all.add(region.memory()));
    }
    return all;
  }

  /** Returns a checksum of its state. {@code reached} is where stored pointers may lead. */
  long fingerprint(List<Region> reached) {
    CRC32 low = new CRC32();
    CRC32C high = new CRC32C();
    for (Memory part : changeable(reached)) {
      for (long at = 0; at < part.bytes(); at += HASHED_AT_ONCE) {
        ByteBuffer bytes =
            scratch.queue().fetch(part, at, (int) Math.min(HASHED_AT_ONCE, part.bytes() - at));
        low.update(bytes.duplicate());
        high.update(bytes);
      }
    }
    return high.getValue() << 32 | low.getValue();
  }
}
