package dev.sluice.generated;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.Need;
import dev.sluice.Needs;
import dev.sluice.generated.design.Buffer;
import dev.sluice.generated.design.Call;
import dev.sluice.generated.design.Design;
import dev.sluice.generated.design.Job;
import dev.sluice.generated.design.Launch;
import dev.sluice.generated.design.Resources;
import dev.sluice.generated.design.Scalar;
import dev.sluice.generated.design.Settings;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;

/** The oracle gives values that were worked out from docs/channels.md, and faults are noticed. */
@Needs(Need.ONE_DRIVER)
class OracleTest {
  private static final WorkerProcess WORKER = new WorkerProcess(false);
  private static final Buffer Y = Buffer.of("y", Scalar.INT, 1, 8, i -> 0);

  @AfterAll
  static void endWorker() {
    WORKER.close();
  }

  /** Runs two groups of two work-items, and a kernel that stores the 8 numbers that they send. */
  private static Outcome outcome(String text, String replacement) {
    List<Call> calls =
        List.of(
            new Call("send", Call.Kind.FINITE, List.of(), List.of(4), List.of(2)),
            new Call(
                "keep",
                Call.Kind.FINITE,
                List.of(new Call.Memory("y", "y")),
                List.of(),
                List.of()));
    Job job = new Job(List.of("send", "keep"), List.of(Y), List.of(new Launch(calls, 1, true)), 8);
    String source = Resources.text("in_step.cl").replace(text, replacement);
    return WORKER.check(new Design(source, new Settings("", false, false), List.of(job)), true);
  }

  private static List<Outcome.Kind> faults(String text, String replacement) {
    return outcome(text, replacement).faults().stream().map(Outcome.Fault::kind).toList();
  }

  @Test
  void workItemsGoThroughALoopInStep() {
    Outcome outcome = outcome("", "");
    assertThat(Y.numbers(outcome.expected().get("y")).stream().map(Number::intValue))
        .containsExactly(10, 0, 11, 1, 30, 20, 31, 21);
    assertThat(outcome.faults()).isEmpty();
  }

  @Test
  void aDifferenceIsAFault() {
    // Only the oracle defines this macro.
    assertThat(faults("y[i] = ", "y[i] =\n#ifdef MOST_ITEMS\n1 +\n#endif\n"))
        .containsExactly(Outcome.Kind.WRONG);
  }

  @Test
  void aRefusalIsAFault() {
    assertThat(
            faults("kernel void keep", "#ifndef MOST_ITEMS\n#error no\n#endif\nkernel void keep"))
        .containsExactly(Outcome.Kind.REFUSED);
  }

  @Test
  void aCrashIsAFaultAndTheNextProgramStillRuns() {
    assertThat(faults("y[i]", "y[\n#ifndef MOST_ITEMS\n(1L << 50) +\n#endif\ni]"))
        .containsExactly(Outcome.Kind.DIED);
    assertThat(faults("", "")).isEmpty();
  }

  @Test
  void aProgramThatWouldWaitForEverHasNoOracle() {
    assertThat(faults("j < 2", "j < 1")).containsExactly(Outcome.Kind.NO_ORACLE);
  }
}
