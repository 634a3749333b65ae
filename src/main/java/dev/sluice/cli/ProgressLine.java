package dev.sluice.cli;

import dev.sluice.Sluice;
import dev.sluice.internal.order.Order;
import dev.sluice.internal.order.Task;
import dev.sluice.internal.runtime.Bridge;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** A line on the terminal that says what a long command is doing. It goes away at the end. */
final class ProgressLine implements AutoCloseable {
  private static final Duration QUIET_FOR = Duration.ofSeconds(1);
  private static final int WIDEST = 78;

  private final PrintWriter terminal;
  private final long start = System.nanoTime();
  private final ScheduledExecutorService timer =
      Executors.newSingleThreadScheduledExecutor(
          work -> {
            Thread thread = new Thread(work, "sluice-progress");
            thread.setDaemon(true);
            return thread;
          });
  private Supplier<String> status = () -> "";
  private int shown;

  @SuppressWarnings("FutureReturnValueIgnored") // Closing stops the timer.
  ProgressLine(PrintWriter terminal, boolean isTerminal, Duration quietFor) {
    this.terminal = terminal;
    if (isTerminal) {
      timer.scheduleWithFixedDelay(this::draw, quietFor.toMillis(), 200, TimeUnit.MILLISECONDS);
    }
  }

  /**
   * Returns a line that shows only if standard error is a terminal, which the start script tells.
   */
  static ProgressLine on(PrintWriter err) {
    return new ProgressLine(err, Boolean.getBoolean("sluice.terminal"), QUIET_FOR);
  }

  synchronized void show(String text) {
    status = () -> text;
  }

  /** Shows what a device has left to do, after a text. */
  synchronized void follow(String text, Sluice cl) {
    Order order = Bridge.get().engine(cl).order();
    status =
        () -> {
          List<Task> left = order.unfinished();

          return text
              + (left.isEmpty()
                  ? ""
                  : ": " + left.get(0).name() + ", " + left.size() + " command(s) left");
        };
  }

  private synchronized void draw() {
    String text = status.get();
    if (!text.isEmpty()) {
      String line = TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - start) + " s  " + text;
      line = line.substring(0, Math.min(WIDEST, line.length()));
      terminal.print(line + " ".repeat(Math.max(0, shown - line.length())) + "\r");
      terminal.flush();
      shown = line.length();
    }
  }

  /** Takes the line away until the next status, so that results can be printed. */
  synchronized void clear() {
    status = () -> "";
    if (shown > 0) {
      terminal.print(" ".repeat(shown) + "\r");
      terminal.flush();
      shown = 0;
    }
  }

  @Override
  public void close() {
    timer.shutdownNow();
    clear();
  }
}
