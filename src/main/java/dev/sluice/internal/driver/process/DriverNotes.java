package dev.sluice.internal.driver.process;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What drivers have told the contexts' callbacks, until an exception takes it. Intel's boards
 * explain their errors nowhere else. Thread-safe.
 */
public final class DriverNotes {
  private static final Logger LOG = LoggerFactory.getLogger(DriverNotes.class);
  private static final int MOST = 16;

  /** A note that is older than this, when a call fails, was about something else. */
  private static final long FRESH_NANOS = 250_000_000;

  private record Note(Object source, Thread thread, long time, String text) {}

  /** Its monitor guards it. */
  private static final Deque<Note> NOTES = new ArrayDeque<>();

  private DriverNotes() {}

  /** Runs inside the driver, on any thread, and must not throw. */
  public static void add(Object source, @Nullable String text) {
    LOG.debug("the driver says: {}", text);
    synchronized (NOTES) {
      if (NOTES.size() == MOST) {
        NOTES.remove();
      }
      NOTES.add(
          new Note(
              source, Thread.currentThread(), System.nanoTime(), String.valueOf(text).strip()));
    }
  }

  /** Takes what was said during a call that has just failed, as lines to append to a message. */
  public static String aboutCall() {
    long now = System.nanoTime();
    return take(
        note -> now - note.time < FRESH_NANOS && note.thread.equals(Thread.currentThread()));
  }

  /**
   * Takes all that was said in a context, as a command may have failed long before that is noticed.
   */
  public static String aboutCommand(Object source) {
    return take(note -> note.source.equals(source));
  }

  /** Drops what was said during this thread's calls. */
  public static void forgetOwn() {
    synchronized (NOTES) {
      NOTES.removeIf(note -> note.thread.equals(Thread.currentThread()));
    }
  }

  private static String take(Predicate<Note> wanted) {
    synchronized (NOTES) {
      List<Note> taken = NOTES.stream().filter(wanted).toList();
      NOTES.removeAll(taken);
      return taken.stream()
          .map(note -> "\nthe driver says: " + note.text)
          .distinct()
          .collect(Collectors.joining());
    }
  }
}
