package dev.sluice.model;

import static dev.sluice.type.ElementType.INT;

import dev.sluice.DeviceBuffer;
import dev.sluice.Event;
import dev.sluice.Program;
import dev.sluice.Sluice;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Random;

/**
 * Buffers that no other world uses, and the waits that are still due on their commands. One thread
 * at a time has it.
 */
final class World {
  static final int SIZE = 512;

  /** Few sizes, as a driver may compile a kernel for each. */
  private static final int[] SIZES = {8, 64, 256};

  private static final int MOST_DUE = 24;
  private static final int REMEMBERED = 60;

  final Session session;
  final Sluice cl;
  final Random random;
  final List<Cells> buffers = new ArrayList<>();

  /** The count and the flag of the kernel {@code tick}. */
  final Cells counter;

  private final Deque<Runnable> due = new ArrayDeque<>();
  private final Deque<String> history = new ArrayDeque<>();
  private final List<Runnable> closers = new ArrayList<>();

  World(Session session, long seed) {
    this.session = session;
    cl = session.cl;
    random = new Random(seed);
    for (int i = 0; i < 4; i++) {
      buffers.add(new Cells("b" + i, cl.buffer(INT, SIZE)));
    }
    counter = cells("counter", cl.buffer(INT, 2));
  }

  /** Returns the model of a new buffer, which closes with the world. */
  Cells cells(String name, DeviceBuffer<int[]> buffer) {
    closers.add(buffer::close);
    return new Cells(name, buffer);
  }

  /** Builds a program that closes with the world. */
  Program program(String file) {
    Program program = session.build(file);
    closers.add(program::close);
    return program;
  }

  void atClose(Runnable closer) {
    closers.add(closer);
  }

  boolean oneIn(int odds) {
    return random.nextInt(odds) == 0;
  }

  <T> T any(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  int size() {
    return SIZES[random.nextInt(SIZES.length)];
  }

  int[] values(int count) {
    return random.ints(count).toArray();
  }

  /**
   * Returns a slice that starts at a multiple of 1 KiB, which any driver can make a sub-buffer of.
   */
  Cells aligned(Cells buffer, int size) {
    return buffer.slice(256 * random.nextInt(2), size);
  }

  Cells slice(Cells buffer, int size) {
    return oneIn(3) ? buffer.slice(random.nextInt(SIZE - size + 1), size) : aligned(buffer, size);
  }

  Cells slice() {
    return oneIn(4) ? any(buffers) : slice(any(buffers), size());
  }

  /** Returns a buffer that none of some slices lies in. */
  Cells bufferApartFrom(Cells slice) {
    return any(buffers.stream().filter(other -> !other.real.overlaps(slice.real)).toList());
  }

  /** Returns a slice of the same size, which may lie in the same buffer. */
  Cells beside(Cells slice) {
    while (true) {
      Cells other = slice(any(buffers), slice.size);
      if (!other.real.overlaps(slice.real)) {
        return other;
      }
    }
  }

  void note(String text) {
    history.add(text);
    if (history.size() > REMEMBERED) {
      history.remove();
    }
  }

  String history() {
    return String.join("\n", history);
  }

  /** Launches a command, and leaves the wait for it until later. */
  void launch(Step step) {
    note(step.text());
    Event event = step.command().launch();
    expect(step.text(), step.effect().get(), event);
  }

  void expect(String text, Verdict verdict, Event event) {
    later(text, () -> verdict.judge(event::await));
  }

  /** Leaves a check until more commands have been launched. */
  void later(String text, Runnable check) {
    String operation = session.operation.get();
    due.add(
        () -> {
          try {
            check.run();
          } catch (Difference e) {
            throw new Difference(
                e.getMessage() + ", from " + operation, text + ": " + e.details, e.getCause());
          }
        });
  }

  /** Makes the oldest checks, if there are many. */
  void keepUp() {
    while (due.size() > MOST_DUE) {
      due.remove().run();
    }
  }

  void settle() {
    while (!due.isEmpty()) {
      due.remove().run();
    }
  }

  void close() {
    buffers.forEach(buffer -> buffer.real.close());
    closers.forEach(Runnable::run);
  }
}
