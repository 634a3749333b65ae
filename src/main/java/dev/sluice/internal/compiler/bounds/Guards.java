package dev.sluice.internal.compiler.bounds;

import dev.sluice.internal.compiler.ast.Constants;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Layout;
import dev.sluice.internal.compiler.ast.Operator;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.syntax.Quote;
import java.util.List;
import java.util.stream.Stream;

/**
 * Writes the tests of one routine. An access becomes {@code (steps, tests ? access : (note,
 * zero))}.
 */
final class Guards {
  private final BoundsChecks pass;
  private final boolean namesWorkItem;

  Guards(BoundsChecks pass, Routine routine) {
    this.pass = pass;
    // A question about the work-item would make a single stage look like a range.
    namesWorkItem = !pass.inSingleStages.contains(routine.name());
  }

  /** A condition that an access must meet, and the call that reports its failure. */
  record Test(Expr holds, Expr note) {}

  static Expr after(List<Expr> steps, Expr value) {
    return Stream.concat(steps.stream(), Stream.of(value))
        .reduce((left, right) -> new Expr.Binary(Operator.COMMA, left, right, value.at()))
        .orElseThrow();
  }

  Expr note(Position at, boolean writes, Expr name, Expr offset, Expr bytes, Expr size) {
    return Quote.expr(
        at,
        "sluice_note($0, $1, $2, $3, $4, $5, "
            + (namesWorkItem
                ? "get_global_id(0), get_global_id(1), get_global_id(2))"
                : "0, 0, 0)"),
        pass.slot,
        pass.table.site(new CheckTable.Site(at, writes, namesWorkItem)),
        name,
        offset,
        bytes,
        size);
  }

  /** Returns the test that so many elements, from an index on, lie in a pointer's extent. */
  Test within(
      Expr pointer,
      Extent extent,
      Expr index,
      Expr count,
      Type element,
      Position at,
      boolean writes) {
    Expr size =
        Layout.of(element)
            .map(layout -> Expr.number(Math.max(1, layout.size())))
            .orElse(
                element.isVoid() || element.equals(Type.UNKNOWN)
                    ? Expr.number(1)
                    : new Expr.TypeQuery(Operator.SIZE_OF, element.unqualified(), at));
    if (extent.start() instanceof Expr.Ref first
        && pointer.refersTo(first.variable())
        && Constants.is(count, 1)) {
      return new Test(
          Quote.expr(at, "sluice_below($0, $1 / $2)", index, extent.bytes(), size),
          note(
              at,
              writes,
              extent.name(),
              Quote.expr(at, "(ulong)$0 * $1", index, size),
              extent.bytes(),
              size));
    }
    Expr offset =
        Quote.expr(
            at,
            "(ulong)$0 - (ulong)$1 + (ulong)$2 * $3",
            pointer,
            new Expr.Cast(
                new Type.Pointer(Type.Scalar.VOID.in(Types.of(pointer).pointee().space())),
                extent.start(),
                at),
            index,
            size);
    Expr worst =
        Constants.is(count, 1)
            ? offset
            : Quote.expr(at, "(long)$0 < 0 ? $0 : $0 + ((ulong)$1 - 1) * $2", offset, count, size);
    return new Test(
        Quote.expr(at, "sluice_fits($0, (ulong)$1 * $2, $3)", offset, count, size, extent.bytes()),
        note(at, writes, extent.name(), worst, extent.bytes(), size));
  }

  static Expr guarded(List<Expr> steps, List<Test> tests, Expr done, Type type) {
    Position at = done.at();
    Type plain = type.unqualified();
    Expr zero =
        plain.equals(Type.UNKNOWN)
            ? Expr.number(0)
            : new Expr.Cast(
                plain,
                plain.isStruct() ? new Expr.Braces(List.of(Expr.number(0)), at) : Expr.number(0),
                at);
    Expr result = plain.isVoid() ? new Expr.Cast(plain, done, at) : done;
    for (int i = tests.size() - 1; i >= 0; i--) {
      result =
          new Expr.Conditional(
              tests.get(i).holds, result, after(List.of(tests.get(i).note), zero), at);
    }
    // A choice promotes a narrow number, which a cast undoes.
    return plain.isIntegral() && plain.lanes() == 1
        ? new Expr.Cast(plain, after(steps, result), at)
        : after(steps, result);
  }
}
