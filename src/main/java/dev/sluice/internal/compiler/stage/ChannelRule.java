package dev.sluice.internal.compiler.stage;

import dev.sluice.internal.compiler.analysis.ChannelCall;
import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.rewrite.Lifting;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.syntax.Quote;

/**
 * Gives every form of channel call one shape: an attempt to move a value, which may fail if it does
 * not block.
 */
public abstract class ChannelRule implements Lifting.Rule {
  /**
   * Emits the move from or into a variable. For a call that does not block, it sets {@code moved}.
   */
  protected abstract void transfer(ChannelCall call, Expr value, Expr moved, Lifting.Output out);

  @Override
  public final Expr replace(Expr.Call lifted, Lifting.Output out) {
    ChannelCall call = ChannelCall.of(lifted);
    Position at = lifted.at();
    String name = call.channel().name() + "_value";
    Type element = call.element();
    Expr value =
        call.writes()
            ? out.held(
                name,
                element,
                call.byPointer() ? Lifting.pointee(lifted.argument(1)) : lifted.argument(1))
            : out.temporary(name, element).ref();
    Expr moved =
        call.blocking() ? Expr.number(1) : out.temporary("sluice_moved", Type.Scalar.BOOL).ref();
    if (!call.writes() && !call.blocking() && !element.isStruct()) {
      out.emit(Quote.stmt(at, "$0 = 0;", value));
    }
    transfer(call, value, moved, out);
    if (call.byPointer()) {
      if (!call.writes()) {
        // The pointer is evaluated also where nothing is stored through it.
        Expr pointer = lifted.argument(1);
        Expr place =
            call.blocking() || !Uses.acts(pointer)
                ? pointer
                : out.held(name + "_place", Types.value(Types.of(pointer)), pointer);
        out.emit(
            Quote.stmt(
                at,
                call.blocking() ? "$1 = $2;" : "if ($0) $1 = $2;",
                moved,
                Lifting.pointee(place),
                value));
      }
      return Quote.expr(at, "$0 ? 0 : -1", moved);
    }
    if (!call.writes() && !call.blocking()) {
      out.emit(Quote.stmt(at, "$0 = $1;", Lifting.pointee(lifted.argument(1)), moved));
    }
    return !call.writes() ? value : call.blocking() ? Lifting.VOID : moved;
  }
}
