package dev.sluice.generated;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.spi.ThrowableProxyUtil;
import ch.qos.logback.core.AppenderBase;
import dev.sluice.error.DeadlineException;
import dev.sluice.error.SluiceException;
import dev.sluice.generated.Outcome.Fault;
import dev.sluice.generated.Outcome.Kind;
import dev.sluice.generated.design.Buffer;
import dev.sluice.generated.design.Design;
import dev.sluice.generated.design.Job;
import dev.sluice.generated.design.Settings;
import dev.sluice.type.Fallback;
import java.io.EOFException;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Collectors;
import org.slf4j.LoggerFactory;

/**
 * The process that runs kernels. It reads designs from its standard input, and answers each with an
 * {@link Outcome}. Before a step that may end it, it sends the fault that its death would mean.
 */
final class Worker {
  /** The argument that makes native channels the oracle. */
  static final String NATIVE = "native";

  /** The oracle's buffers, which are sent before Sluice runs, as it may end the process. */
  record Expected(Map<String, byte[]> buffers) implements Serializable {}

  private final Queue<String> warnings = new ConcurrentLinkedQueue<>();
  private final ObjectOutputStream answers = new ObjectOutputStream(System.out);
  private final Oracle oracle;

  private Worker(boolean nativeOracle) throws IOException {
    System.setOut(System.err);
    listen();
    // Sluice's first build keeps the driver's compiler from taking the JVM's signal handlers.
    Design first =
        new Design(
            "kernel void k" + System.nanoTime() + "(void) {}",
            new Settings("", false, false),
            List.of());
    new SluiceRun(first, Fallback.AUTO).close();
    oracle = nativeOracle ? null : new Oracle();
  }

  public static void main(String[] arguments) throws IOException, ClassNotFoundException {
    Worker worker = new Worker(List.of(arguments).contains(NATIVE));
    try (ObjectInputStream designs = new ObjectInputStream(System.in)) {
      while (true) {
        worker.send(worker.check((Design) designs.readObject(), designs.readBoolean()));
      }
    } catch (EOFException e) {
      Runtime.getRuntime().halt(0);
    }
  }

  /**
   * Collects the warnings that are no lints, which name a place in their first line, and no advice
   * on speed.
   */
  private void listen() {
    AppenderBase<ILoggingEvent> appender =
        new AppenderBase<>() {
          @Override
          protected void append(ILoggingEvent event) {
            if (!event
                .getFormattedMessage()
                .matches("(?s)[^\n]*(:\\d+: warning: |runs as one work-item).*")) {
              warnings.add(
                  event.getFormattedMessage()
                      + Optional.ofNullable(event.getThrowableProxy())
                          .map(
                              cause ->
                                  "\n"
                                      + ThrowableProxyUtil.asString(cause)
                                          .lines()
                                          .limit(8)
                                          .collect(Collectors.joining("\n")))
                          .orElse(""));
            }
          }
        };
    appender.start();
    Logger root = (Logger) LoggerFactory.getLogger(Logger.ROOT_LOGGER_NAME);
    root.detachAndStopAllAppenders();
    root.setLevel(Level.WARN);
    root.addAppender(appender);
  }

  private void send(Serializable answer) {
    try {
      answers.writeObject(answer);
      answers.reset();
      answers.flush();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private Outcome check(Design design, boolean confirm) {
    Map<String, byte[]> expected;
    send(new Fault(Kind.NO_ORACLE, Outcome.ANY_JOB, "the oracle"));
    try {
      expected = oracle == null ? natively(design) : oracle.results(design, false);
    } catch (RuntimeException e) {
      return Outcome.of(Kind.NO_ORACLE, e.toString());
    }
    send(new Expected(expected));
    warnings.clear();
    List<Fault> faults = new ArrayList<>();
    Map<String, Form> forms = Map.of();
    send(new Fault(Kind.DIED, Outcome.ANY_JOB, "the build"));
    try (SluiceRun run = new SluiceRun(design, Fallback.ALWAYS)) {
      warning(Outcome.ANY_JOB).ifPresent(faults::add);
      for (int job = 0; job < design.jobs().size(); job++) {
        send(new Fault(Kind.DIED, job, "a launch"));
        check(run, design.jobs().get(job), job, expected).ifPresent(faults::add);
        warning(job).ifPresent(faults::add);
      }
      forms = run.forms;
    } catch (RuntimeException | StackOverflowError | AssertionError e) {
      faults.add(thrown(e, Outcome.ANY_JOB));
    }
    if (confirm
        && oracle != null
        && faults.stream().anyMatch(fault -> fault.kind() == Kind.WRONG)) {
      send(new Fault(Kind.NO_ORACLE, Outcome.ANY_JOB, "the optimised oracle"));
      Map<String, byte[]> optimised = oracle.results(design, true);
      faults.replaceAll(fault -> confirmed(fault, design, expected, optimised));
    }
    return new Outcome(faults, forms, Map.of());
  }

  private static Map<String, byte[]> natively(Design design) {
    Map<String, byte[]> all = new HashMap<>();
    try (SluiceRun run = new SluiceRun(design, Fallback.NEVER)) {
      design.jobs().forEach(job -> all.putAll(run.results(job)));
    }
    return all;
  }

  private static Optional<Fault> check(
      SluiceRun run, Job job, int index, Map<String, byte[]> expected) {
    try {
      return difference(job, expected, run.results(job))
          .map(text -> new Fault(Kind.WRONG, index, text + "; " + forms(run, job)));
    } catch (RuntimeException e) {
      return Optional.of(thrown(e, index));
    }
  }

  private static List<String> forms(SluiceRun run, Job job) {
    return job.kernels().stream().map(kernel -> kernel + " " + run.forms.get(kernel)).toList();
  }

  private static Fault thrown(Throwable e, int job) {
    Throwable cause = e;
    while (cause.getCause() != null) {
      cause = cause.getCause();
    }
    String where =
        cause == e && e instanceof SluiceException
            ? ""
            : "\n" + cause + " at " + Arrays.stream(cause.getStackTrace()).limit(4).toList();
    return new Fault(e instanceof DeadlineException ? Kind.HUNG : Kind.REFUSED, job, e + where);
  }

  private Optional<Fault> warning(int job) {
    Optional<String> first = Optional.ofNullable(warnings.poll());
    warnings.clear();
    return first.map(text -> new Fault(Kind.WARNED, job, text));
  }

  /** If the driver's optimiser changes the oracle's result, the fault may not be Sluice's. */
  private static Fault confirmed(
      Fault fault, Design design, Map<String, byte[]> plain, Map<String, byte[]> optimised) {
    return fault.kind() != Kind.WRONG
        ? fault
        : difference(design.jobs().get(fault.job()), plain, optimised)
            .map(text -> new Fault(Kind.NO_ORACLE, fault.job(), "optimising changes it: " + text))
            .orElse(fault);
  }

  static Optional<String> difference(
      Job job, Map<String, byte[]> expected, Map<String, byte[]> actual) {
    for (Buffer buffer : job.buffers()) {
      byte[] wanted = expected.get(buffer.name());
      byte[] got = actual.get(buffer.name());
      int at = Arrays.mismatch(wanted, got);
      if (at >= 0) {
        int index = at / buffer.scalar().bytes();
        return Optional.of(
            "%s[%d] is %s, not %s"
                .formatted(
                    buffer.name(),
                    index,
                    buffer.numbers(got).get(index),
                    buffer.numbers(wanted).get(index)));
      }
    }
    return Optional.empty();
  }
}
