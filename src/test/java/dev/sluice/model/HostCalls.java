package dev.sluice.model;

import static dev.sluice.type.ElementType.INT;

import dev.sluice.Command;
import dev.sluice.error.UsageException;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** The host's reads, writes and mappings, and the ends of buffers. */
final class HostCalls {
  /** More than 1 MiB, from which on a transfer takes another way. */
  private static final int LARGE = 270_000;

  private final World world;
  private final Cells large;

  HostCalls(World world) {
    this.world = world;
    large = world.cells("large", world.cl.buffer(INT, LARGE));
  }

  List<Operation> operations() {
    return List.of(
        new Operation(
            "write",
            220,
            () ->
                write(
                    world.oneIn(8)
                        ? world.counter
                        : world.oneIn(2) ? world.any(world.buffers) : world.slice())),
        new Operation("read", 80, () -> read(world.slice())),
        new Operation("readAsync", 60, () -> readAsync(world.slice())),
        new Operation("map", 15, this::map),
        new Operation("large", 2, this::large),
        new Operation("close", 8, this::close),
        new Operation("settle", 10, world::settle));
  }

  private void write(Cells cells) {
    world.note("write " + cells);
    int[] values = world.values(cells.size);
    cells.real.write(values);
    cells.overwrite(values);
    // The write must have taken its copy.
    Arrays.fill(values, -1);
  }

  private void read(Cells cells) {
    world.note("read " + cells);
    cells.reading().judge(cells.values(), cells.real::read);
  }

  private void readAsync(Cells cells) {
    world.note("readAsync " + cells);
    Verdict verdict = cells.reading();
    int[] expected = cells.values();
    CompletableFuture<int[]> future = cells.real.readAsync();
    world.later("readAsync " + cells, () -> verdict.judge(expected, () -> Session.join(future)));
  }

  private void map() {
    Cells cells = world.slice();
    int added = world.random.nextInt();
    world.note("map " + cells);
    Verdict verdict = cells.reading();
    verdict.judge(
        cells.values(),
        () -> {
          int[] seen = new int[cells.size];
          cells.real.mapForWriting(bytes -> bytes.asIntBuffer().get(seen).put(0, seen[0] + added));
          return seen;
        });
    if (verdict.isGood()) {
      cells.set(new int[] {cells.values()[0] + added});
    } else {
      cells.spoil(verdict.causes());
    }
  }

  /** Large transfers wait behind small commands, and the other way round. */
  private void large() {
    Cells small = world.slice();
    Cells part = large.slice(world.random.nextInt(LARGE - small.size), small.size);
    world.launch(PlainCommands.copy(world, part, small));
    if (world.oneIn(2)) {
      write(large);
    }
    world.launch(PlainCommands.copy(world, small, part));
    readAsync(large);
    read(world.oneIn(2) ? large : part);
  }

  /** What has been launched on a buffer still runs after its close, and nothing new does. */
  private void close() {
    int index = world.random.nextInt(world.buffers.size());
    Cells old = world.buffers.get(index);
    world.note("close " + old);
    Command fill = world.cl.fill(old.real, 1);
    readAsync(old);
    old.real.close();
    world.buffers.set(index, new Cells("b" + index, world.cl.buffer(INT, World.SIZE)));
    for (Runnable use : List.<Runnable>of(fill::launch, old.real::read)) {
      try {
        use.run();
      } catch (UsageException e) {
        continue;
      }
      throw new Difference("a closed buffer was taken", old.toString(), null);
    }
  }
}
