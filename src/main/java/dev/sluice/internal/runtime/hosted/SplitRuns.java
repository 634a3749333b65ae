package dev.sluice.internal.runtime.hosted;

import dev.sluice.internal.build.BuiltProgram;
import dev.sluice.internal.build.ProgramCompiler;
import dev.sluice.internal.lowering.Lowering;
import dev.sluice.internal.memory.Scratch;
import dev.sluice.internal.order.Task;
import dev.sluice.internal.runtime.launch.Launch;
import java.util.HashMap;
import java.util.Map;

/** The kernels of one program whose grid barriers the host can follow. Thread-safe. */
public final class SplitRuns {
  private final Map<String, SplitRun> runs = new HashMap<>();

  public SplitRuns(BuiltProgram built, ProgramCompiler compiler) {
    Lowering lowering = built.lowering();
    if (lowering != null) {
      lowering
          .schedules()
          .forEach(
              (kernel, schedule) ->
                  runs.put(kernel, new SplitRun(kernel, schedule, lowering, compiler)));
    }
  }

  /** Returns false, having done nothing, if the launch needs the general form. */
  public boolean run(Launch launch, Scratch scratch, Task task) {
    SplitRun split = runs.get(launch.name());
    return split != null && split.run(launch, scratch, task);
  }

  public void release() {
    runs.values().forEach(SplitRun::release);
  }
}
