package dev.sluice.internal.compiler.coroutine;

import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.Constants;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Node;
import dev.sluice.internal.compiler.ast.Space;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.rewrite.Generated;
import dev.sluice.internal.compiler.rewrite.Relocation;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Refuses a stage that keeps a pointer into its own memory where no {@link Relocation} finds it. A
 * stage's frames move when its program's rings grow.
 */
final class HiddenPointers {
  private HiddenPointers() {}

  /** Takes the variables of a work-item's frame, and those of its group's. */
  static void refuse(Stmt.Block code, List<Variable> own, List<Variable> shared) {
    Set<Variable> numbers = addressesAsNumbers(code);
    for (Variable variable : Generated.concat(own, shared)) {
      if (numbers.contains(variable) || hides(variable.type(), shared.contains(variable))) {
        throw variable
            .at()
            .error(
                "'"
                    + variable.name()
                    + "' keeps an address of private or local memory, which may move while a"
                    + " channel kernel waits",
                "keep an index, or a private pointer that is in no union");
      }
    }
  }

  private static boolean mayMove(Type pointer) {
    Space space = pointer.pointee().space();
    return Types.isAddress(pointer) && space != Space.GLOBAL && space != Space.CONSTANT;
  }

  private static boolean hides(Type type, boolean isHidden) {
    Type leaf = type.innermost();
    return leaf.isStruct() && leaf.bare() instanceof Type.Tagged tagged
        ? tagged.members().stream()
            .anyMatch(field -> hides(field.type(), isHidden || tagged.keyword().equals("union")))
        : isHidden && mayMove(leaf);
  }

  /** Returns the variables that get such an address as a number, if any number becomes one. */
  private static Set<Variable> addressesAsNumbers(Stmt.Block code) {
    Set<Variable> found = new HashSet<>();
    boolean comesBack =
        code.all(Expr.Cast.class).stream()
            .anyMatch(
                cast ->
                    mayMove(cast.type())
                        && Types.of(cast.operand()).isIntegral()
                        && !Constants.isNull(cast.operand()));
    Predicate<Node> isAddress =
        node ->
            node instanceof Expr.Cast cast
                ? cast.type().isIntegral() && mayMove(Types.of(cast.operand()))
                : node instanceof Expr.Ref ref && found.contains(ref.variable());
    for (int before = -1; comesBack && before < found.size(); ) {
      before = found.size();
      code.walk(
          node -> {
            if (node instanceof Stmt.Declare declare
                && declare.initial() != null
                && declare.initial().contains(isAddress)) {
              noteNumber(declare.variable().ref(), found);
            } else if (node instanceof Expr.Assign assign && assign.value().contains(isAddress)) {
              noteNumber(assign.target(), found);
            }
          });
    }
    return found;
  }

  /** A pointer is relocated, and a narrower number holds no address. */
  private static void noteNumber(Expr target, Set<Variable> found) {
    Type leaf = Types.of(target).innermost();
    if (leaf.isStruct() || (leaf.isIntegral() && leaf.scalar().bytes() == Long.BYTES)) {
      Uses.root(target).ifPresent(found::add);
    }
  }
}
