package dev.sluice.internal.runtime.run;

import static java.util.Objects.requireNonNull;

import dev.sluice.error.KernelException;
import dev.sluice.internal.compiler.bounds.BoundsChecks;
import dev.sluice.internal.compiler.bounds.CheckTable;
import dev.sluice.internal.compiler.bounds.Shadows;
import dev.sluice.internal.compiler.rewrite.ShippedStruct;
import dev.sluice.internal.driver.CommandQueue;
import dev.sluice.internal.driver.KernelValue;
import dev.sluice.internal.driver.Memory;
import dev.sluice.internal.driver.Range;
import dev.sluice.internal.driver.call.Link;
import dev.sluice.internal.memory.Allocation;
import dev.sluice.internal.memory.HostWork;
import dev.sluice.internal.memory.Region;
import dev.sluice.internal.memory.Scratch;
import dev.sluice.internal.order.Access;
import dev.sluice.internal.order.Blanks;
import dev.sluice.internal.order.Task;
import dev.sluice.internal.order.Work;
import dev.sluice.internal.runtime.argument.Argument;
import dev.sluice.internal.runtime.launch.BadAccesses;
import dev.sluice.internal.runtime.launch.Launch;
import dev.sluice.internal.runtime.launch.Report;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Runs one launch with a shadow of its local and global memory, as debug.cl describes. */
public final class DebugRun {
  private static final ShippedStruct HEAD = Shadows.head();
  private static final ShippedStruct RECORD = BoundsChecks.record();
  private static final int STAMP_BYTES = 4 * Long.BYTES;

  /** A stamp can tell no more work-items apart. */
  private static final long MOST_ITEMS = 1 << 26;

  /** The part of a buffer that the arguments cover, with its first cell and its unwritten bytes. */
  private record Span(Region region, long first, BitSet unwritten) {}

  private final Launch launch;
  private final CheckTable table;
  private final Shadows.Plan plan;
  private final Blanks blanks;
  private final Range range;
  private final ByteBuffer head;
  private final List<Span> spans = new ArrayList<>();
  private final int shift;
  private long cells;

  private DebugRun(Launch launch) {
    this.launch = launch;
    table = requireNonNull(launch.program().badAccesses).table;
    plan = requireNonNull(table.shadows.get(launch.name()));
    blanks = launch.kernel().order.blanks();
    range = launch.range();
    head = Scratch.bytes(HEAD.bytes() + (long) Long.BYTES * table.size());
    shift =
        Long.numberOfTrailingZeros(
            buffers()
                .mapToLong(i -> regionOf(i).offset())
                .reduce(table.granule(), (a, b) -> a | b));
  }

  public static Task task(Launch launch, HostWork hostWork) {
    Work.OnHost work =
        task ->
            hostWork.run(
                scratch ->
                    BadAccesses.around(
                        List.of(launch),
                        scratch.queue(),
                        own -> new DebugRun(own.get(0)).run(scratch)));
    return new Task(launch.kernel().taskName, launch.accesses(), work).tellingItsWrites();
  }

  /** Returns the positions of the arguments that are buffers in global memory. */
  private IntStream buffers() {
    return launch.kernel().pointers.stream()
        .mapToInt(i -> i)
        .filter(i -> launch.arguments().get(i) instanceof Argument.Buffer);
  }

  private Region regionOf(int argument) {
    return ((Argument.Buffer) launch.arguments().get(argument)).region();
  }

  private long cellsOf(long bytes) {
    return (bytes + (1L << shift) - 1) >> shift;
  }

  private void place(int name, long cell, boolean isLocal) {
    head.putLong(HEAD.bytes() + Long.BYTES * name, cell << 2 | (isLocal ? 3 : 1));
  }

  /**
   * Arguments in one buffer share their cells. One that is only read needs none, unless it is
   * blank.
   */
  private void placeBuffers() {
    Map<Allocation, List<Integer>> sharing =
        buffers().boxed().collect(Collectors.groupingBy(i -> regionOf(i).allocation()));
    sharing.forEach(
        (allocation, arguments) -> {
          long from = arguments.stream().mapToLong(i -> regionOf(i).offset()).min().orElseThrow();
          long to =
              arguments.stream()
                  .mapToLong(i -> regionOf(i).offset() + regionOf(i).bytes())
                  .max()
                  .orElseThrow();
          Region region = new Region(allocation, from, to - from);
          BitSet unwritten =
              plan.findsUnwritten() ? blanks.in(region.access(Access.Mode.READ)) : new BitSet();
          if (!unwritten.isEmpty()
              || arguments.stream().anyMatch(i -> launch.parameter(i).writes())) {
            spans.add(new Span(region, cells, unwritten));
            arguments.forEach(
                i ->
                    place(
                        plan.parameters().get(i),
                        cells + ((regionOf(i).offset() - from) >> shift),
                        false));
            cells += cellsOf(region.bytes());
          }
        });
  }

  /** Returns the cells that each group has, after those of the buffers. */
  private long placeLocals() {
    Map<Integer, Long> locals = new LinkedHashMap<>(plan.locals());
    for (int i = 0; i < launch.arguments().size(); i++) {
      if (launch.arguments().get(i) instanceof Argument.Value value
          && value.value() instanceof KernelValue.Local piece) {
        locals.put(plan.parameters().get(i), piece.bytes());
      }
    }
    long count = 0;
    for (Map.Entry<Integer, Long> local : locals.entrySet()) {
      place(local.getKey(), cells + count, true);
      count += cellsOf(local.getValue());
    }
    return count;
  }

  private void run(Scratch scratch) {
    placeBuffers();
    long firstLocal = cells;
    long ofGroup = placeLocals();
    long groups = IntStream.range(0, 3).mapToLong(range::groupsAlong).reduce(1, (a, b) -> a * b);
    cells += groups * ofGroup;
    long flags = head.capacity() + cells * STAMP_BYTES;
    if (flags + cells > launch.kernel().context.device().maxBufferBytes()
        || groups * range.groupItems() > MOST_ITEMS) {
      throw new KernelException(
          "'"
              + launch.name()
              + "' is too large for debug mode, which takes "
              + MOST_ITEMS
              + " work-items and needs "
              + (flags + cells)
              + " bytes in one buffer; give it a smaller range or slices");
    }
    Map.of(
            "shift",
            (long) shift,
            "cells",
            cells,
            "cells_of_a_group",
            ofGroup,
            "finds_races",
            plan.findsRaces() ? 1L : 0L,
            "names",
            (long) table.size())
        .forEach((field, value) -> head.putLong(HEAD.offset(field), value));
    IntStream.range(0, 3)
        .forEach(d -> head.putLong(HEAD.offset("group") + Long.BYTES * d, range.groupSize(d)));

    CommandQueue queue = scratch.queue();
    Memory shadow = scratch.take(flags + cells);
    queue.zero(shadow, 0, flags + cells, Link.NONE);
    queue.store(shadow, 0, head);
    if (plan.findsUnwritten() && cells > firstLocal) {
      queue.fill(shadow, flags + firstLocal, cells - firstLocal, new byte[] {1}, Link.NONE);
    }
    List<Span> blank = spans.stream().filter(span -> !span.unwritten.isEmpty()).toList();
    blank.forEach(span -> queue.store(shadow, flags + span.first, flagsOf(span)));
    scratch.launch(launch.compiled(), launch.values(shadow), range);
    blank.forEach(
        span ->
            noteWrites(
                span, queue.fetch(shadow, flags + span.first, (int) cellsOf(span.region.bytes()))));
    if (!plan.findsUnwritten()) {
      launch.accesses().stream().filter(access -> access.mode().writes()).forEach(blanks::remove);
    }
    // A race comes first, as it may be why a cell was read before it was written.
    for (int slot = 1; slot <= 2; slot++) {
      ByteBuffer record = queue.fetch(shadow, (long) slot * RECORD.bytes(), RECORD.bytes());
      if (record.getInt(RECORD.offset("site")) != 0) {
        throw new KernelException(new Report(launch.name(), table, RECORD, record).message(range));
      }
    }
  }

  /** A cell is unwritten if all its bytes are. */
  private ByteBuffer flagsOf(Span span) {
    byte[] flags = new byte[(int) cellsOf(span.region.bytes())];
    for (int from = span.unwritten.nextSetBit(0); from >= 0; ) {
      int to = span.unwritten.nextClearBit(from);
      int first = (int) cellsOf(from);
      Arrays.fill(flags, first, Math.max(first, to >> shift), (byte) 1);
      from = span.unwritten.nextSetBit(to);
    }
    return ByteBuffer.wrap(flags);
  }

  private void noteWrites(Span span, ByteBuffer flags) {
    for (int from = 0, to = 0; from < flags.limit(); from = ++to) {
      while (to < flags.limit() && flags.get(to) == 0) {
        to++;
      }
      if (to > from) {
        long start = (long) from << shift;
        blanks.remove(
            span.region
                .part(start, Math.min((long) to << shift, span.region.bytes()) - start)
                .access(Access.Mode.WRITE));
      }
    }
  }
}
