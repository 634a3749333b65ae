package dev.sluice.internal.runtime.ring;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.driver.Memory;
import dev.sluice.internal.driver.call.Link;
import dev.sluice.internal.runtime.pipe.PipeState;
import dev.sluice.internal.runtime.pipe.RingLayout;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A channel of the fallback, as the host sees it between rounds. Its slots lie on the chosen
 * device, and also on the CPU beside it once a stage there uses them. A ring that only gets what is
 * read from another can share that one's slots.
 */
public final class Ring {
  public final int number;
  public final String name;
  public final long depth;
  public final long elementBytes;
  public final String io;
  public final Leeway leeway = new Leeway();

  /** The pipe through which the host may be one of its ends. */
  public @Nullable PipeState pipe;

  /** Whether it holds only what it declares. */
  public boolean exact;

  /** The capacity beyond which it grows only to end a deadlock. */
  public long limit = Long.MAX_VALUE;

  /** The capacity that one step of a fused loop needs, whatever the limit. */
  public long least;

  /** Whether its reader can take elements from a {@link Borrowed}. */
  public boolean borrows;

  /** Whether its reader is one work-item, which takes its time. */
  public boolean hasSlowReader;

  /** Whether a stage reads it with a call that does not block. */
  public boolean isPolled;

  /** Where an element has moved last. */
  Processor latestUser;

  private final Processor home;

  /** The slots on each processor, and the position up to which they hold the content. */
  private final Map<Processor, RingLayout> layouts = new HashMap<>();

  private final Map<Processor, Long> present = new HashMap<>();

  private final List<Ring> sharers = new ArrayList<>();
  private @Nullable Ring source;
  private @Nullable Borrowed borrowed;
  private final Queue<Gate> gates = new PriorityQueue<>(Comparator.comparingLong(Gate::written));

  private record Gate(long written, Ring awaited, long read) {}

  /** Other threads read the counts, which may then be a round behind. */
  private volatile long written;

  private volatile long highest;

  private volatile long read;
  private long capacity;
  private boolean pressed;
  private boolean asked;
  private long readAtResize;
  private long promised;

  /** The elements that stay in place after they are read, for a fused loop's delays. */
  private long history;

  public Ring(int number, String name, long depth, long elementBytes, String io, Processor home) {
    this.number = number;
    this.name = name;
    this.depth = depth;
    this.elementBytes = Math.max(1, elementBytes);
    this.io = io;
    this.home = home;
    latestUser = home;
  }

  public long written() {
    return written;
  }

  public long read() {
    return read;
  }

  /** Returns the count of one of its ends. */
  public long moved(boolean writes) {
    return writes ? written : read;
  }

  public long fill() {
    return Math.max(written, promised) - read;
  }

  /**
   * Says that its writer is sure to send so many more. If it shares its slots, they are there
   * already, and can be read.
   */
  public void promise(long elements) {
    promised = source == null ? promised : Math.max(promised, written + elements);
  }

  public long highest() {
    return highest;
  }

  public long capacity() {
    return owner().capacity;
  }

  public long room() {
    while (!gates.isEmpty() && gates.element().awaited.read >= gates.element().read) {
      gates.remove();
    }
    return gates.isEmpty() ? slotsFree() : Math.min(slotsFree(), gates.element().written - written);
  }

  /**
   * Lets no more than so many further elements in until another ring has given so many further ones
   * out.
   */
  public void gate(long elements, Ring awaited, long taken) {
    gates.add(new Gate(written + elements, awaited, awaited.read + taken));
  }

  /** Returns whether a gate limits its room, which more capacity would not help. */
  public boolean isGated() {
    return room() < slotsFree();
  }

  /** Returns the ring for whose reader it waits, if it {@link #isGated}. */
  public Optional<Ring> awaited() {
    return isGated() ? Optional.of(gates.element().awaited) : Optional.empty();
  }

  private long slotsFree() {
    return Math.max(
        0, capacity() - leeway.withheld() - written + (source == null ? oldest() : read));
  }

  /** Returns how many elements one of its ends can move. */
  public long available(boolean writes) {
    return writes ? room() : fill();
  }

  private long oldest() {
    long oldest = read;
    for (Ring sharer : sharers) {
      oldest = Math.min(oldest, sharer.oldest());
    }
    return oldest;
  }

  /** Returns the ring whose slots it uses. */
  public Ring owner() {
    return source == null ? this : source.owner();
  }

  /** Returns it and the rings whose readers keep its slots taken. */
  public List<Ring> withSharers() {
    return Stream.concat(
            Stream.of(this), sharers.stream().flatMap(sharer -> sharer.withSharers().stream()))
        .toList();
  }

  public boolean hostEnd(boolean writes) {
    return pipe != null && (writes ? pipe.hostWrites : pipe.hostReads);
  }

  /** Returns its slots on a processor, after bringing its content there. */
  public RingLayout on(Processor processor) {
    if (source != null) {
      return source.on(processor);
    }
    RingLayout own = layout(processor);
    redeem();
    if (present.getOrDefault(processor, 0L) < written) {
      present.forEach(
          (other, end) -> {
            if (end == written) {
              copy(
                  other,
                  requireNonNull(layouts.get(other)),
                  processor,
                  own,
                  Math.max(present.getOrDefault(processor, 0L), oldest() - history));
            }
          });
    }
    present.put(processor, written);
    return own;
  }

  private RingLayout layout(Processor processor) {
    return layouts.computeIfAbsent(
        processor,
        key -> {
          long slots =
              Long.highestOneBit(
                  Math.max(1, 2 * (Math.max(capacity, written - oldest()) + history) - 1));
          return new RingLayout(processor.arena.reserve(slots * elementBytes), slots, elementBytes);
        });
  }

  /**
   * Notes that the next elements lie in a buffer from a byte on. They follow those of an open
   * borrowed there.
   */
  public void lend(Memory buffer, long offset, long elements) {
    if (borrowed == null) {
      borrowed = new Borrowed(buffer, offset, written);
    }
    advance(true, elements, home);
  }

  /** Returns whether all readers of its slots have read all. */
  public boolean isDrained() {
    return oldest() >= written;
  }

  /** Returns whether a buffer holds elements of it that have not been read. */
  public boolean isLent() {
    return borrowed != null && !isDrained();
  }

  /**
   * Returns the borrowed range that holds all that its reader has not read, if a processor can use
   * one.
   */
  public Optional<Borrowed> borrowedOn(Processor processor) {
    return Optional.ofNullable(owner().borrowed)
        .filter(open -> processor.equals(home) && read >= open.from());
  }

  /** Ends a borrowed range, and copies what is still needed of it into the slots. */
  public void redeem() {
    Borrowed open = borrowed;
    if (open == null) {
      return;
    }
    borrowed = null;
    for (long at = Math.max(open.from(), oldest()); at < written; at += layout(home).run(at)) {
      RingLayout slots = layout(home);
      home.queue()
          .copy(
              open.buffer(),
              open.offset() + (at - open.from()) * elementBytes,
              home.memory(),
              slots.address(at),
              Math.min(written - at, slots.run(at)) * elementBytes,
              Link.NONE);
    }
    if (layouts.containsKey(home)) {
      present.put(home, written);
    }
  }

  private void copy(
      Processor fromProcessor, RingLayout from, Processor toProcessor, RingLayout to, long first) {
    for (long at = Math.max(Math.max(0, first), written - Math.min(from.slots(), to.slots()));
        at < written; ) {
      long run = Math.min(written - at, Math.min(from.run(at), to.run(at)));
      if (fromProcessor.equals(toProcessor)) {
        toProcessor
            .queue()
            .copy(
                toProcessor.memory(),
                from.address(at),
                toProcessor.memory(),
                to.address(at),
                run * elementBytes,
                Link.NONE);
      } else {
        fromProcessor.copy(
            fromProcessor.memory(),
            from.address(at),
            toProcessor,
            toProcessor.memory(),
            to.address(at),
            run * elementBytes);
      }
      at += run;
    }
  }

  /** Notes elements that have been moved on a processor. */
  @SuppressWarnings("NonAtomicVolatileUpdate") // One thread writes.
  public void advance(boolean writes, long elements, Processor processor) {
    if (writes && elements > 0) {
      written += elements;
      present.computeIfPresent(processor, (key, end) -> written);
    } else if (!writes) {
      read += elements;
    }
    latestUser = elements > 0 ? processor : latestUser;
    highest = Math.max(highest, fill());
    pressed |= writes && slotsFree() < capacity() / 4;
  }

  /**
   * Returns whether it has been nearly full, and has been read to a good part, since its capacity
   * last changed.
   */
  public boolean isTight() {
    return asked || (pressed && read - readAtResize >= capacity() / 2);
  }

  /** Makes it tight. */
  public void askForRoom() {
    asked = true;
  }

  /** Notes a fill that it had within a round. */
  public void noteFill(long fill) {
    highest = Math.max(highest, fill);
  }

  public void empty() {
    gates.clear();
    written = Math.max(written, promised);
    read = written;
    unshare();
    if (borrowed != null) {
      redeem();
      home.queue().settle();
    }
  }

  /** Returns whether the elements from a position on are its own alone, and none has been read. */
  public boolean canRetract(long position) {
    return read <= position && source == null && sharers.isEmpty() && gates.isEmpty();
  }

  /** Takes back the elements from a position on. */
  public void retract(long position) {
    if (borrowed != null) {
      redeem();
      home.queue().settle();
    }
    written = position;
    present.replaceAll((processor, end) -> Math.min(end, position));
  }

  /** Empties it, and takes back its counts to what they were. */
  public void rewind(long position, long highestFill) {
    written = position;
    read = position;
    readAtResize = position;
    promised = 0;
    highest = highestFill;
    present.replaceAll((processor, end) -> position);
  }

  /** Keeps at least so many elements after they are read, from the next resize on. */
  public void remember(long elements) {
    history = Math.max(history, elements);
    owner().history = Math.max(owner().history, elements);
  }

  /** Sets the capacity, and moves the content if that needs more slots. */
  public void resize(long wanted) {
    if (source != null) {
      source.resize(Math.max(wanted, capacity()));
      return;
    }
    if (wanted != capacity) {
      withSharers()
          .forEach(
              ring -> {
                ring.pressed = false;
                ring.asked = false;
                ring.readAtResize = ring.read;
              });
    }
    capacity = wanted;
    if (layouts.values().stream().anyMatch(layout -> layout.slots() < capacity + history)) {
      if (isDrained() && history == 0) {
        free();
      } else {
        moveFrom(on(home));
      }
    }
  }

  private void moveFrom(RingLayout old) {
    Map<Processor, RingLayout> before = new HashMap<>(layouts);
    layouts.clear();
    present.clear();
    copy(home, old, home, on(home), oldest() - history);
    before.forEach(
        (processor, layout) -> processor.arena.free(layout.base(), layout.slots() * elementBytes));
  }

  /**
   * Shares the slots of the ring from which its writer takes all its elements, if the two are in
   * step.
   */
  public void share(Ring other) {
    if (source == null
        && fill() == 0
        && written == other.read
        && !other.owner().equals(this)
        && Stream.of(this, other)
            .noneMatch(ring -> ring.exact || ring.pipe != null || !ring.io.isEmpty())) {
      free();
      source = other;
      other.sharers.add(this);
      other.remember(history);
      other.resize(Math.max(capacity, other.capacity()));
    }
  }

  /** Gives it slots of its own again. */
  public void unshare() {
    Ring shared = source;
    if (shared != null && promised <= written) {
      RingLayout old = on(home);
      capacity = Math.max(capacity, written - oldest());
      shared.sharers.remove(this);
      source = null;
      moveFrom(old);
    }
  }

  public void free() {
    borrowed = null;
    layouts.forEach(
        (processor, layout) -> processor.arena.free(layout.base(), layout.slots() * elementBytes));
    layouts.clear();
    present.clear();
  }
}
