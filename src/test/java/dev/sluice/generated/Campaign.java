package dev.sluice.generated;

import dev.sluice.NamedArguments;
import dev.sluice.generated.Outcome.Fault;
import dev.sluice.generated.design.Design;
import dev.sluice.generated.design.Draft;
import dev.sluice.generated.grammar.Feature;
import dev.sluice.generated.network.Generator;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Checks the programs of a range of seeds in worker processes. It needs a JRE, the test classes and
 * the command line's jars, and runs in the project's root:
 *
 * <pre>
 * java -cp 'target/test-classes:target/sluice.jar:target/lib/*' dev.sluice.generated.Campaign \
 *     first=0 stages=100000 workers=16
 * </pre>
 */
public final class Campaign {
  private static final String USAGE =
      """
      Arguments are NAME=VALUE:
        first    the first seed (0)
        seeds    end after so many seeds
        stages   end after so many stages
        seconds  start no seed after this time
        workers  the number of processes (1)
        shrink   the tries that shrinking may spend on a fault (150)
        out      the folder for the cases of faults (target/generated)
        options  more build options; -cl-opt-disable makes a run faster
        without  features to leave out, such as UNIONS,GOTO
        oracle   'arrays', or 'native' for cycles and polls on Intel's emulator (arrays)
      """;

  /** When a campaign ends, and what it does with a fault. */
  record Options(
      long first,
      long seeds,
      long stages,
      long seconds,
      int workers,
      int shrink,
      Path out,
      String buildOptions,
      Set<Feature> without,
      boolean nativeOracle) {}

  private final Options options;
  private final long start = System.nanoTime();
  private final AtomicLong seeds = new AtomicLong();
  private final Map<Form, Long> forms = new EnumMap<>(Form.class);
  private final List<String> faults = new ArrayList<>();
  private long programs;

  Campaign(Options options) {
    this.options = options;
    Stream.of(Form.values()).forEach(form -> forms.put(form, 0L));
  }

  public static void main(String[] arguments) {
    Map<String, String> given = NamedArguments.parse(arguments, USAGE);
    String endless = String.valueOf(Long.MAX_VALUE);
    Campaign campaign =
        new Campaign(
            new Options(
                Long.parseLong(given.getOrDefault("first", "0")),
                Long.parseLong(given.getOrDefault("seeds", endless)),
                Long.parseLong(given.getOrDefault("stages", endless)),
                Long.parseLong(given.getOrDefault("seconds", endless)),
                Integer.parseInt(given.getOrDefault("workers", "1")),
                Integer.parseInt(given.getOrDefault("shrink", "150")),
                Path.of(given.getOrDefault("out", "target/generated")),
                given.getOrDefault("options", ""),
                Stream.of(given.getOrDefault("without", "").split(","))
                    .filter(name -> !name.isEmpty())
                    .map(Feature::valueOf)
                    .collect(Collectors.toSet()),
                Worker.NATIVE.equals(given.get("oracle"))));
    System.exit(campaign.run().isEmpty() ? 0 : 1);
  }

  /** Returns a line for each fault. */
  List<String> run() {
    Stream.generate(() -> CompletableFuture.runAsync(this::work, task -> new Thread(task).start()))
        .limit(options.workers)
        .toList()
        .forEach(CompletableFuture::join);
    System.out.println(this);
    return faults;
  }

  private void work() {
    try (WorkerProcess worker = new WorkerProcess(options.nativeOracle)) {
      while (stages() < options.stages && seconds() < options.seconds) {
        long index = seeds.getAndIncrement();
        if (index >= options.seeds) {
          return;
        }
        check(options.first + index, worker);
      }
    }
  }

  private void check(long seed, WorkerProcess worker) {
    Draft draft =
        (options.nativeOracle ? Generator.cyclic(seed) : Generator.acyclic(seed, options.without))
            .withOptions(options.buildOptions);
    Outcome outcome = worker.check(draft.design(), true);
    count(outcome);
    for (Fault fault : outcome.faults()) {
      String name =
          "seed "
              + seed
              + (fault.job() == Outcome.ANY_JOB ? "" : " job " + fault.job())
              + " "
              + fault.kind();
      report(name + ": " + fault.message());
      // Each try of a hang waits for its whole deadline.
      int tries = fault.kind() == Outcome.Kind.HUNG ? options.shrink / 25 : options.shrink;
      Design small =
          Shrinker.shrunk(
              draft,
              fault.job(),
              design -> recurrence(worker.check(design, false), fault) != null,
              tries);
      Outcome last = tries == 0 ? outcome : worker.check(small, true);
      Fault again = tries == 0 ? fault : recurrence(last, fault);
      String title =
          name + ": " + (again == null ? "it did not recur: " + fault.message() : again.message());
      save(
          name.replace(' ', '_').toLowerCase(Locale.ROOT),
          CaseFile.text(title, small, last.expected()));
    }
  }

  private static Fault recurrence(Outcome outcome, Fault fault) {
    return outcome.faults().stream()
        .filter(other -> other.symptom().equals(fault.symptom()))
        .findFirst()
        .orElse(null);
  }

  private void save(String name, String text) {
    try {
      Files.writeString(Files.createDirectories(options.out).resolve(name + ".cl"), text);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private synchronized void report(String fault) {
    faults.add(fault);
    System.out.println(fault);
  }

  private synchronized void count(Outcome outcome) {
    outcome.forms().values().forEach(form -> forms.merge(form, 1L, Long::sum));
    if (++programs % 20 == 0) {
      System.out.println(this);
    }
  }

  synchronized long stages() {
    return forms.values().stream().mapToLong(Long::longValue).sum();
  }

  synchronized long stages(Form form) {
    return forms.get(form);
  }

  private double seconds() {
    return (System.nanoTime() - start) / 1e9;
  }

  @Override
  public synchronized String toString() {
    return "%d programs from seed %d on, %d faults, %d stages %s, %d%% parallel, %.0f s, %.0f stages a minute"
        .formatted(
            programs,
            options.first,
            faults.size(),
            stages(),
            forms,
            100 * (stages() - stages(Form.SERIAL)) / Math.max(1, stages()),
            seconds(),
            60 * stages() / seconds());
  }
}
