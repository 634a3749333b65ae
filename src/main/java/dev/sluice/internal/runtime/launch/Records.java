package dev.sluice.internal.runtime.launch;

import dev.sluice.error.KernelException;
import dev.sluice.internal.compiler.bounds.BoundsChecks;
import dev.sluice.internal.compiler.rewrite.ShippedStruct;
import dev.sluice.internal.concurrent.Mutex;
import dev.sluice.internal.driver.CommandQueue;
import dev.sluice.internal.driver.Memory;
import dev.sluice.internal.driver.call.Link;
import dev.sluice.internal.memory.HostWork;
import dev.sluice.internal.memory.Pool;
import dev.sluice.internal.memory.Scratch;
import dev.sluice.internal.order.Task;
import dev.sluice.internal.order.Work;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * The records in which the launches on one device note their bad accesses, as bounds.cl describes.
 * A launch has a slot of its own from its start until its record has been read. Thread-safe.
 */
public final class Records implements Work.Inspector {
  public static final ShippedStruct LAYOUT = BoundsChecks.record();

  /**
   * The slot of launches that can note nothing, and the only one of a kernel with records of its
   * own.
   */
  static final int SPARE = 1;

  /** More than the launches that can be unfinished at once. */
  private static final int SLOTS = 1 << 14;

  private final Pool pool;
  private final HostWork hostWork;

  private final Mutex making = new Mutex();

  /** Is made for the first checked program. */
  private volatile @Nullable Memory memory;

  /** Its monitor guards it. */
  private final BitSet inUse = new BitSet();

  /** The filled records that have been read and cleared. */
  private final AtomicInteger taken = new AtomicInteger();

  /** A launch that only the driver runs. It takes its slot when it is enqueued. */
  private final class Ticket implements Work.OnDevice {
    final Launch launch;
    volatile int slot;

    Ticket(Launch launch) {
      this.launch = launch;
    }

    @Override
    public void enqueue(CommandQueue queue, Link link) {
      slot = takeSlot();
      try {
        launch.recordingIn(memory(), slot).enqueue(queue, link);
      } catch (RuntimeException e) {
        give(slot);
        throw e;
      }
    }
  }

  public Records(Pool pool, HostWork hostWork) {
    this.pool = pool;
    this.hostWork = hostWork;
  }

  Memory memory() {
    Memory known = memory;
    return known != null ? known : making.holding(this::made);
  }

  private Memory made() {
    Memory known = memory;
    if (known == null) {
      known = empty(SLOTS);
      memory = known;
    }
    return known;
  }

  /** Returns memory of the pool with so many empty records, from the slot 1 on. */
  Memory empty(int slots) {
    long bytes = (1L + slots) * LAYOUT.bytes();
    Memory made = pool.take(bytes);
    hostWork.run(
        scratch -> {
          scratch.queue().store(made, 0, Scratch.bytes(bytes));
          scratch.queue().finish();
        });
    return made;
  }

  /** Returns how many slots of some records have been filled so far. */
  public static int filled(Memory records, CommandQueue queue) {
    return queue.fetch(records, 0, LAYOUT.bytes()).getInt(LAYOUT.offset("site"));
  }

  int takeSlot() {
    synchronized (inUse) {
      int free = Math.min(inUse.nextClearBit(SPARE + 1), SLOTS);
      inUse.set(free);
      return free;
    }
  }

  private void give(int slot) {
    synchronized (inUse) {
      inUse.clear(slot);
    }
  }

  /** Reads and clears the record of a launch that has ended, and frees its slot. */
  Optional<String> take(Launch launch, int slot, CommandQueue queue) {
    Optional<String> found = launch.checks().take(launch.name(), memory(), slot, queue);
    found.ifPresent(message -> taken.incrementAndGet());
    give(slot);
    return found;
  }

  /**
   * Returns the task of a launch that only the driver runs. Its record is read when its end is
   * noticed, so nothing waits for that.
   */
  Task task(Launch launch) {
    Ticket ticket = new Ticket(launch);
    return new Task(launch.kernel().taskName, launch.accesses(), ticket).inspectedBy(this, ticket);
  }

  @Override
  public Map<Object, RuntimeException> failures(List<Object> tickets) {
    Map<Object, RuntimeException> found = new HashMap<>();
    hostWork.run(
        scratch -> {
          int before = taken.get();
          boolean isAnyFilled = filled(memory(), scratch.queue()) != before;
          for (Object given : tickets) {
            Ticket ticket = (Ticket) given;
            if (isAnyFilled) {
              take(ticket.launch, ticket.slot, scratch.queue())
                  .ifPresent(message -> found.put(ticket, new KernelException(message)));
            } else {
              give(ticket.slot);
            }
          }
        });
    return found;
  }
}
