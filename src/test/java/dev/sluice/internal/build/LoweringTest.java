package dev.sluice.internal.build;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.Driver;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.lint.Validity;
import dev.sluice.internal.compiler.source.SourceFile;
import dev.sluice.internal.compiler.syntax.DeepStack;
import dev.sluice.internal.lowering.Lowering;
import dev.sluice.internal.lowering.Options;
import dev.sluice.internal.lowering.Source;
import dev.sluice.internal.lowering.Target;
import dev.sluice.type.Diagnostic;
import dev.sluice.type.Fallback;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

class LoweringTest {
  @Test
  void everyPassLeavesAValidTree() throws IOException {
    for (Path file : Driver.cases()) {
      String text = Files.readString(file);
      if (text.contains("// out:")) {
        for (Target target : List.of(PassSnapshotTest.FAULTY, PassSnapshotTest.NATIVE)) {
          Options options =
              Options.of(Fallback.AUTO).withGridBarriers(text.contains("--grid-barriers"));
          DeepStack.call(
              () ->
                  new Lowering(
                      Source.read(SourceFile.read(file), options, target),
                      options,
                      target,
                      (pass, after) ->
                          assertThat(Validity.of(after)).as("%s after %s", file, pass).isEmpty()));
        }
      }
    }
  }

  @Test
  void aVariableWhoseDeclarationIsLostMakesATreeInvalid() {
    Unit unit =
        Source.read(
                SourceFile.of("k.cl", "kernel void k(global int *y) { int a = 1; *y = a; }"),
                Options.of(Fallback.AUTO),
                Target.PLAIN)
            .unit();
    Unit broken = unit.mapRoutines(kernel -> kernel.withBody(kernel.body().statements().get(1)));
    assertThat(Validity.of(unit)).isEmpty();
    assertThat(Validity.of(broken))
        .extracting(Diagnostic::message)
        .containsExactly("'a' is used outside its scope");
  }
}
