package dev.sluice.internal.runtime.form;

import dev.sluice.internal.compiler.coroutine.Suspension;
import dev.sluice.internal.driver.CommandQueue;
import dev.sluice.internal.driver.KernelValue;
import dev.sluice.internal.driver.Memory;
import dev.sluice.internal.driver.call.Link;
import dev.sluice.internal.runtime.ring.Processor;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Runs a chain of sweeps, a portion in each round. */
public final class ChainRun implements Sweeping {
  private final ChainLaunch launch;
  private final Processor processor;
  private final Map<Integer, List<KernelValue>> arguments;
  private final List<Activity> activities;
  private @Nullable Memory scratch;
  private int done;

  /** Takes the arguments of each stage by its number. */
  public ChainRun(
      ChainLaunch launch,
      Processor processor,
      Map<Integer, List<KernelValue>> arguments,
      List<Activity> activities) {
    this.launch = launch;
    this.processor = processor;
    this.arguments = arguments;
    this.activities = activities;
    scratch = launch.scratchBytes() == 0 ? null : processor.pool.take(launch.scratchBytes());
  }

  @Override
  public Processor processor() {
    return processor;
  }

  @Override
  public boolean prepare(Round round) {
    return done < launch.portions();
  }

  @Override
  public void start(CommandQueue queue) {
    launch
        .portion(done, arguments, scratch == null ? KernelValue.Null.POINTER : scratch)
        .enqueue(queue, Link.NONE);
  }

  @Override
  public boolean proceed(CommandQueue queue) {
    done++;
    return false;
  }

  @Override
  public List<Activity> activities() {
    return activities;
  }

  @Override
  public Wait waiting() {
    return Wait.of(
        done == launch.portions() ? Suspension.ENDED : Suspension.FUEL, activities.get(0).kernel);
  }

  @Override
  public void release() {
    Optional.ofNullable(scratch).ifPresent(processor.pool::give);
    scratch = null;
  }
}
