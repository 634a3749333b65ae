package dev.sluice.internal.compiler.strategy;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.Driver;
import dev.sluice.generated.design.Call;
import dev.sluice.generated.design.Scalar;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.NormalForm;
import dev.sluice.internal.compiler.ir.Shape;
import dev.sluice.internal.compiler.source.SourceFile;
import dev.sluice.internal.compiler.syntax.DeepStack;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class BoundsTestsTest {
  private static final String SOURCE =
      Driver.CHANNELS
          + """
          channel int out __attribute__((io("out")));
          kernel void feed(global int *x, int n) { for (int i = 0; i < n; i++) write_channel_intel(out, x[i]++); }
          """;

  private final StageForms forms =
      DeepStack.call(() -> StageSnapshotTest.forms(SourceFile.of("a.cl", SOURCE), true));
  private final Machine machine = new Machine(forms);

  /** Runs the stage on three elements, and returns its form. */
  private NormalForm run(int count) {
    machine.buffers.put("x", Machine.memory(12).putInt(7).putInt(8).putInt(9));
    Launched stage =
        Launched.of(
                new Call(
                    "feed",
                    Call.Kind.FINITE,
                    List.of(new Call.Memory("x", "x"), new Call.Value("n", Scalar.INT, count)),
                    List.of(),
                    List.of()),
                0,
                forms,
                machine)
            .get(0);
    NormalForm form = forms.formFor("feed", Shape.SINGLE, stage.stage().inputs());
    machine.run(stage, form.effects());
    return form;
  }

  @Test
  void aLaunchThatIsProvedGoodHasNoTest() {
    assertThat(run(3).all(Effect.Report.class)).isEmpty();
    assertThat(machine.content())
        .isEqualTo(Map.of("x", "08000000090000000a000000", "ring 0", "07000000 08000000 09000000"));
  }

  @Test
  void aBadAccessIsReportedAndLeftOut() {
    run(4);
    assertThat(machine.content())
        .containsEntry("x", "08000000090000000a000000")
        .containsEntry("ring 0", "07000000 08000000 09000000 00000000");
    assertThat(machine.reports)
        .singleElement()
        .satisfies(fields -> assertThat(fields.subList(3, 6)).containsExactly(12L, 12L, 4L));
  }
}
