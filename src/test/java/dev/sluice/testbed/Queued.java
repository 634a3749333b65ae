package dev.sluice.testbed;

import java.util.ArrayList;
import java.util.List;
import org.jocl.CL;
import org.jocl.cl_command_queue;
import org.jocl.cl_kernel;
import org.jocl.cl_mem;

/** A command that a {@link StandIn} has taken. The stand-in's lock guards it. */
final class Queued {
  final Call call;

  /** For a launch, the calls that had set its kernel's state. */
  final List<Call> settings;

  final List<cl_mem> memory;
  final List<Queued> after = new ArrayList<>();
  final long[] times = {System.nanoTime(), 0, 0};
  int status = CL.CL_QUEUED;
  Object result;

  Queued(Call call, List<Call> settings, List<cl_mem> memory) {
    this.call = call;
    this.settings = settings;
    this.memory = memory;
  }

  cl_command_queue queue() {
    return call.get(0);
  }

  /** Returns the kernel of a launch, or null. */
  cl_kernel kernel() {
    return call.get(1) instanceof cl_kernel kernel ? kernel : null;
  }

  boolean hasEnded() {
    return status <= CL.CL_COMPLETE;
  }
}
