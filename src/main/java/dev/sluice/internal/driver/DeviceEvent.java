package dev.sluice.internal.driver;

import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.jocl.CL;
import org.jocl.Pointer;
import org.jocl.cl_event;

/** The driver's event of one command. Its owner releases it. */
public final class DeviceEvent {
  final cl_event id = new cl_event();

  DeviceEvent() {}

  /** Blocks until the command has ended, and throws if it failed. */
  public void await() {
    int code = Calls.attempt("clWaitForEvents", () -> CL.clWaitForEvents(1, new cl_event[] {id}));
    // A wait that failed says nothing about the command, which may still use its memory.
    while (code != 0 && !hasEnded()) {
      LockSupport.parkNanos(1_000_000);
    }
    Calls.check("the command on the device", code);
  }

  public boolean hasEnded() {
    int[] status = {0};
    Calls.attempt(
        "clGetEventInfo",
        () ->
            CL.clGetEventInfo(
                id, CL.CL_EVENT_COMMAND_EXECUTION_STATUS, 4, Pointer.to(status), null));
    return status[0] <= CL.CL_COMPLETE;
  }

  /**
   * Returns when the command was enqueued, started and ended, in nanoseconds of the device's clock.
   */
  public long[] times() {
    return IntStream.of(
            CL.CL_PROFILING_COMMAND_QUEUED,
            CL.CL_PROFILING_COMMAND_START,
            CL.CL_PROFILING_COMMAND_END)
        .mapToLong(
            question -> {
              long[] time = {0};
              Calls.attempt(
                  "clGetEventProfilingInfo",
                  () -> CL.clGetEventProfilingInfo(id, question, 8, Pointer.to(time), null));
              return time[0];
            })
        .toArray();
  }

  public void release() {
    Calls.attempt("clRelease", () -> CL.clReleaseEvent(id));
  }
}
