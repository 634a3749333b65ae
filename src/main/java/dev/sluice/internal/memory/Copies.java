package dev.sluice.internal.memory;

import dev.sluice.internal.driver.CommandQueue;
import dev.sluice.internal.driver.Memory;
import dev.sluice.internal.order.Access;
import dev.sluice.internal.order.Order;
import dev.sluice.internal.order.Task;
import dev.sluice.internal.order.Work;
import dev.sluice.type.ElementType;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.Function;

/** Copies and fills within one device and its pinned memory. Thread-safe. */
public final class Copies {
  private final Order order;
  private final Allocator allocator;

  public Copies(Order order, Allocator allocator) {
    this.order = order;
    this.allocator = allocator;
  }

  /**
   * Makes all of a new allocation zero before its first use. A use that overwrites it all spares
   * that.
   */
  public void zeroAtFirstUse(Region whole) {
    Memory memory = whole.memory();
    if (memory.isPinned()) {
      fill(whole, new byte[1]);
    } else if (whole.bytes() > 0) {
      whole
          .allocation()
          .resource()
          .initialiseBy(
              new Task(
                      "a fill",
                      List.of(whole.access(Access.Mode.OVERWRITE)),
                      (Work.OnDevice) (queue, link) -> queue.zero(memory, 0, memory.bytes(), link))
                  .moving(memory.bytes()));
    }
  }

  /** The pattern's length is a power of two up to 128. */
  public Task fill(Region region, byte[] pattern) {
    Route route = region.route(Access.Mode.OVERWRITE);
    List<Access> accesses = List.of(route.access());
    return region.memory().isPinned()
        ? onHost("a fill", region.bytes(), accesses, task -> repeat(pattern, region.pinned()))
        : onDevice(
            "a fill",
            region.bytes(),
            accesses,
            (queue, link) ->
                queue.fill(route.memory(), route.offset(), region.bytes(), pattern, link));
  }

  private static void repeat(byte[] pattern, ByteBuffer target) {
    target.put(0, pattern, 0, Math.min(pattern.length, target.capacity()));
    for (long done = pattern.length; done < target.capacity(); done *= 2) {
      target.put((int) done, target, 0, (int) Math.min(done, target.capacity() - done));
    }
  }

  /**
   * Copies a slice for a kernel that gets the copy in its place. If the kernel only writes it,
   * spoiled elements do not stop that.
   */
  public void lend(Region slice, Region copy, boolean isRead) {
    Route source = slice.route(Access.Mode.READ);
    Task task = copying(source, copy.direct(Access.Mode.OVERWRITE));
    order.submit(isRead ? task : task.failingInParts());
  }

  /**
   * Copies back what {@link #lend} has copied. As the kernel itself, it makes nothing usable again.
   */
  public Task giveBack(Region copy, Region slice) {
    return order.submit(copying(copy.direct(Access.Mode.READ), slice.route(Access.Mode.WRITE)));
  }

  public Task copy(Region from, Region to) {
    boolean within = from.allocation() == to.allocation();
    Route source = within ? from.direct(Access.Mode.READ) : from.route(Access.Mode.READ);
    Route target = within ? to.direct(Access.Mode.OVERWRITE) : to.route(Access.Mode.OVERWRITE);
    return from.memory().isPinned() && to.memory().isPinned()
        ? onHost(
            "a copy",
            to.bytes(),
            List.of(source.access(), target.access()),
            task -> to.pinned().put(from.pinned()))
        : order.submit(copying(source, target));
  }

  private static Task copying(Route source, Route target) {
    Region from = source.region();
    Region to = target.region();
    return task(
        "a copy",
        to.bytes(),
        List.of(source.access(), target.access()),
        (queue, link) -> {
          if (from.memory().isPinned()) {
            queue.write(target.memory(), target.offset(), from.pinned(), link);
          } else if (to.memory().isPinned()) {
            queue.read(source.memory(), source.offset(), to.pinned(), link);
          } else {
            queue.copy(
                source.memory(),
                source.offset(),
                target.memory(),
                target.offset(),
                to.bytes(),
                link);
          }
        });
  }

  /** The two have one shape, and may overlap. */
  public Task copy(Rows from, Rows to) {
    if (from.region().memory().isPinned()
        || from.region().allocation() == to.region().allocation()) {
      return throughCopyOf(
          from,
          spare -> {
            return copy(from.movedTo(spare), to);
          });
    }
    if (to.region().memory().isPinned()) {
      return throughCopyOf(
          to,
          spare -> {
            copy(from, to.movedTo(spare));
            return copy(spare, to.region());
          });
    }
    Access written =
        to.region()
            .access(to.bytes() == to.region().bytes() ? Access.Mode.OVERWRITE : Access.Mode.WRITE);
    return onDevice(
        "a copy",
        to.bytes(),
        List.of(from.region().access(Access.Mode.READ), written),
        (queue, link) ->
            queue.copy(
                from.forDriver(),
                to.forDriver(),
                new long[] {to.rowBytes(), to.rows(), to.planes()},
                link));
  }

  /** NVIDIA wants a buffer to hold the gap after the last row and plane too. */
  private Task throughCopyOf(Rows rows, Function<Region, Task> work) {
    return through(
        Math.max(rows.region().bytes(), rows.planes() * rows.planePitch()),
        spare -> {
          copy(rows.region(), spare.part(0, rows.region().bytes()));
          return work.apply(spare.part(0, rows.region().bytes()));
        });
  }

  public Task copy(Image image, Region buffer, boolean intoImage) {
    if (buffer.memory().isPinned()) {
      return through(
          buffer.bytes(),
          spare -> {
            if (intoImage) {
              copy(buffer, spare);
            }
            Task pixels = copy(image, spare, intoImage);
            return intoImage ? pixels : copy(spare, buffer);
          });
    }
    return onDevice(
        "a copy",
        buffer.bytes(),
        List.of(
            (intoImage ? buffer : image.region()).access(Access.Mode.READ),
            (intoImage ? image.region() : buffer).access(Access.Mode.OVERWRITE)),
        (queue, link) ->
            queue.copyImage(
                image.region().memory(),
                new long[] {image.size(0), image.size(1), image.size(2)},
                buffer.memory(),
                buffer.offset(),
                intoImage,
                link));
  }

  /** Lends memory that is freed when the commands that the work submits have ended. */
  public <T> T through(long bytes, Function<Region, T> work) {
    Region spare = allocator.plain(ElementType.UCHAR, bytes);
    try {
      return work.apply(spare);
    } finally {
      spare.allocation().close();
    }
  }

  private Task onDevice(String name, long bytes, List<Access> accesses, Work.OnDevice work) {
    return order.submit(task(name, bytes, accesses, work));
  }

  /** Some drivers refuse a command of no bytes. */
  private static Task task(String name, long bytes, List<Access> accesses, Work.OnDevice work) {
    return new Task(name, accesses, bytes == 0 ? (Work.OnDevice) CommandQueue::mark : work)
        .moving(bytes);
  }

  private Task onHost(String name, long bytes, List<Access> accesses, Work.OnHost work) {
    return order.submit(new Task(name, accesses, work).moving(bytes));
  }
}
