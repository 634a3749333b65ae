package dev.sluice.internal.compiler.bounds;

import dev.sluice.internal.compiler.ast.Constants;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Layout;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.bounds.report.Finding;
import dev.sluice.internal.compiler.language.Operator;
import dev.sluice.internal.compiler.language.Space;
import dev.sluice.internal.compiler.rewrite.Generated;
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
  record Test(Expr holds, Expr note) {
    Test {
      // Later passes can then tell the type of the choice.
      holds =
          holds instanceof Expr.Call call
              ? new Expr.Call(call.name(), call.arguments(), Type.Scalar.BOOL, call.at())
              : holds;
    }
  }

  static Expr after(List<Expr> steps, Expr value) {
    return Stream.concat(steps.stream(), Stream.of(value))
        .reduce((left, right) -> new Expr.Binary(Operator.COMMA, left, right, value.at()))
        .orElseThrow();
  }

  static String ids(boolean namesWorkItem) {
    return namesWorkItem ? "get_global_id(0), get_global_id(1), get_global_id(2)" : "0, 0, 0";
  }

  int site(Position at, boolean writes) {
    return pass.table.site(new CheckTable.Site(at, writes, namesWorkItem));
  }

  Expr note(Position at, boolean writes, Expr name, Expr offset, Expr bytes, Expr size) {
    return Quote.expr(
        at,
        "sluice_note($0, $1, $2, $3, $4, $5, " + ids(namesWorkItem) + ")",
        pass.slot,
        site(at, writes),
        name,
        offset,
        bytes,
        size);
  }

  /** Returns the call that notes a {@link Finding} which concerns no memory. */
  Expr report(Expr site, Expr finding) {
    return Quote.expr(
        site.at(),
        "sluice_note($0, $1, $2, 0, 0, 1, " + ids(namesWorkItem) + ")",
        pass.slot,
        site,
        finding);
  }

  private static Expr size(Type element, Position at) {
    return Layout.of(element)
        .map(layout -> Expr.number(Math.max(1, layout.size())))
        .orElse(
            element.isVoid() || element.equals(Type.UNKNOWN)
                ? Expr.number(1)
                : new Expr.TypeQuery(Operator.SIZE_OF, element.unqualified(), at));
  }

  /** Returns the bytes from the start of a pointer's extent to the element at an index. */
  static Expr offset(Expr pointer, Extent extent, Expr index, Type element, Position at) {
    return Quote.expr(
        at,
        "(ulong)$0 - (ulong)$1 + (ulong)$2 * $3",
        pointer,
        new Expr.Cast(
            new Type.Pointer(Type.Scalar.VOID.in(Types.of(pointer).pointee().space())),
            extent.start(),
            at),
        index,
        size(element, at));
  }

  /**
   * Returns the tests that so many elements, from an index on, are aligned and lie in a pointer's
   * extent.
   */
  List<Test> within(
      Expr pointer,
      Extent extent,
      Expr index,
      Expr count,
      Type element,
      Position at,
      boolean writes) {
    Test inside = inside(pointer, extent, index, count, element, at, writes);
    int alignment = Math.min(Alignments.of(element), pass.alignmentInDoubt);
    boolean isGlobal = element.space() == Space.GLOBAL;
    if (alignment == 1 || isStart(pointer, extent) || (!isGlobal && extent.equals(Extent.ANY))) {
      return List.of(inside);
    }
    // A compiler may give a variable the alignment that its accesses need, so its offsets count
    // too.
    Expr aligned = Quote.expr(at, "sluice_aligned((ulong)$0, $1)", pointer, alignment);
    Expr offset = offset(pointer, extent, Expr.number(0), element, at);
    return List.of(
        inside,
        new Test(
            isGlobal
                ? aligned
                : Quote.expr(at, "sluice_aligned($0, $1) || $2", offset, alignment, aligned),
            note(
                at,
                writes,
                Quote.expr(at, "$0 | $1", extent.name(), Finding.MISALIGNED.bits()),
                offset(pointer, extent, index, element, at),
                Expr.number(Alignments.of(element)),
                Expr.number(1))));
  }

  private static boolean isStart(Expr pointer, Extent extent) {
    return extent.start() instanceof Expr.Ref first && pointer.refersTo(first.variable());
  }

  Test inside(
      Expr pointer,
      Extent extent,
      Expr index,
      Expr count,
      Type element,
      Position at,
      boolean writes) {
    Expr size = size(element, at);
    if (isStart(pointer, extent) && Constants.is(count, 1)) {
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
    Expr offset = offset(pointer, extent, index, element, at);
    Expr worst =
        Constants.is(count, 1)
            ? offset
            : Quote.expr(at, "(long)$0 < 0 ? $0 : $0 + ((ulong)$1 - 1) * $2", offset, count, size);
    return new Test(
        Quote.expr(
            at,
            "sluice_fits($0, (ulong)$1 * $2, $3, $4)",
            offset,
            count,
            size,
            extent.bytes(),
            extent.name()),
        note(at, writes, extent.name(), worst, extent.bytes(), size));
  }

  static Expr guarded(List<Expr> steps, List<Test> tests, Expr done, Type type) {
    Position at = done.at();
    Type plain = type.unqualified();
    Expr zero = Generated.zero(type, at);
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
