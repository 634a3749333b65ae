package dev.sluice.internal.runtime.hosted;

import dev.sluice.internal.build.ProgramCompiler;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.gridbarrier.GridSchedule;
import dev.sluice.internal.compiler.syntax.DeepStack;
import dev.sluice.internal.driver.DeviceKernel;
import dev.sluice.internal.driver.DeviceProgram;
import dev.sluice.internal.driver.KernelValue;
import dev.sluice.internal.driver.Memory;
import dev.sluice.internal.lowering.Lowering;
import dev.sluice.internal.memory.Scratch;
import dev.sluice.internal.order.Task;
import dev.sluice.internal.runtime.launch.Launch;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Runs a kernel with grid barriers as one plain kernel for each phase, where the host can work out
 * the phases. Thread-safe.
 */
final class SplitRun {
  private static final int LAUNCHES_IN_FLIGHT = 128;

  /** A launch of one phase. */
  private record PhaseLaunch(DeviceKernel kernel, List<Long> values) {}

  /** The steps for some arguments, kept since launches repeat. */
  private record Planned(List<Object> key, Optional<List<PhaseLaunch>> steps) {}

  private final String kernel;
  private final Lowering lowering;
  private final ProgramCompiler compiler;
  private final GridSchedule schedule;
  private final List<Variable> tracked;
  private final Map<List<Integer>, DeviceProgram> compiled = new HashMap<>();
  private @Nullable Planned latest;

  SplitRun(String kernel, GridSchedule schedule, Lowering lowering, ProgramCompiler compiler) {
    this.lowering = lowering;
    this.compiler = compiler;
    this.kernel = kernel;
    this.schedule = schedule;
    tracked = DeepStack.call(schedule::passed);
  }

  private synchronized Optional<List<PhaseLaunch>> steps(Launch launch) {
    List<Object> key =
        List.of(
            IntStream.range(0, launch.arguments().size()).mapToObj(launch::integer).toList(),
            launch.range().global());
    if (latest == null || !latest.key.equals(key)) {
      latest =
          new Planned(
              key,
              DeepStack.call(
                  () ->
                      schedule
                          .phases(launch::integer, launch.range()::size)
                          .map(
                              phases ->
                                  phases.stream()
                                      .filter(schedule::hasWork)
                                      .map(
                                          phase ->
                                              new PhaseLaunch(
                                                  compiled(phase.leaves()), phase.values()))
                                      .toList())));
    }
    return latest.steps;
  }

  private DeviceKernel compiled(List<Integer> path) {

    return compiled
        .computeIfAbsent(
            path, key -> compiler.compile(lowering.text(schedule.unit(path)), lowering.flags()))
        .kernel(lowering.driverName(kernel));
  }

  /** Returns false, having done nothing, if these arguments need the general form. */
  boolean run(Launch launch, Scratch scratch, Task task) {
    Optional<List<PhaseLaunch>> steps = steps(launch);
    List<KernelValue> own = launch.values(null);
    int launched = 0;
    for (PhaseLaunch step : steps.orElse(List.of())) {
      List<KernelValue> values = new ArrayList<>(own);
      for (int i = 0; i < tracked.size(); i++) {
        Type type = tracked.get(i).type();
        long value = step.values.get(i);
        KernelValue buffer =
            type.isPointer() && own.get((int) value) instanceof Memory memory
                ? memory
                : KernelValue.Null.POINTER;
        values.add(
            type.isPointer()
                ? buffer
                : new KernelValue.Bytes(
                    Arrays.copyOf(Scratch.bytes(8).putLong(value).array(), type.scalar().bytes())));
      }
      scratch.launch(step.kernel, values, launch.range());
      if (++launched % LAUNCHES_IN_FLIGHT == 0) {
        scratch.queue().finish();
        task.checkCancelled();
      }
    }
    return steps.isPresent();
  }

  synchronized void release() {
    compiled.values().forEach(DeviceProgram::close);
  }
}
