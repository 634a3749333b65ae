package dev.sluice.internal.lower;

import dev.sluice.internal.analysis.Uses;
import dev.sluice.internal.lang.Position;
import dev.sluice.internal.lang.Quote;
import dev.sluice.internal.lang.Rewriter;
import dev.sluice.internal.lang.Routine;
import dev.sluice.internal.lang.Stmt;
import dev.sluice.internal.lang.Type;
import dev.sluice.internal.lang.Unit;
import dev.sluice.internal.lang.Variable;
import java.util.List;

/** Lets the host see the failures of a device's own {@code enqueue_kernel}. */
public final class NativeEnqueue {
  private NativeEnqueue() {}

  /**
   * Keeps enqueues native, and makes one that fails store its error in word 3 of {@link
   * DeviceEnqueue#QUEUE}, since the host would see none.
   */
  public static Unit checked(Unit source) {
    Variable errors = Variable.parameter(DeviceEnqueue.QUEUE, Type.globalPointer(Type.Scalar.INT));
    Variable status = Variable.parameter("status", Type.Scalar.INT);
    Routine check =
        Routine.helper(
            "sluice_checked",
            Type.Scalar.INT,
            List.of(status, errors),
            Quote.stmt(Position.GENERATED, "if ($0 != 0) $1[3] = $0; return $0;", status, errors),
            Position.GENERATED);
    Unit noting =
        Rewriter.bottomUp(
                expr ->
                    Uses.calls(expr, "enqueue_kernel"::equals)
                        ? Generated.call(check.name(), List.of(expr, errors.ref()), expr.at())
                        : expr)
            .unit(source);
    boolean inGlobalBlock =
        noting.all(Stmt.Declare.class).stream()
            .anyMatch(global -> global.variables().contains(errors));
    return inGlobalBlock
        ? source
        : Library.addFirst(HiddenParameter.pass(noting, errors), List.of(check));
  }
}
