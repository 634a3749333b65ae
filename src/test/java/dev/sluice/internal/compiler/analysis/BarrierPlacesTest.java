package dev.sluice.internal.compiler.analysis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.preprocess.Preprocessor;
import dev.sluice.internal.compiler.source.SourceFile;
import dev.sluice.internal.compiler.syntax.Parser;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BarrierPlacesTest {
  private static boolean isDoubtful(String body) {
    String source =
        """
        int met(int v) { B; if (v) return 1; return 2; }
        void early(int v) { if (v) return; B; }
        kernel void k(local int *t, int n, int me) { %s }
        """
            .formatted(body);
    Unit unit =
        Parser.parse(
            Preprocessor.run(SourceFile.of("a.cl", source), Map.of("B", "barrier(1)"), List.of())
                .tokens());
    return new BarrierPlaces(unit).areDoubtful(unit.kernels().get(0));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "B; for (int s = n; s > 0; s >>= 1) { if (me < s) t[me] += t[me + s]; B; } if (me) return;"
            + " *t = 0;",
        "for (int i = 0; i < min(n, 9); i++) { B; for (int k = 0; k < n; k++) if (t[k]) break; B;"
            + " }",
        "for (int j = n; j; j /= 2) t[me] = met(j); for (int j = 1; j < n; j *= 2) B;",
        "if (256 > 128) { B; } do { B; } while (0); if (work_group_any(me)) *t = 1;"
      })
  void reductionsTilesAndScansAreOrdinary(String body) {
    assertThat(isDoubtful(body)).isFalse();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "if (n) B;",
        "for (int k = 0; k < n; k++) for (int j = 0; j < k; j++) B;",
        "if (n) return; B;",
        "early(n);",
        "*t = n && met(me);",
        "*t = n ? work_group_reduce_add(me) : 0;",
        "switch (n) { case 1: B; }",
        "for (;;) { B; if (n) break; }",
        "while (n--) { B; if (me) continue; *t = 1; }",
        "while (n && t[0]) B;",
        "while (met(n)) {}",
        "top: B; if (n--) goto top;",
        "while (n--) B; while (n--) B; while (n--) B; while (n--) B; while (n--) B;"
      })
  void allElseIsDoubtful(String body) {
    assertThat(isDoubtful(body)).isTrue();
  }
}
