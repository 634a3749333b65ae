package dev.sluice.internal.dataflow;

import static java.util.Objects.requireNonNull;

import dev.sluice.error.UsageException;
import dev.sluice.internal.analysis.ChannelGraph;
import dev.sluice.internal.driver.KernelValue;
import dev.sluice.internal.driver.Memories;
import dev.sluice.internal.driver.Memory;
import dev.sluice.internal.lang.Attribute;
import dev.sluice.internal.lang.Feature;
import dev.sluice.internal.lang.Variable;
import dev.sluice.internal.order.Access;
import dev.sluice.internal.order.Deadline;
import dev.sluice.internal.order.Resource;
import dev.sluice.internal.order.Task;
import dev.sluice.internal.order.Work;
import dev.sluice.type.ElementType;
import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A pipe. It takes its form when a kernel first uses it; until then the host keeps its packets.
 * Thread-safe.
 */
public final class PipeState implements Argument {

  private enum Form {
    UNUSED,
    RING,
    NATIVE,
    STREAM,
    NATIVE_STREAM
  }

  final Engine engine;
  final Resource resource;
  final HostEnd host;
  private final ElementType<?> type;
  private final int capacity;
  private volatile Form form = Form.UNUSED;
  private volatile @Nullable LoadedProgram owner;
  private volatile @Nullable Memory memory;
  private volatile @Nullable PacketRing packetRing;
  private volatile int ring;

  /** Whether the host is one end of the stream, and which. */
  volatile boolean hostWrites;

  volatile boolean hostReads;

  public PipeState(Engine engine, ElementType<?> type, int capacity) {
    engine.order().requireOpen();
    if (capacity < 1 || capacity > 1 << 30) {
      throw new UsageException("a pipe holds from 1 to 2^30 packets, and not " + capacity);
    }
    this.engine = engine;
    this.type = type;
    this.capacity = capacity;
    resource = new Resource(toString());
    host = new HostEnd(type.bytes(), capacity, this::wakeScheduler);
    engine.hostEnds.add(host);
  }

  private void wakeScheduler() {
    LoadedProgram program = owner;
    if (program != null && form == Form.STREAM) {
      program.scheduler().wake();
    }
  }

  public ElementType<?> type() {
    return type;
  }

  public int capacity() {
    return capacity;
  }

  int ring() {
    return ring;
  }

  boolean isIo() {
    return form == Form.NATIVE_STREAM && memory == null;
  }

  KernelValue value() {
    return form == Form.STREAM ? KernelValue.ofInt(ring) : requireNonNull(memory);
  }

  /** Gives the pipe the form that a launch needs, or refuses if it has another. */
  synchronized void bind(Launch launch, Variable parameter) {
    LoadedProgram program = launch.program();
    Form wanted =
        launch.kernel().isStage()
            ? Form.STREAM
            : launch.kernel().usesChannels
                ? Form.NATIVE_STREAM
                : program.built.replaces(Feature.PIPES) ? Form.RING : Form.NATIVE;
    if (form != Form.UNUSED && (form != wanted || (form == Form.STREAM && owner != program))) {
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
    owner = program;
    switch (wanted) {
      case STREAM -> ring = program.scheduler().attach(this, parameter);
      case RING -> {
        PacketRing made = new PacketRing(engine.pool, capacity, type.bytes());
        packetRing = made;
        memory = made.memory;
      }
      default ->
          memory =
              engine
                  .context
                  .memories()
                  .pipe(
                      type.bytes(),
                      capacity,
                      hostAccessible
                          ? (hostReads ? Memories.HostAccess.READS : Memories.HostAccess.WRITES)
                          : Memories.HostAccess.NONE);
    }
    form = wanted;
    if (wanted == Form.RING || wanted == Form.NATIVE) {
      ByteBuffer early = host.take(capacity);
      engine
          .order()
          .submit(
              new Task(
                  "the start of a pipe",
                  accesses(Access.Mode.OVERWRITE),
                  (Work.OnHost)
                      task ->
                          engine.withScratch(
                              scratch -> {
                                if (wanted == Form.RING) {
                                  requireNonNull(packetRing).clear(scratch.queue());
                                }
                                if (early.hasRemaining()) {
                                  push(scratch, early);
                                }
                              })));
    } else if (wanted == Form.NATIVE_STREAM && hostAccessible) {
      NativePump.start(
          this, NativePump.throughHostPipe(requireNonNull(memory), type.bytes(), hostWrites));
    }
  }

  synchronized void bindIo(LoadedProgram program, ChannelGraph.Ring channel, boolean inward) {
    owner = program;
    ring = channel.number();
    hostWrites = inward;
    hostReads = !inward;
    form = program.built.replaces(Feature.CHANNELS) ? Form.STREAM : Form.NATIVE_STREAM;
    if (form == Form.STREAM) {
      program.scheduler().attach(this, channel);
    } else {
      NativePump.start(this, NativePump.throughKernel(program, channel, inward));
    }
  }

  /**
   * Returns whether the kernel at the other end of a native stream has been launched and has ended.
   */
  boolean nativeEndHasEnded() {
    return requireNonNull(owner).topology.hasEnded(this);
  }

  private List<Access> accesses(Access.Mode mode) {
    return List.of(Access.whole(resource, mode));
  }

  private boolean isOnDevice() {
    engine.order().requireOpen();
    resource.requireOpen();
    return form == Form.RING || form == Form.NATIVE;
  }

  public void write(ByteBuffer packets, Deadline deadline) {
    int count = packets.remaining() / type.bytes();
    synchronized (this) {
      if (!isOnDevice()) {
        if (hostReads) {
          throw new UsageException("a kernel writes this pipe, so the host can only read it");
        }
        hostWrites = true;
        if (form == Form.UNUSED) {
          requireRoom(count, host.room());
          host.write(packets, deadline);
          return;
        }
      }
    }
    if (isOnDevice()) {
      requireRoom(
          count,
          engine.ask(
              "a write to a pipe",
              accesses(Access.Mode.READ_WRITE),
              deadline,
              scratch -> {
                long room = capacity - count(scratch);
                if (count <= room) {
                  push(scratch, packets);
                }
                return room;
              }));
    } else {
      host.write(packets, deadline);
    }
  }

  private void requireRoom(long count, long room) {
    if (count > room) {
      throw new UsageException(
          "cannot write "
              + count
              + " packets: "
              + this
              + " has room for "
              + room
              + ", and no running kernel reads it; none was written");
    }
  }

  public ByteBuffer read(int most, Deadline deadline) {
    synchronized (this) {
      if (!isOnDevice() && form == Form.UNUSED) {
        return host.take(most);
      }
    }
    if (isOnDevice()) {
      return engine.ask(
          "a read of a pipe",
          accesses(Access.Mode.READ_WRITE),
          deadline,
          scratch -> pop(scratch, (int) Math.min(most, count(scratch))));
    }
    if (hostWrites) {
      throw new UsageException("a kernel reads this pipe, so the host can only write it");
    }
    hostReads = true;
    return host.read(most, deadline);
  }

  public long count() {
    return isOnDevice()
        ? engine.ask(
            "the count of a pipe",
            accesses(Access.Mode.READ),
            engine.order().deadline(),
            this::count)
        : host.count();
  }

  public void end() {
    hostWrites |= !hostReads;
    host.end();
  }

  /** Returns the head and the tail of a fallback pipe. */
  ByteBuffer ends(Scratch scratch) {
    return form == Form.RING ? requireNonNull(packetRing).ends(scratch.queue()) : Scratch.bytes(8);
  }

  private long count(Scratch scratch) {
    return form == Form.NATIVE
        ? engine.nativePipes.count(scratch, requireNonNull(memory), type.bytes())
        : requireNonNull(packetRing).count(scratch.queue());
  }

  private void push(Scratch scratch, ByteBuffer packets) {
    move(scratch, packets, true);
  }

  private ByteBuffer pop(Scratch scratch, int count) {
    return move(scratch, Scratch.bytes((long) count * type.bytes()), false);
  }

  private ByteBuffer move(Scratch scratch, ByteBuffer packets, boolean inward) {
    return form == Form.NATIVE
        ? engine.nativePipes.move(scratch, requireNonNull(memory), type.bytes(), packets, inward)
        : requireNonNull(packetRing).move(scratch.queue(), packets, inward);
  }

  /** Ends a stream, and frees the pipe when the commands that use it have ended. */
  public void close() {
    end();
    if (form != Form.STREAM || !hostWrites) {
      host.abort(new UsageException(this + " is closed"));
    }
    if (form != Form.NATIVE_STREAM) {
      engine.hostEnds.remove(host);
    }
    engine
        .order()
        .close(
            resource,
            () -> {
              Memory freed = memory;
              if (form == Form.STREAM) {
                requireNonNull(owner).scheduler().detach(this);
              } else if (freed != null && form == Form.RING) {
                engine.pool.give(freed);
              } else if (freed != null && form == Form.NATIVE) {
                freed.close();
              }
            });
  }

  @Override
  public String toString() {
    return "a pipe of " + capacity + " " + type;
  }
}
