package dev.sluice.internal.runtime.pipe;

import static java.util.Objects.requireNonNull;

import dev.sluice.error.UsageException;
import dev.sluice.internal.build.BuiltProgram;
import dev.sluice.internal.compiler.analysis.ChannelGraph;
import dev.sluice.internal.compiler.ast.Attribute;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.language.Feature;
import dev.sluice.internal.driver.DeviceKernel;
import dev.sluice.internal.driver.KernelValue;
import dev.sluice.internal.driver.Memories;
import dev.sluice.internal.driver.Memory;
import dev.sluice.internal.memory.HostWork;
import dev.sluice.internal.memory.Pool;
import dev.sluice.internal.memory.Scratch;
import dev.sluice.internal.order.Access;
import dev.sluice.internal.order.Order;
import dev.sluice.internal.order.Resource;
import dev.sluice.internal.order.Task;
import dev.sluice.internal.runtime.argument.Argument;
import dev.sluice.internal.runtime.launch.Launch;
import dev.sluice.type.ElementType;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A pipe. It takes its form when a kernel first uses it; until then the host keeps its packets.
 * Thread-safe.
 */
public final class PipeState implements Argument.Pipe {

  private enum Form {
    UNUSED,
    RING,
    NATIVE,
    STREAM,
    NATIVE_STREAM
  }

  private final Memories memories;
  private final Pool pool;
  private final Order order;
  private final HostWork hostWork;
  private final NativePipes nativePipes;
  private final Consumer<HostEnd> forget;
  private final Resource resource;
  public final HostEnd host;
  public final PipeAccess access;
  private final ElementType<?> type;
  private final int capacity;
  private volatile Form form = Form.UNUSED;
  private volatile @Nullable StreamRings owner;
  private volatile @Nullable Memory memory;
  private volatile @Nullable PacketRing packetRing;
  private volatile int ring;

  /** Whether it is a host pipe whose pump has not started. This object's monitor guards it. */
  private boolean pumpIsDue;

  /** Whether the host is one end of the stream, and which. */
  public volatile boolean hostWrites;

  public volatile boolean hostReads;

  /** Whether it is a closed output that discards no more. Only its scheduler uses it. */
  public boolean hasGivenUp;

  /** Gives the latest launch at the device's end of a native stream. */
  volatile Supplier<@Nullable Task> deviceEnd = () -> null;

  PipeState(
      ElementType<?> type,
      int capacity,
      Memories memories,
      Pool pool,
      Order order,
      HostWork hostWork,
      NativePipes nativePipes,
      PiecePool pieces,
      Consumer<HostEnd> forget) {
    this.memories = memories;
    this.pool = pool;
    this.order = order;
    this.hostWork = hostWork;
    this.nativePipes = nativePipes;
    this.forget = forget;
    this.type = type;
    this.capacity = capacity;
    resource = new Resource(toString());
    host = new HostEnd(type.bytes(), capacity, pieces, order.threads().spins, this::wakeScheduler);
    access = new PipeAccess(this, host, order, hostWork);
  }

  private void wakeScheduler() {
    StreamRings rings = owner;
    if (rings != null) {
      rings.wake();
    }
  }

  /** Returns the pipes among a launch's arguments. */
  public static List<PipeState> in(Launch launch) {
    return launch.arguments().stream()
        .filter(PipeState.class::isInstance)
        .map(PipeState.class::cast)
        .toList();
  }

  /**
   * Gives a launch's pipes the form that it needs. {@code rings} is its program's fallback, if it
   * has one.
   */
  public static void bindAll(Launch launch, @Nullable StreamRings rings) {
    for (int i = 0; launch.hasPipes() && i < launch.arguments().size(); i++) {
      if (launch.arguments().get(i) instanceof PipeState pipe) {
        if (!launch.kernel().streamsPipes
            && launch.pipes(true).contains(pipe)
            && launch.pipes(false).contains(pipe)) {
          throw launch.kernel().mistake("a kernel cannot both read and write one pipe");
        }
        pipe.bind(launch, i, rings);
      }
    }
  }

  @Override
  public Resource resource() {
    return resource;
  }

  @Override
  public boolean belongsTo(Order wanted) {
    return order == wanted;
  }

  @Override
  public ElementType<?> type() {
    return type;
  }

  public int capacity() {
    return capacity;
  }

  public int ring() {
    return ring;
  }

  @Override
  public KernelValue value() {
    return form == Form.STREAM ? KernelValue.ofInt(ring) : requireNonNull(memory);
  }

  /** Gives the pipe the form that a launch needs, or refuses if it has another. */
  private synchronized void bind(Launch launch, int index, @Nullable StreamRings rings) {
    Variable parameter = launch.parameter(index).variable();
    Form wanted =
        launch.kernel().streamsPipes
            ? (launch.kernel().isStage() ? Form.STREAM : Form.NATIVE_STREAM)
            : launch.program().built().replaces(Feature.PIPES) ? Form.RING : Form.NATIVE;
    if (form != Form.UNUSED && (form != wanted || (form == Form.STREAM && owner != rings))) {
      throw launch
          .kernel()
          .mistake(
              "the pipe for '"
                  + parameter.name()
                  + "' was first used by a program that runs pipes in another form; build both with"
                  + " Fallback.ALWAYS, or give each its own pipe");
    }
    boolean hostAccessible =
        Attribute.find(parameter.attributes(), "intel_host_accessible").isPresent();
    hostReads |= hostAccessible && parameter.type().has("write_only");
    hostWrites |= hostAccessible && !parameter.type().has("write_only");
    if (form != Form.UNUSED) {
      return;
    }
    boolean undescribed = wanted == Form.NATIVE_STREAM && parameter.type().equals(Type.UNKNOWN);
    if (undescribed) {
      hostWrites = hostWrites || isReadBy(launch.kernel().compiled(), index);
      hostReads = !hostWrites;
    }
    switch (wanted) {
      case STREAM -> {
        owner = rings;
        ring = requireNonNull(rings).attach(this, parameter);
      }
      case RING -> {
        PacketRing made = new PacketRing(pool, capacity, type.bytes());
        packetRing = made;
        memory = made.memory;
      }
      default ->
          memory =
              memories.pipe(
                  type.bytes(),
                  capacity,
                  hostAccessible || undescribed
                      ? (hostReads ? Memories.HostAccess.READS : Memories.HostAccess.WRITES)
                      : Memories.HostAccess.NONE);
    }
    host.change(() -> form = wanted);
    if (wanted == Form.RING || wanted == Form.NATIVE) {
      ByteBuffer early = host.take(capacity).joined();
      hostWork.submit(
          "the start of a pipe",
          accesses(Access.Mode.OVERWRITE),
          (scratch, task) -> {
            if (wanted == Form.RING || early.hasRemaining()) {
              onDevice().replace(scratch, early);
            }
          });
    } else if (undescribed || (hostAccessible && wanted == Form.NATIVE_STREAM)) {
      pumpIsDue = true;
      // A pipe that no source describes may lead to another kernel, whose packets a pump would
      // take.
      if (!undescribed || hostWrites) {
        startPump();
      }
    }
  }

  /**
   * Finds out whether a kernel without source reads a pipe. A board refuses a host pipe of the
   * wrong direction.
   */
  private boolean isReadBy(DeviceKernel kernel, int index) {
    return kernel
        .writesPipe(index)
        .map(writes -> !writes)
        .orElseGet(
            () -> {
              try (Memory trial = memories.pipe(type.bytes(), 1, Memories.HostAccess.READS)) {
                return !kernel.accepts(index, trial);
              }
            });
  }

  synchronized void startPump() {
    if (pumpIsDue) {
      pumpIsDue = false;
      NativePump.start(
          this,
          NativePump.throughHostPipe(requireNonNull(memory), type.bytes(), hostWrites),
          order);
    }
  }

  synchronized void bindIo(StreamRings rings, ChannelGraph.Ring channel, boolean inward) {
    owner = rings;
    ring = channel.number();
    hostWrites = inward;
    hostReads = !inward;
    form = Form.STREAM;
    rings.attach(this, channel);
  }

  synchronized void bindNativeIo(
      BuiltProgram built,
      ChannelGraph.Ring channel,
      boolean inward,
      Supplier<@Nullable Task> latest) {
    deviceEnd = latest;
    hostWrites = inward;
    hostReads = !inward;
    form = Form.NATIVE_STREAM;
    NativePump.start(this, NativePump.throughKernel(built, hostWork, channel, inward), order);
  }

  /**
   * Returns whether the kernel at the other end of a native stream has been launched and has ended.
   */
  boolean nativeEndHasEnded() {
    Task task = deviceEnd.get();
    return task != null && task.hasEnded();
  }

  boolean isLive() {
    return isStream() && (hostReads ? !host.isDrained() : hostWrites && !host.hasEnded());
  }

  List<Access> accesses(Access.Mode mode) {
    return List.of(Access.whole(resource, mode));
  }

  boolean isUnused() {
    return form == Form.UNUSED;
  }

  boolean isStream() {
    return form == Form.STREAM || form == Form.NATIVE_STREAM;
  }

  boolean isClosed() {
    return order.isClosed() || resource.isClosed();
  }

  void requireOpen() {
    order.requireOpen();
    resource.requireOpen();
  }

  boolean isOnDevice() {
    requireOpen();
    return form == Form.RING || form == Form.NATIVE;
  }

  /** Makes the host the writer, or throws. It needs this object's monitor. */
  void becomeInput() {
    if (hostReads) {
      throw new UsageException(
          "a kernel writes this pipe, so the host can only read it"
              + (pumpIsDue
                  ? "; if the binary does not tell and the kernel reads it, write to the pipe"
                      + " before the launch, even an empty array"
                  : ""));
    }
    hostWrites = true;
  }

  /** Makes the host the reader of a stream, or throws. */
  void becomeOutput() {
    if (hostWrites) {
      throw new UsageException("a kernel reads this pipe, so the host can only write it");
    }
    hostReads = true;
    startPump();
  }

  /** Copies the packets of an OpenCL 2.0 pipe, and returns what puts them back. */
  public Runnable saved() {
    ByteBuffer packets = access.read(capacity, order.deadline()).joined();
    Runnable restore =
        () -> {
          if (isOnDevice()) {
            hostWork.submit(
                "the refilling of a pipe",
                accesses(Access.Mode.OVERWRITE),
                (scratch, task) -> onDevice().replace(scratch, packets.duplicate()));
          } else if (host.count() == 0) {
            host.put(Packets.of(packets));
          }
        };
    restore.run();
    return restore;
  }

  public void end() {
    hostWrites |= !hostReads;
    host.end();
  }

  /** Returns the head and the tail of a fallback pipe. */
  public ByteBuffer ends(Scratch scratch) {
    return form == Form.RING ? requireNonNull(packetRing).ends(scratch.queue()) : Scratch.bytes(8);
  }

  DevicePackets onDevice() {
    return form == Form.NATIVE
        ? nativePipes.packetsOf(requireNonNull(memory), type.bytes())
        : requireNonNull(packetRing);
  }

  /** Ends a stream, and frees the pipe when the commands that use it have ended. */
  public void close() {
    end();
    if (form != Form.STREAM || !hostWrites) {
      host.abort(new UsageException(this + " is closed"));
    }
    if (form != Form.NATIVE_STREAM) {
      forget.accept(host);
    }
    order.close(
        resource,
        () -> {
          Memory freed = memory;
          if (form == Form.STREAM) {
            requireNonNull(owner).detach(this);
          } else if (freed != null && form == Form.RING) {
            pool.give(freed);
          } else if (freed != null && form == Form.NATIVE) {
            freed.close();
          }
        });
    // A subscription without demand has not yet met the failure.
    host.change(() -> {});
    wakeScheduler();
  }

  @Override
  public String toString() {
    return "a pipe of " + capacity + " " + type;
  }
}
