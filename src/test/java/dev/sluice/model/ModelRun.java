package dev.sluice.model;

import dev.sluice.Driver;
import dev.sluice.NamedArguments;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;

/**
 * Runs the model beside Sluice on the default device. It needs a JRE, the test classes and the
 * command line's jars:
 *
 * <pre>
 * java -cp 'target/test-classes:target/sluice.jar:target/lib/*' dev.sluice.model.ModelRun \
 *     seed=1 operations=100000
 * </pre>
 *
 * <p>A seed fixes what is drawn, up to the races between the threads and with {@code cancel()}.
 */
public final class ModelRun {
  private static final String USAGE =
      """
      Arguments are NAME=VALUE:
        seed        the seed (0)
        operations  end after so many operations (100000)
        seconds     end after this time
        session     the operations after which the device is closed and opened anew (25000)
        threads     the number of threads (3)
        timeout     the seconds after which a wait counts as a hang (60)
        without     operations to leave out, such as discard,rounds
      """;

  private static final int MOST_KINDS = 40;

  /** What a run does, and when it ends. */
  record Settings(
      long seed,
      long operations,
      long seconds,
      long session,
      int threads,
      Duration timeout,
      Set<String> without) {}

  private ModelRun() {}

  public static void main(String[] arguments) {
    Map<String, String> given = NamedArguments.parse(arguments, USAGE);
    // Only a stand-in needs the libraries of the tests.
    if (System.getenv("SLUICE_TEST_BED") != null) {
      Driver.device();
    }
    Report report =
        run(
            new Settings(
                Long.parseLong(given.getOrDefault("seed", "0")),
                Long.parseLong(given.getOrDefault("operations", "100000")),
                Long.parseLong(given.getOrDefault("seconds", "1000000")),
                Long.parseLong(given.getOrDefault("session", "25000")),
                Integer.parseInt(given.getOrDefault("threads", "3")),
                Duration.ofSeconds(Long.parseLong(given.getOrDefault("timeout", "60"))),
                Set.of(given.getOrDefault("without", "").split(","))));
    System.exit(report.differences().isEmpty() ? 0 : 1);
  }

  static Report run(Settings settings) {
    Report report = new Report();
    long start = System.nanoTime();
    BooleanSupplier isOver =
        () ->
            System.nanoTime() - start > settings.seconds() * 1_000_000_000
                || report.differences().size() >= MOST_KINDS;
    long[] closed = new long[2];
    for (int number = 0;
        report.operations() < settings.operations() && !isOver.getAsBoolean();
        number++) {
      play(settings, number, report, isOver);
      // The first two sessions load classes and fill caches.
      closed[1] = report.measure("closed");
      closed[0] = number < 2 ? closed[1] : closed[0];
    }
    report.requireFlat("one session to the next", closed[0], closed[1]);
    System.out.printf("%s%nin %d s%n", report, (System.nanoTime() - start) / 1_000_000_000);
    return report;
  }

  private static void play(Settings settings, int number, Report report, BooleanSupplier isOver) {
    long operations = Math.min(settings.session(), settings.operations() - report.operations());
    Session session = new Session(settings, number, report);
    System.out.println(
        "session "
            + number
            + " on "
            + session.cl.device().name()
            + (session.isChecked ? ", checked" : "")
            + (session.isProfiling ? ", profiled" : ""));
    session.play(operations / 4, isOver);
    long early = report.measure("after a quarter");
    session.play(operations - operations / 4, isOver);
    long late = report.measure("before the close");
    // A profile keeps its latest 200,000 commands.
    if (!session.isProfiling) {
      report.requireFlat("a session", early, late);
    }
    session.close();
  }
}
