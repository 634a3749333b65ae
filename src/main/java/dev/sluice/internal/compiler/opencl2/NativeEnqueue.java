package dev.sluice.internal.compiler.opencl2;

import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.rewrite.Generated;
import dev.sluice.internal.compiler.rewrite.HiddenParameter;
import dev.sluice.internal.compiler.rewrite.Library;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.syntax.Quote;
import java.util.List;

/** Lets the host see the failures of a device's own {@code enqueue_kernel}. */
public final class NativeEnqueue {
  private NativeEnqueue() {}

  /**
   * Keeps enqueues native, and makes one that fails store its error in the header of {@link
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
            Quote.stmt(
                Position.GENERATED,
                "if ($0 != 0) $1[$2] = $0; return $0;",
                status,
                errors,
                ChildQueue.struct("sluice_queue").word("failures")),
            Position.GENERATED);
    Unit noting =
        Rewriter.bottomUp(
                expr ->
                    expr.is(BuiltIn.ENQUEUE_KERNEL)
                        ? Generated.call(check.name(), List.of(expr, errors.ref()), expr.at())
                        : expr)
            .unit(source);
    return Library.addFirst(HiddenParameter.pass(noting, errors), List.of(check));
  }
}
