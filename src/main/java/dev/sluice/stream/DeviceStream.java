package dev.sluice.stream;

import dev.sluice.DeviceBuffer;
import dev.sluice.error.InterruptedWaitException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/**
 * Runs a stream on one device. A thread uploads and launches in order, while the caller downloads.
 */
final class DeviceStream<A, B> {
  private final DeviceWork<A, B> target;
  private final Shape<A, B> shape;
  private final BlockingQueue<Slot<A, B>> free = new LinkedBlockingQueue<>();

  /** What the caller does next. Each step says whether another follows. */
  private final BlockingQueue<BooleanSupplier> steps = new LinkedBlockingQueue<>();

  DeviceStream(DeviceWork<A, B> target, Shape<A, B> shape) {
    this.target = target;
    this.shape = shape;
  }

  void run(Cutter<A> cutter, Output<B> output) {
    List<Slot<A, B>> slots = new ArrayList<>();
    try (StreamThreads threads = new StreamThreads()) {
      while (slots.size() < shape.slots()) {
        slots.add(new Slot<>(target, shape));
      }
      free.addAll(slots);
      threads.start(() -> feed(cutter, output));
      for (boolean more = true; more; ) {
        BooleanSupplier step = steps.poll(StreamThreads.LOOK_EVERY_MILLIS, TimeUnit.MILLISECONDS);
        if (step == null) {
          StreamThreads.requireAnyOpen(List.of(target));
        } else {
          more = step.getAsBoolean();
        }
      }
    } catch (InterruptedException e) {
      throw StreamThreads.interrupted();
    } finally {
      slots.forEach(Slot::close);
    }
  }

  private void feed(Cutter<A> cutter, Output<B> output) {
    try {
      while (true) {
        Slot<A, B> slot = free.take();
        Cutter.Span span = cutter.next(false, piece -> piece.writeTo(slot.input));
        if (span == null) {
          steps.add(() -> false);
          return;
        }
        Supplier<DeviceBuffer<B>> result = slot.process(span);
        steps.add(
            () -> {
              output.take(result.get());
              return free.add(slot);
            });
      }
    } catch (InterruptedException e) {
      steps.add(
          () -> {
            throw new InterruptedWaitException("a stream's thread was interrupted");
          });
    } catch (RuntimeException | Error e) {
      steps.add(
          () -> {
            StreamThreads.rethrow(e);
            return false;
          });
    }
  }
}
