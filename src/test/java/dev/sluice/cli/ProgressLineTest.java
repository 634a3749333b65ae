package dev.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** The line that long commands show. */
@Timeout(30)
class ProgressLineTest {
  private final StringWriter screen = new StringWriter();

  @Test
  void itShowsOnATerminalAndWipesItself() throws InterruptedException {
    try (ProgressLine line = new ProgressLine(new PrintWriter(screen), true, Duration.ZERO)) {
      line.show("building");
      while (screen.toString().isEmpty()) {
        Thread.sleep(10);
      }
    }
    assertThat(screen.toString()).matches("(\\d+ s  building\r)+ {13,}\r");
  }

  @Test
  void itStaysOutOfAPipe() throws InterruptedException {
    try (ProgressLine line = new ProgressLine(new PrintWriter(screen), false, Duration.ZERO)) {
      line.show("building");
      Thread.sleep(300);
    }
    assertThat(screen.toString()).isEmpty();
  }
}
