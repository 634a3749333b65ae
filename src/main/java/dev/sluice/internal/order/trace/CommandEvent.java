package dev.sluice.internal.order.trace;

import jdk.jfr.Category;
import jdk.jfr.DataAmount;
import jdk.jfr.Description;
import jdk.jfr.Label;
import jdk.jfr.Name;
import jdk.jfr.StackTrace;
import jdk.jfr.Timespan;
import org.jspecify.annotations.Nullable;

/** Flight Recorder's view of a task. */
@Name("dev.sluice.Command")
@Label("Command")
@Category("Sluice")
@Description("A kernel or a transfer, from its launch until its end was noticed")
@StackTrace(false)
public final class CommandEvent extends jdk.jfr.Event {
  @Label("Name")
  String name = "";

  @Label("Bytes")
  @DataAmount
  long bytes;

  @Label("Time on the Device")
  @Description("Known under profiling")
  @Timespan
  long deviceTime;

  @Label("Failure")
  @Nullable String failure;

  /** Ends the event. */
  public void report(String task, long moved, long nanos, @Nullable RuntimeException cause) {
    name = task;
    bytes = moved;
    deviceTime = nanos;
    failure = cause == null ? null : cause.getMessage();
    commit();
  }
}
