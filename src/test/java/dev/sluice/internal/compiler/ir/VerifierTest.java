package dev.sluice.internal.compiler.ir;

import static dev.sluice.internal.compiler.ast.Type.Scalar.INT;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.ir.verifier.Verifier;
import dev.sluice.internal.compiler.source.Position;
import java.util.List;
import org.junit.jupiter.api.Test;

class VerifierTest {
  private static final Storage CELLS =
      new Storage.Array(Variable.automatic("cells", INT), "", INT, 4);
  private static final MemoryAccess.Place FIRST = new MemoryAccess.Place(CELLS, Value.of(0), 1);

  private final Value loaded = Value.variable(INT, "loaded");
  private final Effect load = new MemoryAccess.Load(Value.TRUE, FIRST, loaded, Position.GENERATED);

  private static Effect store(Value guard, Value value) {
    return new MemoryAccess.Store(guard, FIRST, value, Position.GENERATED);
  }

  private static void assertBreaks(String rule, Effect... effects) {
    assertThatThrownBy(() -> Verifier.verify(List.of(effects))).hasMessageContaining(rule);
  }

  @Test
  void aVariableIsDefinedOnceAndBeforeItsUses() {
    Verifier.verify(List.of(load, store(Value.TRUE, loaded.plus(1))));
    assertBreaks("before it is used", store(Value.TRUE, loaded.plus(1)), load);
    assertBreaks("a new variable", load, load);
  }

  @Test
  void whatALoopComputesIsNotVisibleAfterIt() {
    Effect inner = store(Value.TRUE, loaded.plus(1));
    assertBreaks(
        "before it is used",
        new Effect.Loop(
            Value.TRUE,
            List.of(),
            List.of(load, inner),
            Value.FALSE,
            List.of(),
            Position.GENERATED),
        inner);
  }

  @Test
  void typesGuardsAndRangesAreChecked() {
    assertBreaks("a guard must be a truth value", load, store(loaded, loaded));
    assertBreaks("its cells' type", store(Value.TRUE, Value.of(1)));
    assertBreaks(
        "must lie in its array", new Effect.Move(Value.TRUE, (Storage.Array) CELLS, 0, 4, 1));
    assertBreaks("must stand in a block", new Effect.Exit(Value.TRUE));
  }
}
