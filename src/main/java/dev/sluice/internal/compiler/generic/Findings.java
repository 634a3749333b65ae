package dev.sluice.internal.compiler.generic;

import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Node;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.language.Space;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** What the inferences for the routines of one unit share. */
final class Findings {
  /** Ends the attempt to give each pointer one space. */
  static final class SeveralSpaces extends RuntimeException {
    private static final long serialVersionUID = 1;
  }

  final Unit unit;

  /** Whether a pointer may stay generic. */
  final boolean atRunTime;

  /** The copies of each routine, by the spaces of their arguments. */
  final Map<String, Map<String, List<Routine>>> copies = new HashMap<>();

  final Set<String> inProgress = new HashSet<>();

  /** Whether the unit means something else in OpenCL 1.2, or nothing. */
  boolean needed;

  boolean fieldChanged;

  /** Whether two pointers to one pointer disagree about its space. */
  boolean disagrees;

  /** Whether a pointer outside private memory becomes a number. */
  boolean makesNumbers;

  /** Whether a number becomes a pointer whose space nothing shows. */
  boolean makesPointers;

  /** Whether an open pointer may lie in memory that has another type, and so change unseen. */
  boolean reinterprets;

  /** Whether one pointer must take addresses both in constant memory and outside it. */
  boolean mixesConstant;

  Findings(Unit unit, boolean atRunTime) {
    this.unit = unit;
    this.atRunTime = atRunTime;
    reinterprets = !unit.reaching(Findings::reinterprets).isEmpty();
  }

  private static boolean reinterprets(Node node) {
    if (node instanceof Expr.Member member) {
      return Types.of(member.base()).bare() instanceof Type.Tagged whole
          && whole.isUnion()
          && whole.members().size() > 1
          && holdsOpen(Types.of(member));
    }
    return node instanceof Expr.Cast cast
        && cast.type().isPointer()
        && Types.isAddress(Types.of(cast.operand()))
        && holdsOpen(cast.type().pointee())
        && !Types.same(cast.type().pointee(), Types.of(cast.operand()).pointee());
  }

  /** Sluice's own structs are seen with one type alone. */
  private static boolean holdsOpen(Type type) {
    Type leaf = type.innermost();
    if (leaf.isStruct() && leaf.bare() instanceof Type.Tagged struct) {
      return !struct.tag().startsWith("sluice_")
          && struct.members().stream().anyMatch(field -> holdsOpen(field.type()));
    }
    return PointerTypes.isOpen(leaf);
  }

  /** Notes that a pointer into one space gets a value that points into another. */
  void meet(Space own, Space given) {
    mixesConstant |=
        own != Space.NONE
            && given != Space.NONE
            && (own == Space.CONSTANT) != (given == Space.CONSTANT);
  }

  /** Notes a call of a kernel, whose parameters keep their spaces. */
  void pass(Expr.Call call, Routine kernel) {
    for (int i = 0; i < Math.min(call.arguments().size(), kernel.parameters().size()); i++) {
      meet(
          PointerTypes.space(kernel.parameters().get(i).type()),
          PointerTypes.space(Types.of(call.argument(i))));
    }
  }

  void restart() {
    copies.clear();
    fieldChanged = false;
    disagrees = false;
    makesPointers = false;
  }

  boolean isUndecided() {
    return disagrees || (reinterprets && needed) || (makesNumbers && makesPointers);
  }
}
