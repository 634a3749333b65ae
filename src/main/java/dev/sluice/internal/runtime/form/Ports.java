package dev.sluice.internal.runtime.form;

import dev.sluice.internal.compiler.coroutine.Suspension;
import dev.sluice.internal.compiler.facts.Ranges;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Port;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.transform.chunk.Job;
import dev.sluice.internal.compiler.transform.chunk.StageLayout;
import dev.sluice.internal.driver.KernelValue;
import dev.sluice.internal.runtime.pipe.RingLayout;
import dev.sluice.internal.runtime.ring.Borrowed;
import dev.sluice.internal.runtime.ring.Processor;
import dev.sluice.internal.runtime.ring.Ring;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/**
 * The rings at a stage's ports, for one launch. The port of an index outside its array has none,
 * and moves nothing.
 */
public final class Ports {
  private static final long MOST_AT_ONCE = 1 << 30;

  /**
   * The place in a borrowed range is split so that the kernel's part is small, and keeps its
   * alignment.
   */
  private static final long BORROWED_STEP = 4096;

  /** A work-item that reads so many elements in one turn is worth a core beside its writer. */
  private static final long LONG_TURN = 1024;

  public final List<Ring> all = new ArrayList<>();
  private final StageLayout layout;
  private final @Nullable Ring[] rings;
  private final int[] arrays;

  /**
   * Finds the rings.
   *
   * @param arrayOf gives the number of the first ring of a port's array
   */
  public Ports(
      StageLayout layout, Function<Port, Optional<Ring>> ringOf, ToIntFunction<Port> arrayOf) {
    this.layout = layout;
    rings = new Ring[layout.ports.size()];
    arrays = new int[rings.length];
    for (int port = 0; port < rings.length; port++) {
      Optional<Ring> ring = ringOf.apply(layout.ports.get(port));
      rings[port] = ring.orElse(null);
      ring.ifPresent(all::add);
      if (layout.borrowers.contains(port)) {
        ring.ifPresent(own -> own.borrows = true);
      }
      arrays[port] = ring.isPresent() ? 0 : arrayOf.applyAsInt(layout.ports.get(port));
    }
  }

  private boolean writes(int port) {
    return layout.ports.get(port).writes();
  }

  private Optional<Ring> ring(Effect.Transfer transfer) {
    return Optional.ofNullable(rings[layout.ports.indexOf(transfer.port())]);
  }

  public long available(int port) {
    Ring ring = rings[port];
    return ring == null ? 0 : Math.min(MOST_AT_ONCE, ring.available(writes(port)));
  }

  /** A batch fills half of a ring while a slow reader empties the other half. */
  private long limit(int port, Processor processor, boolean inBatch) {
    Ring ring = rings[port];
    return inBatch
            && ring != null
            && writes(port)
            && ring.hasSlowReader
            && !processor.model().runsInLockStep()
        ? Math.min(available(port), Math.max(LONG_TURN, ring.capacity() / 2))
        : available(port);
  }

  public boolean anyExact() {
    for (Ring ring : all) {
      if (ring.exact) {
        return true;
      }
    }
    return false;
  }

  /** Returns whether one of some ports can move only a small part of what its ring holds. */
  public boolean anyLow(List<Integer> some) {
    for (int port : some) {
      Ring ring = rings[port];
      if (ring != null && !ring.owner().isLent() && available(port) < ring.capacity() / 4) {
        return true;
      }
    }
    return false;
  }

  /** Asks for a larger ring if a port, which may be -1, lacks room that it can be given. */
  public boolean wantMoreRoom(int port, Processor home) {
    Ring ring = port >= 0 && writes(port) ? rings[port] : null;
    if (ring == null
        || ring.pipe != null
        || ring.isGated()
        || home.budget.widest(ring, 1, home) <= ring.capacity()) {
      return false;
    }
    ring.askForRoom();
    return true;
  }

  public Wait waitAt(int port, Position at) {
    Ring ring = rings[port];
    String kernel = layout.form.kernel().name();
    return ring == null
        ? new Wait(Suspension.BAD_INDEX, arrays[port], at, kernel)
        : new Wait(writes(port) ? Suspension.FULL : Suspension.EMPTY, ring.number, at, kernel);
  }

  /** A unit that passes on all that it reads need not copy it. */
  public void share(Ranges known) {
    layout.forwarded.forEach(
        (write, read) -> {
          List<Value> needed = read.guard().conjuncts();
          List<Value> given = write.guard().conjuncts();
          if (given.containsAll(needed)
              && given.stream().allMatch(part -> needed.contains(part) || known.of(part).is(1))) {
            ring(write).ifPresent(copy -> ring(read).ifPresent(copy::share));
          }
        });
  }

  /**
   * Lets the readers of shared rings start now on what so many ticks of an endless loop are sure to
   * pass on.
   */
  public void promise(Effect.Loop loop, long ticks) {
    layout.forwarded.forEach(
        (write, read) -> {
          if (loop.again().is(1)
              && read.guard().is(1)
              && loop.body().contains(read)
              && loop.all(Effect.Loop.class).isEmpty()) {
            ring(write).ifPresent(ring -> ring.promise(ticks));
          }
        });
  }

  /**
   * Does so for all the ticks that have their input, if a stage is one endless loop that reads each
   * of its inputs once.
   */
  public void promiseAll() {
    if (!layout.forwarded.isEmpty()
        && layout.form.effects().get(layout.form.effects().size() - 1) instanceof Effect.Loop loop
        && layout.form.all(Effect.Loop.class).size() == 1
        && layout.form.all(Effect.Transfer.class).equals(loop.all(Effect.Transfer.class))) {
      List<Integer> reads =
          loop.all(Effect.Transfer.class).stream()
              .filter(read -> !read.port().writes())
              .map(read -> read.guard().is(1) ? layout.ports.indexOf(read.port()) : -1)
              .toList();
      if (!reads.contains(-1) && Set.copyOf(reads).size() == reads.size()) {
        promise(loop, reads.stream().mapToLong(this::available).min().orElse(0));
      }
    }
  }

  /**
   * Brings the rings to a processor, and says in a job where they are. Returns the buffers that
   * lend their elements, by port.
   */
  public Map<Integer, KernelValue> describe(Mailbox mailbox, Processor processor, boolean inBatch) {
    Map<Integer, KernelValue> lent = new HashMap<>();
    for (int port = 0; port < rings.length; port++) {
      Ring ring = rings[port];
      boolean borrows = layout.borrowers.contains(port);
      Borrowed borrowed = ring != null && borrows ? ring.borrowedOn(processor).orElse(null) : null;
      boolean forwards = ring != null && writes(port) && !ring.owner().equals(ring);
      mailbox.put(Job.End.LIMIT.of(port), limit(port, processor, inBatch));
      mailbox.put(Job.End.MOVED.of(port), 0);
      mailbox.put(Job.End.SHARED.of(port), forwards ? 1 : 0);

      if (ring != null && borrowed != null) {
        lent.put(port, borrowed.buffer());
        long first = (ring.read() - borrowed.from()) % BORROWED_STEP;
        place(
            mailbox,
            port,
            borrowed.offset() + (ring.read() - borrowed.from() - first) * ring.elementBytes,
            -1,
            first);
      } else if (ring != null && !forwards) {
        RingLayout slots = ring.on(processor);
        place(
            mailbox,
            port,
            slots.base(),
            slots.slots() - 1,
            ring.moved(writes(port)) & (slots.slots() - 1));
      }
    }
    return lent;
  }

  private static void place(Mailbox mailbox, int port, long base, long mask, long first) {
    mailbox.put(Job.End.BASE.of(port), base);
    mailbox.put(Job.End.MASK.of(port), mask);
    mailbox.put(Job.End.FIRST.of(port), first);
  }

  /** Notes what has moved, in a batch or else in one work-item. */
  public void advance(Mailbox mailbox, Processor processor, boolean inBatch) {
    for (int port = 0; port < rings.length; port++) {
      Ring ring = rings[port];
      if (ring != null) {
        long moved = mailbox.get(Job.End.MOVED.of(port));
        ring.advance(writes(port), moved, processor);
        if (!writes(port) && moved >= LONG_TURN) {
          ring.hasSlowReader = !inBatch;
        }
      }
    }
  }
}
