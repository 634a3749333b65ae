package dev.sluice.testbed;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.jocl.CL;
import org.jocl.CreateContextFunction;
import org.jocl.Pointer;
import org.jocl.cl_buffer_region;
import org.jocl.cl_command_queue;
import org.jocl.cl_context;
import org.jocl.cl_event;
import org.jocl.cl_kernel;
import org.jocl.cl_mem;

/**
 * A runtime that keeps the queues and events itself, and has the driver below run one command at a
 * time on each queue. A profile overrides what its vendor's runtime does differently. Its monitor
 * guards all state.
 *
 * <p>A kernel that is called {@code faulty} fails on the device if its second argument is the int
 * 40, and the context's callback is told so. The commands after it still run.
 */
abstract class StandIn {
  /** A sub-buffer's place. */
  record Part(cl_mem parent, long offset, long bytes) {}

  final Map<cl_mem, Part> parts = new HashMap<>();
  final List<Queued> pending = new ArrayList<>();
  private final Map<Long, cl_mem> buffers = new HashMap<>();
  private final Map<cl_event, Queued> events = new IdentityHashMap<>();

  private final Map<cl_kernel, Map<Long, Call>> settings = new HashMap<>();
  private Call latestContext;
  private final Executor device =
      Executors.newCachedThreadPool(
          work -> {
            Thread thread = new Thread(work, "stand-in");
            thread.setDaemon(true);
            return thread;
          });

  /** Returns a call's result. */
  Object serve(Call call) {
    return switch (call.name()) {
      case "clCreateContext",
          "clCreateBuffer",
          "clCreateSubBuffer",
          "clReleaseMemObject",
          "clReleaseKernel" ->
          track(call);
      case "clSetKernelArg", "clSetKernelArgSVMPointer", "clSetKernelExecInfo" ->
          set(call.name().equals("clSetKernelArg") ? call.withCopyOf(-1) : call);
      case "clFlush" -> await(() -> true);
      case "clFinish", "clReleaseCommandQueue" -> {
        await(() -> isEmpty(call.get(0)));
        yield call.proceed();
      }
      case "clWaitForEvents" -> {
        List<Queued> all = commandsOf(call.get(1));
        await(() -> all.stream().allMatch(Queued::hasEnded));
        yield all.stream().anyMatch(command -> command.status < 0)
            ? CL.CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST
            : CL.CL_SUCCESS;
      }
      case "clGetEventInfo", "clGetEventProfilingInfo", "clReleaseEvent" -> onEvent(call);
      default -> call.name().startsWith("clEnqueue") ? enqueue(call) : call.proceed();
    };
  }

  private Object track(Call call) {
    synchronized (this) {
      switch (call.name()) {
        case "clReleaseKernel" -> settings.remove(call.<cl_kernel>get(0));
        case "clReleaseMemObject" -> {
          parts.remove(call.<cl_mem>get(0));
          buffers.remove(call.<cl_mem>get(0).getNativePointer());
        }
        default -> {}
      }
    }
    Object made = call.proceed();
    synchronized (this) {
      if (made instanceof cl_context) {
        latestContext = call;
      }
      if (made instanceof cl_mem memory) {
        know(memory);
        if (call.get(3) instanceof cl_buffer_region region) {
          parts.put(memory, new Part(call.get(0), region.origin, region.size));
        }
      }
    }
    return made;
  }

  final void know(cl_mem buffer) {
    buffers.put(buffer.getNativePointer(), buffer);
  }

  /** Tells the callback of the latest context. */
  final synchronized void explain(String message) {
    if (latestContext.get(3) instanceof CreateContextFunction callback) {
      callback.function(message, null, 0, latestContext.get(4));
    }
  }

  /** Returns the buffer that a {@code clSetKernelArg} passes, or null. */
  final synchronized cl_mem bufferOf(Call set) {
    return set.name().equals("clSetKernelArg")
            && set.number(2) == 8
            && set.memory(3) instanceof ByteBuffer value
        ? buffers.get(value.order(ByteOrder.nativeOrder()).getLong(0))
        : null;
  }

  private synchronized Object set(Call call) {
    Object code = call.proceed();
    if (code.equals(CL.CL_SUCCESS)) {
      settings.computeIfAbsent(call.get(0), key -> new HashMap<>()).put(call.number(1), call);
    }
    return code;
  }

  private synchronized Object onEvent(Call call) {
    if (call.name().equals("clReleaseEvent")) {
      return events.remove(call.<cl_event>get(0)) == null ? CL.CL_INVALID_EVENT : CL.CL_SUCCESS;
    }
    update();
    Queued command = events.get(call.<cl_event>get(0));
    return call.answer(
        switch (call.question()) {
          case CL.CL_PROFILING_COMMAND_QUEUED -> command.times[0];
          case CL.CL_PROFILING_COMMAND_START -> command.times[1];
          case CL.CL_PROFILING_COMMAND_END -> command.times[2];
          default -> command.status;
        });
  }

  final synchronized List<Queued> commandsOf(cl_event[] list) {
    return list == null
        ? List.of()
        : Stream.of(list).map(events::get).map(Objects::requireNonNull).toList();
  }

  final boolean isEmpty(cl_command_queue queue) {
    return pending.stream().noneMatch(command -> command.queue().equals(queue));
  }

  private synchronized Object enqueue(Call given) {
    boolean maps = given.name().equals("clEnqueueMapBuffer");
    boolean transfers = given.name().matches("clEnqueue(Read|Write|Map)Buffer");
    int event = maps ? -2 : -1;
    Call call = given.with(event - 2, 0).with(event - 1, null).with(event, null);
    List<Call> state = List.copyOf(settings.getOrDefault(given.get(1), Map.of()).values());
    Queued command =
        new Queued(
            transfers ? call.with(2, true) : call,
            state,
            Stream.concat(Stream.of(given.arguments()), state.stream().map(this::bufferOf))
                .filter(cl_mem.class::isInstance)
                .map(cl_mem.class::cast)
                .toList());
    command.after.addAll(commandsOf(given.get(event - 1)));
    pending.stream()
        .filter(earlier -> earlier.queue().equals(command.queue()))
        .reduce((first, last) -> last)
        .ifPresent(command.after::add);
    pending.add(command);
    if (given.get(event) != null) {
      events.put(given.get(event), command);
    }
    await(() -> !transfers || !given.<Boolean>get(2) || command.hasEnded());
    return maps ? command.result : CL.CL_SUCCESS;
  }

  /** Keeps the commands going until a condition holds. */
  final synchronized int await(BooleanSupplier condition) {
    for (update(); !condition.getAsBoolean(); update()) {
      try {
        wait();
      } catch (InterruptedException e) {
        throw new IllegalStateException(e);
      }
    }
    return CL.CL_SUCCESS;
  }

  /** Starts the commands whose turn has come. */
  final void update() {
    for (Queued command : pending) {
      if (command.status == CL.CL_QUEUED && command.after.stream().allMatch(Queued::hasEnded)) {
        command.after.clear();
        command.status = CL.CL_RUNNING;
        command.times[1] = System.nanoTime();
        notifyAll();
        device.execute(() -> TestBed.inside(() -> run(command)));
      }
    }
  }

  private Queued run(Queued command) {
    String fault;
    synchronized (this) {
      fault = start(command);
    }
    if (fault.isEmpty()) {
      command.result = command.kernel() == null ? command.call.proceed() : launch(command);
      CL.clFinish(command.queue());
      fault =
          command.result instanceof Integer code && code < 0
              ? command.call.name() + " gave " + code
              : "";
    }
    synchronized (this) {
      if (!fault.isEmpty()) {
        explain(fault);
      }
      command.status = fault.isEmpty() ? CL.CL_COMPLETE : CL.CL_OUT_OF_RESOURCES;
      command.times[2] = System.nanoTime();
      pending.remove(command);
      if (hasThread()) {
        update();
      }
      notifyAll();
    }
    return command;
  }

  private synchronized Object launch(Queued command) {
    command.settings.forEach(Call::proceed);
    return command.call.proceed();
  }

  /** Prepares a command, and returns why it fails, or nothing. */
  String start(Queued command) {
    return command.kernel() != null
            && nameOf(command.kernel()).equals("faulty")
            && command.settings.stream()
                .anyMatch(set -> set.number(1) == 1 && ((ByteBuffer) set.memory(3)).get(0) == 40)
        ? "the kernel has hit a fault"
        : "";
  }

  /** Returns whether commands start while nobody calls the runtime. */
  boolean hasThread() {
    return true;
  }

  static String nameOf(cl_kernel kernel) {
    byte[] name = new byte[256];
    CL.clGetKernelInfo(kernel, CL.CL_KERNEL_FUNCTION_NAME, name.length, Pointer.to(name), null);
    return new String(name, java.nio.charset.StandardCharsets.UTF_8).trim();
  }
}
