package dev.sluice.internal.compiler.portability;

import dev.sluice.internal.compiler.analysis.BarrierPlaces;
import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Node;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.language.Space;
import java.util.Set;

/**
 * Drops {@code restrict} from a parameter through which work-items may exchange values. Compilers
 * conclude from it that a barrier leaves the memory as it is, and keep an old value.
 *
 * <pre>
 * void f(local int *restrict p) {            void f(local int *p) {
 *   *p = 0; barrier(...); g(*p);       =>      *p = 0; barrier(...); g(*p);
 * </pre>
 */
public final class SharedPointers extends Rewriter {
  private final Set<String> meeting;
  private final Set<String> fencingGlobal;
  private String routineName = "";
  private boolean hasChanged;

  private SharedPointers(Unit unit) {
    meeting = unit.reaching(SharedPointers::meets);
    fencingGlobal = unit.reaching(SharedPointers::mayFenceGlobal);
  }

  /** Returns the same unit if it has no such parameter. */
  public static Unit unrestricted(Unit unit) {
    if (unit.routines().stream()
        .flatMap(routine -> routine.parameters().stream())
        .noneMatch(SharedPointers::isAtRisk)) {
      return unit;
    }
    SharedPointers pass = new SharedPointers(unit);
    Unit result = unit.mapRoutines(pass::routine);
    return pass.hasChanged ? result : unit;
  }

  private static boolean meets(Node node) {
    return BarrierPlaces.isBarrier(node)
        || BarrierPlaces.isCollective(node)
        || node.is(BuiltIn.GRID_BARRIER);
  }

  private static boolean mayFenceGlobal(Node node) {
    return meets(node) && (!node.is(BuiltIn.BARRIER) || !fencesOnlyLocal((Expr.Call) node));
  }

  private static boolean fencesOnlyLocal(Expr.Call barrier) {
    return !barrier.arguments().isEmpty()
        && barrier.argument(0) instanceof Expr.Name flags
        && flags.text().equals("CLK_LOCAL_MEM_FENCE");
  }

  private static boolean isAtRisk(Variable variable) {
    Type type = variable.type();
    return variable.kind() == Variable.Kind.PARAMETER
        && type.isPointer()
        && type.has("restrict")
        && !type.pointee().has("const")
        && type.pointee().space() != Space.CONSTANT;
  }

  @Override
  public Routine routine(Routine routine) {
    routineName = routine.name();
    return meeting.contains(routineName) ? super.routine(routine) : routine;
  }

  @Override
  protected Variable declared(Variable variable) {
    Type type = variable.type();
    if (!isAtRisk(variable)
        || (type.pointee().space() == Space.GLOBAL && !fencingGlobal.contains(routineName))) {
      return variable;
    }
    hasChanged = true;
    return variable.copy(
        type.unqualified().qualified(type.space(), type.inherited()), variable.kind());
  }
}
