package dev.sluice.internal.driver;

import dev.sluice.error.UsageException;
import dev.sluice.internal.driver.call.Calls;
import dev.sluice.internal.driver.process.DriverNotes;
import dev.sluice.internal.driver.process.Loader;
import dev.sluice.internal.driver.process.SignalHandlers;
import dev.sluice.type.Sampler;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import org.jocl.CL;
import org.jocl.CreateContextFunction;
import org.jocl.cl_command_queue;
import org.jocl.cl_context;
import org.jocl.cl_context_properties;
import org.jocl.cl_device_id;
import org.jocl.cl_queue_properties;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * An OpenCL context on one device. It tracks what is made in it, so that closing releases all of
 * it.
 */
public final class Context {
  private static final Logger LOG = LoggerFactory.getLogger(Context.class);

  final cl_context id;
  private final Device device;
  private final boolean profiling;
  private final Set<Handle> handles = Collections.synchronizedSet(new LinkedHashSet<>());
  private final Deque<CommandQueue> spareQueues = new ConcurrentLinkedDeque<>();
  private final Memories memories = new Memories(this);
  private final Map<Sampler, DeviceSampler> samplers = new ConcurrentHashMap<>();
  private final boolean adopted;
  final AtomicLong builds = new AtomicLong();

  /** Stands for this context in {@link DriverNotes}, without keeping it reachable. */
  final Object noteSource = new Object();

  private volatile Executor releases = Runnable::run;

  /** This object's monitor guards it. */
  private @Nullable CommandQueue deviceQueue;

  /** It guards the next two fields. */
  private final Object use = new Object();

  /** The calls that need the context now. One of them may wait for another on a second thread. */
  private int users;

  private boolean closed;

  /** A driver object that is released once. */
  public abstract static class Handle implements AutoCloseable {
    final Context context;

    /** It guards {@link #released}. */
    private final Object life = new Object();

    private boolean released;

    Handle(Context context) {
      this.context = context;
      context.handles.add(this);
    }

    abstract int release();

    /** Waits for what still uses the object. */
    void beforeRelease() {}

    /** Makes calls on the object that no command holds it for. A release waits for them. */
    final <T> T unlessReleased(String name, Supplier<T> calls) {
      return context.whileOpen(
          () -> {
            synchronized (life) {
              if (released) {
                throw new UsageException(name + " is closed");
              }
              return calls.get();
            }
          });
    }

    /** Leaves the release to another handle. */
    final void disown() {
      context.handles.remove(this);
    }

    @Override
    public final void close() {
      if (context.handles.remove(this)) {

        context.releases.execute(
            () -> {
              synchronized (life) {
                released = true;
              }
              beforeRelease();
              int code = Calls.attempt("clRelease", this::release);
              if (code != 0) {
                LOG.debug("a release failed with {}", code);
              }
            });
      }
    }
  }

  /** Works in the application's context, which it never releases. */
  public Context(cl_context existing, cl_device_id wanted, boolean profiling) {
    long[] devices =
        Calls.sizes(
            "clGetContextInfo",
            (size, value, out) ->
                CL.clGetContextInfo(existing, CL.CL_CONTEXT_DEVICES, size, value, out));
    if (LongStream.of(devices).noneMatch(member -> member == wanted.getNativePointer())) {
      throw new UsageException(wanted + " is no device of " + existing);
    }
    id = existing;
    device = Devices.of(wanted);
    this.profiling = profiling;
    adopted = true;
  }

  public Context(Device device, boolean profiling) {
    adopted = false;
    this.device = device;
    this.profiling = profiling;
    // Oclgrind passes the callback's arguments in the wrong order, which crashes JOCL.
    CreateContextFunction callback =
        device.isOclgrind() ? null : (text, detail, size, source) -> DriverNotes.add(source, text);
    cl_context_properties properties = new cl_context_properties();
    properties.addProperty(CL.CL_CONTEXT_PLATFORM, device.platformId);
    synchronized (Devices.LOCK) {
      id =
          SignalHandlers.keptDuring(
              () ->
                  Calls.create(
                      "clCreateContext",
                      code ->
                          CL.clCreateContext(
                              properties,
                              1,
                              new cl_device_id[] {device.id},
                              callback,
                              callback == null ? null : noteSource,
                              code)));
    }
  }

  /** Lets releases, which may block, be put off while a thread holds a lock. */
  public void releaseThrough(Executor executor) {
    releases = executor;
  }

  public Device device() {
    return device;
  }

  public boolean isProfiling() {
    return profiling;
  }

  public long builds() {
    return builds.get();
  }

  /** Returns the number of driver objects that are alive, events aside. */
  public int handleCount() {
    return handles.size();
  }

  /** Runs work during which the context and its objects are not released. */
  public <T> T whileOpen(Supplier<T> work) {
    synchronized (use) {
      if (closed) {
        throw new UsageException("this Sluice is closed");
      }
      users++;
    }
    try {
      return work.get();
    } finally {
      synchronized (use) {
        if (--users == 0 && closed) {
          use.notifyAll();
        }
      }
    }
  }

  <T> T create(String name, Function<int[], T> call) {
    return whileOpen(() -> Calls.create(name, call));
  }

  @SuppressWarnings("deprecation") // The newer call crashes OpenCL 1.2 drivers.
  public CommandQueue newQueue() {
    cl_command_queue queue =
        create(
            "clCreateCommandQueue",
            code ->
                CL.clCreateCommandQueue(
                    id, device.id, profiling ? CL.CL_QUEUE_PROFILING_ENABLE : 0, code));
    return device.isBoard() ? new BoardQueue(this, queue) : new CommandQueue(this, queue);
  }

  /**
   * Lends an idle queue, and waits for all that the work enqueued on it, also if the work throws.
   */
  public void withQueue(Consumer<CommandQueue> work) {
    whileOpen(
        () -> {
          lendQueue(work);
          return true;
        });
  }

  private void lendQueue(Consumer<CommandQueue> work) {
    CommandQueue spare = spareQueues.poll();
    CommandQueue queue = spare != null ? spare : newQueue();
    try {
      work.accept(queue);
      queue.finish();
    } catch (RuntimeException e) {
      queue.settle();
      throw e;
    } finally {
      spareQueues.push(queue);
    }
  }

  /**
   * Creates the default device queue, without which {@code enqueue_kernel} fails and the host sees
   * no error.
   */
  public synchronized void ensureDeviceQueue(long bytes) {
    if (deviceQueue == null) {
      cl_queue_properties properties = new cl_queue_properties();
      properties.addProperty(
          CL.CL_QUEUE_PROPERTIES,
          CL.CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE
              | CL.CL_QUEUE_ON_DEVICE
              | CL.CL_QUEUE_ON_DEVICE_DEFAULT);
      properties.addProperty(CL.CL_QUEUE_SIZE, Math.min(bytes, device.maxDeviceQueueBytes()));
      deviceQueue =
          new CommandQueue(
              this,
              create(
                  "clCreateCommandQueueWithProperties",
                  code -> CL.clCreateCommandQueueWithProperties(id, device.id, properties, code)));
    }
  }

  public Memories memories() {
    return memories;
  }

  public DeviceSampler sampler(Sampler sampler) {
    return samplers.computeIfAbsent(sampler, key -> DeviceSampler.of(this, key));
  }

  public cl_context id() {
    return id;
  }

  /** Releases everything, once no call needs it. No command may be running. */
  public void close() {
    if (!refuseAndAwaitUsers()) {
      return;
    }
    List<Handle> all = new ArrayList<>(handles);
    Collections.reverse(all);
    all.forEach(Handle::close);
    if (!adopted) {
      releaseOnce();
    }
  }

  /** Returns false if another call has done so. */
  private boolean refuseAndAwaitUsers() {
    boolean interrupted = false;
    synchronized (use) {
      if (closed) {
        return false;
      }
      closed = true;
      while (users > 0) {
        try {
          use.wait();
        } catch (InterruptedException e) {
          interrupted = true;
        }
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
    return true;
  }

  /**
   * JOCL's own call frees the callback while the context may live on, and reads freed memory as it
   * does so.
   */
  void releaseOnce() {
    Calls.attempt(
        "clRelease",
        () -> Loader.function("clReleaseContext").invokeInt(new Object[] {Loader.handle(id)}));
  }
}
