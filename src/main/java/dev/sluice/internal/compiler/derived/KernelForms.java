package dev.sluice.internal.compiler.derived;

import dev.sluice.internal.compiler.ast.Attribute;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.rewrite.Generated;
import dev.sluice.internal.compiler.rewrite.HiddenParameter;
import dev.sluice.internal.compiler.syntax.Quote;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Makes units that hold another form of one kernel. */
public final class KernelForms {
  private KernelForms() {}

  /** Returns a unit with only a kernel and what it calls. */
  public static Unit alone(Unit unit, Routine kernel) {
    Set<String> called = unit.reachableFrom(kernel.body());
    return unit.without(
        item ->
            item instanceof Routine routine
                && !routine.name().equals(kernel.name())
                && !called.contains(routine.name()));
  }

  /** Makes a kernel require a size of its work-groups. */
  public static Unit forGroup(Unit unit, Routine kernel, List<Long> group) {
    Attribute size =
        new Attribute("reqd_work_group_size", group.stream().map(Expr::number).toList());
    return alone(unit, kernel)
        .mapRoutines(
            routine ->
                routine.name().equals(kernel.name())
                    ? routine.withAttributes(Generated.concat(routine.attributes(), List.of(size)))
                    : routine);
  }

  /**
   * Returns a unit with only a kernel and what it calls, in which the kernel starts with one more
   * statement.
   */
  static Unit alone(Unit unit, Routine kernel, Stmt first) {
    return alone(unit, kernel)
        .mapRoutines(
            routine ->
                routine.name().equals(kernel.name())
                    ? routine.withBody(
                        new Stmt.Block(
                            Generated.concat(List.of(first), routine.body().statements()),
                            kernel.at()))
                    : routine);
  }

  /**
   * Gives a kernel one more parameter for each pointer to global memory, by which it moves that
   * pointer on, in bytes.
   */
  public static Unit shifted(Unit unit, Routine kernel, List<Integer> pointers) {
    List<Variable> parameters = new ArrayList<>(kernel.parameters());
    List<Stmt> start = new ArrayList<>();
    Map<Variable, Expr> moved = new HashMap<>();
    for (int index : pointers) {
      Variable given = parameters.get(index);
      Variable bytes = Variable.parameter("sluice_shift_" + given.name(), Type.Scalar.ULONG);
      Type type = new Type.Pointer(given.type().pointee());
      Variable own = Variable.automatic("sluice_slice_" + given.name(), type);
      parameters.add(bytes);
      start.add(
          new Stmt.Declare(
              own, Quote.expr(kernel.at(), "($0)((global char *)$1 + $2)", type, given, bytes)));
      moved.put(given, own.ref());
    }
    start.addAll(Rewriter.substituting(moved).block(kernel.body()).statements());
    return alone(unit, kernel)
        .without(
            item ->
                item instanceof Routine routine
                    && routine.name().equals(kernel.name())
                    && routine.definition() == null)
        .mapRoutines(
            routine ->
                routine.name().equals(kernel.name())
                    ? routine
                        .withSignature(routine.name(), routine.result(), parameters)
                        .withBody(new Stmt.Block(start, kernel.at()))
                    : routine);
  }

  /**
   * Returns a unit in which the first kernel also runs the second, and takes the parameters of
   * both. No kernel may be called in it. The parameters stay apart and lose {@code restrict}, so no
   * compiler can carry an unrounded value from one to the other.
   */
  public static Unit joined(Unit unit, Routine first, Routine second) {
    List<Variable> parameters = new ArrayList<>();
    List<Stmt> calls = new ArrayList<>();
    for (Routine part : List.of(first, second)) {
      List<Expr> arguments = new ArrayList<>();
      for (Variable own : part.parameters()) {
        Variable outer =
            Variable.parameter(
                "sluice_argument" + parameters.size(),
                own.type().isPointer() ? new Type.Pointer(own.type().pointee()) : own.type());
        parameters.add(outer);
        arguments.add(outer.ref());
      }
      calls.add(
          new Stmt.Evaluate(
              new Expr.Call("sluice_part_" + part.name(), arguments, Type.Scalar.VOID, part.at())));
    }
    Set<String> parts = Set.copyOf(List.of(first.name(), second.name()));
    return unit.without(
            item ->
                item instanceof Routine routine
                    && routine.isKernel()
                    && !parts.contains(routine.name()))
        .mapRoutines(
            routine ->
                routine.isKernel() && routine.definition() != null
                    ? Routine.helper(
                        "sluice_part_" + routine.name(),
                        routine.result(),
                        routine.parameters(),
                        routine.body(),
                        routine.at())
                    : routine)
        .without(item -> item instanceof Routine routine && routine.isKernel())
        .with(
            List.of(),
            List.of(Routine.kernel(first.name(), parameters, Stmt.of(calls), first.at())));
  }

  /**
   * Gives a kernel a last parameter that points to an int, and makes it do nothing unless that is
   * 0.
   */
  public static Unit gated(Unit unit, Routine kernel) {
    Variable stop = Variable.parameter("sluice_stop", Type.globalPointer(Type.Scalar.INT));
    return HiddenParameter.pass(
        alone(unit, kernel, Quote.stmt(kernel.at(), "if (*$0) return;", stop)), stop);
  }
}
