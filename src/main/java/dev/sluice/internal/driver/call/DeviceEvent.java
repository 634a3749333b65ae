package dev.sluice.internal.driver.call;

import dev.sluice.internal.driver.process.DriverNotes;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.jocl.CL;
import org.jocl.Pointer;
import org.jocl.cl_event;

/**
 * The driver's event of one command. The thread that enqueues the command fills it in, and then
 * leaves it to an owner, who releases it.
 */
public final class DeviceEvent {
  public final cl_event id = new cl_event();

  /** Stands for its context in {@link DriverNotes}. */
  public Object source = id;

  /** The earlier commands of its queue that nobody else checks. */
  public List<DeviceEvent> earlier = List.of();

  /** Lets go of what the command uses. */
  public Runnable atRelease = () -> {};

  private final AtomicInteger holders = new AtomicInteger(1);

  public DeviceEvent() {}

  /** Blocks until the command has ended, and throws if it failed. */
  public void await() {
    int code = Calls.attempt("clWaitForEvents", () -> CL.clWaitForEvents(1, new cl_event[] {id}));
    // A wait that failed says nothing about the command, which may still use its memory.
    while (code != 0 && !hasEnded()) {
      LockSupport.parkNanos(1_000_000);
    }
    earlier.forEach(DeviceEvent::check);
    // Boards' runtimes let the wait for a failed command succeed.
    check();
    Calls.check("the command on the device", code);
  }

  /** Throws if a command that has ended has not succeeded. */
  public void check() {
    int status = status();
    if (status < 0) {
      throw Calls.failure("the command on the device", status, DriverNotes.aboutCommand(source));
    }
  }

  public boolean hasEnded() {
    return status() <= CL.CL_COMPLETE;
  }

  boolean hasFailed() {
    return status() < 0;
  }

  private int status() {
    int[] status = {0};
    int code =
        Calls.attempt(
            "clGetEventInfo",
            () ->
                CL.clGetEventInfo(
                    id, CL.CL_EVENT_COMMAND_EXECUTION_STATUS, 4, Pointer.to(status), null));
    return code != 0 ? code : status[0];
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

  /** Keeps it until one more release, and returns false if it is gone already. */
  public boolean retain() {
    return holders.getAndUpdate(count -> count == 0 ? 0 : count + 1) > 0;
  }

  public void release() {
    if (holders.decrementAndGet() == 0) {
      earlier.forEach(DeviceEvent::release);
      atRelease.run();
      Calls.attempt("clRelease", () -> CL.clReleaseEvent(id));
    }
  }
}
