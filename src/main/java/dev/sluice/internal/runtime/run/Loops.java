package dev.sluice.internal.runtime.run;

import dev.sluice.internal.build.ProgramCompiler;
import dev.sluice.internal.compiler.source.SourceFile;
import dev.sluice.internal.driver.Device;
import dev.sluice.internal.driver.DeviceProgram;
import dev.sluice.internal.memory.HostWork;
import dev.sluice.internal.memory.Region;
import dev.sluice.internal.order.Access;
import dev.sluice.internal.order.Order;
import dev.sluice.internal.order.Task;
import dev.sluice.internal.order.Work;
import dev.sluice.internal.runtime.launch.LoopStep;
import java.util.List;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** Submits a loop whose rounds all go to one queue, as one task. Thread-safe. */
public final class Loops {
  private final Order order;
  private final HostWork hostWork;
  private final ProgramCompiler compiler;
  private final Device device;

  /** This object's monitor guards it. */
  private @Nullable DeviceProgram own;

  public Loops(Order order, HostWork hostWork, ProgramCompiler compiler, Device device) {
    this.order = order;
    this.hostWork = hostWork;
    this.compiler = compiler;
    this.device = device;
  }

  /** Submits a loop, which gives the number of its rounds to {@code counted} before it ends. */
  public Task submit(LoopStep.Repeat loop, LongConsumer counted) {
    List<Access> accesses = loop.accesses();
    Work.OnHost work =
        task ->
            hostWork.run(
                task,
                scratch ->
                    counted.accept(
                        new LoopRun(order, device, this::own, scratch, task).run(loop, accesses)));
    return order.submit(new Task("a loop", accesses, work).failingInParts());
  }

  /** Submits a look at a flag, which calls {@code clear} if the flag is neither set nor spoiled. */
  public Task look(Region flag, Runnable clear) {
    return hostWork.submit(
        LoopRun.FLAG,
        List.of(flag.access(Access.Mode.READ)),
        (scratch, task) -> {
          if (scratch.queue().fetch(flag.memory(), flag.offset(), 4).getInt() == 0) {
            clear.run();
          }
        });
  }

  private synchronized DeviceProgram own() {
    if (own == null) {
      own = compiler.compile(SourceFile.shipped("loops.cl").text(), "-w");
    }
    return own;
  }
}
