package dev.sluice.internal.compiler.bounds;

import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.Constants;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Layout;
import dev.sluice.internal.compiler.ast.Node;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Unit;

/** Finds out whether a program can make a pointer that lacks the alignment of its type. */
public final class Alignments {
  private Alignments() {}

  /** Returns the largest alignment that a pointer may lack, which is 1 if none can. */
  public static int inDoubt(Unit unit) {
    int[] most = {1};
    for (Routine routine : unit.routines()) {
      if (BoundsChecks.isUsers(routine)) {
        routine.body().walk(node -> most[0] = Math.max(most[0], raised(node)));
      }
    }
    return most[0];
  }

  private static int raised(Node node) {
    // To void and back, a pointer changes its type with no cast.
    if ((node instanceof Expr.Ref || node instanceof Expr.Member || Uses.calls(node, name -> true))
        && isVoidPointer(Types.of((Expr) node).innermost())) {
      return Layout.LARGEST_ALIGNMENT;
    }
    if (!(node instanceof Expr.Cast cast)
        || !cast.type().isPointer()
        || Constants.isNull(cast.operand())) {
      return 1;
    }
    Type from = Types.of(cast.operand());
    // From void, a pointer becomes any other with no cast.
    int wanted =
        cast.type().pointee().isVoid() ? Layout.LARGEST_ALIGNMENT : of(cast.type().pointee());
    return Types.isAddress(from) && of(from.pointee()) >= wanted ? 1 : wanted;
  }

  private static boolean isVoidPointer(Type type) {
    return type.isPointer() && (type.pointee().isVoid() || isVoidPointer(type.pointee()));
  }

  /** Returns 1 for a type whose alignment is not known. */
  public static int of(Type type) {
    return Layout.of(type).map(Layout::alignment).orElse(1);
  }
}
