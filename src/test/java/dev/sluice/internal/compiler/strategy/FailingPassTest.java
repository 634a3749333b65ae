package dev.sluice.internal.compiler.strategy;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.Driver;
import dev.sluice.HiddenFaults;
import dev.sluice.internal.compiler.facts.Inputs;
import dev.sluice.internal.compiler.ir.Shape;
import dev.sluice.internal.compiler.source.SourceFile;
import dev.sluice.internal.compiler.syntax.DeepStack;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FailingPassTest {
  private static final String SOURCE =
      Driver.CHANNELS
          + """
          channel int out __attribute__((io("out")));
          kernel void feed(void) { for (int i = 0; i < 100000; i++) write_channel_intel(out, i); }
          """;

  /** Places the stage while one pass throws. */
  private static Placement.Form placed(StagePasses.Name failing) {
    return DeepStack.call(
        () -> {
          StageForms sound = StageSnapshotTest.forms(SourceFile.of("a.cl", SOURCE), false);
          StageForms forms =
              sound.with(
                  new StagePasses(
                      sound.passes.device,
                      (pass, title, code) -> {
                        if (pass == failing) {
                          throw new IllegalStateException("planted");
                        }
                      }));
          Stage stage =
              new Stage(
                  0, "feed", Stage.Status.STARTING, Shape.SINGLE, Inputs.NONE, Map.of(), false);
          return new Strategy(
                  forms,
                  new Tuning(forms.passes.device, false),
                  new Strategy.Demands("", "", Set.of()))
              .place(
                  new Request(
                      List.of(stage),
                      true,
                      false,
                      Set.of(),
                      Map.of(),
                      Sharing.NONE,
                      Request.HostEnds.NONE,
                      false))
              .forms()
              .get(0);
        });
  }

  @ParameterizedTest
  @CsvSource({
    "NORMAL_FORM,Serial",
    "SHIFT_RECOGNITION,Serial",
    "FUSION,Chunked",
    "SPREADING,Chunked",
    "ACCESS_JOINING,Chunked"
  })
  void aStageTakesTheNextFormAndAWarningIsLogged(StagePasses.Name failing, String next) {
    assertThat(placed(null)).isInstanceOf(Placement.Swept.class);
    Placement.Form form = placed(failing);
    assertThat(form.getClass().getSimpleName()).isEqualTo(next);
    assertThat(form.reason()).contains("Sluice failed to");
    assertThat(HiddenFaults.take())
        .isNotEmpty()
        .allMatch(warning -> warning.getThrowableProxy().getMessage().equals("planted"));
  }
}
