package dev.sluice.internal.compiler.portability;

import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Builtins;
import dev.sluice.internal.compiler.ast.Constants;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Node;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.language.Operator;
import dev.sluice.internal.compiler.language.Space;
import dev.sluice.internal.compiler.rewrite.Contraction;
import dev.sluice.internal.compiler.rewrite.Generated;
import dev.sluice.internal.compiler.syntax.Quote;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Small rewrites that make source written for one compiler acceptable to all. */
public final class Portability {
  private Portability() {}

  /** No pass follows a call through an alias, and PoCL crashes on one. */
  public static void refuseAliases(Unit unit) {
    for (Routine routine : unit.all(Routine.class)) {
      if (routine.attribute("alias").isPresent()) {
        throw routine
            .at()
            .error("the attribute 'alias' is not supported", "call the other function from a body");
      }
    }
  }

  /** Makes each barrier with a global fence a grid barrier. */
  public static Unit gridBarriers(Unit unit) {
    GlobalFences fences = new GlobalFences(unit);
    return Rewriter.bottomUp(
            expr ->
                expr instanceof Expr.Call call
                        && call.builtIn().isBarrier()
                        && !call.arguments().isEmpty()
                        && !fences.isNeverIn(call.argument(0))
                    ? gridBarrier(call)
                    : expr)
        .unit(unit);
  }

  /** Flags that are not spelled out in the call are tested when it runs. */
  private static Expr gridBarrier(Expr.Call call) {
    Expr flags = call.argument(0);
    Expr grid = call.with("grid_barrier", List.of());
    if (isSpelledOut(flags)) {
      return Builtins.fencesGlobal(call) ? Uses.afterArguments(call, 0, grid) : call;
    }
    return Uses.afterArguments(
        call,
        1,
        Quote.expr(
            call.at(),
            "(($0) & CLK_GLOBAL_MEM_FENCE) ? $1 : barrier(CLK_LOCAL_MEM_FENCE)",
            flags,
            grid));
  }

  private static boolean isSpelledOut(Expr flags) {
    return (flags instanceof Expr.Binary pair && pair.op() == Operator.OR)
        ? isSpelledOut(pair.left()) && isSpelledOut(pair.right())
        : flags instanceof Expr.Name || Constants.is(flags, 0);
  }

  /** Returns whether a node means something only to an FPGA compiler. */
  public static boolean isFpgaOnly(Node node) {
    return node.is(BuiltIn.FPGA_REG);
  }

  /**
   * Drops what only an FPGA compiler understands, and the specifiers of functions, since under
   * {@code inline} C need not keep a definition.
   */
  public static Unit withoutFpgaHints(Unit unit) {
    Unit plain =
        Rewriter.bottomUp(expr -> isFpgaOnly(expr) ? ((Expr.Call) expr).argument(0) : expr)
            .unit(unit);
    return plain
        .without(
            item ->
                item instanceof Stmt.Pragma pragma && pragma.text().contains("cl_intel_channels"))
        .mapRoutines(
            routine ->
                new Routine(
                    routine.name(),
                    routine.result(),
                    routine.parameters(),
                    routine.variadic(),
                    routine.definition(),
                    routine.isKernel(),
                    Set.of(),
                    routine.attributes(),
                    routine.at()));
  }

  /** Returns a unit whose helpers mean the same when they are inlined into their kernels. */
  public static Unit forInlining(Unit unit) {
    return withKernelsAfterHelpers(
        Contraction.offEverywhereOrNowhere(withLastingVariablesOutside(unit)));
  }

  /**
   * Moves a kernel to the end if one of its helpers is defined after it, and so may use what is
   * declared between the two.
   */
  private static Unit withKernelsAfterHelpers(Unit unit) {
    Set<String> defined = new HashSet<>();
    List<Unit.Item> items = new ArrayList<>();
    List<Routine> moved = new ArrayList<>();
    for (Unit.Item item : unit.items()) {
      if (!(item instanceof Routine routine) || routine.definition() == null) {
        items.add(item);
        continue;
      }
      defined.add(routine.name());
      if (!routine.isKernel()
          || unit.reachableFrom(routine).stream().map(Routine::name).allMatch(defined::contains)) {
        items.add(routine);
        continue;
      }
      moved.add(routine);
      if (!unit.reaching(node -> Uses.calls(node, routine.name()::equals)).isEmpty()) {
        items.add(routine.prototype());
      }
    }
    return new Unit(items).with(List.of(), moved);
  }

  /**
   * Moves the constants and static variables of functions to program scope, so that their bodies
   * can be inlined.
   */
  public static Unit withLastingVariablesOutside(Unit unit) {
    return LastingVariables.outside(unit);
  }

  /**
   * Declares a kernel's local memory at its outermost scope, where inlining or an FPGA design has
   * put it deeper.
   */
  public static Routine withLocalsOutermost(Routine kernel) {
    List<Stmt> locals = new ArrayList<>();
    Stmt.Block rest =
        new Rewriter() {
          @Override
          public Expr expr(Expr expr) {
            return expr;
          }

          @Override
          public Stmt stmt(Stmt stmt) {
            return stmt instanceof Stmt.Declare declare
                    && declare.variable().type().space() == Space.LOCAL
                    && locals.add(stmt)
                ? Stmt.nothing()
                : stmt.map(this);
          }
        }.block(kernel.body());
    return kernel.isKernel()
        ? kernel.withBody(Stmt.of(Generated.concat(locals, rest.statements())))
        : kernel;
  }

  /**
   * Makes each local scalar an array of length 1, since old AMD compilers give two such scalars one
   * address.
   */
  public static Unit localScalarsAsArrays(Unit unit) {
    return new Rewriter() {
      @Override
      protected Variable declared(Variable variable) {
        return isLocalScalar(variable)
            ? variable.copy(Type.array(variable.type(), 1), variable.kind())
            : variable;
      }

      @Override
      public Expr expr(Expr expr) {
        return expr instanceof Expr.Ref ref && variable(ref.variable()) != ref.variable()
            ? new Expr.Index(ref.map(this), Expr.number(0), ref.at())
            : expr.map(this);
      }
    }.unit(unit);
  }

  /** Returns whether some routine declares two or more local scalars. */
  public static boolean hasSeveralLocalScalars(Unit unit) {
    return unit.routines().stream()
        .anyMatch(
            routine ->
                Uses.declared(routine.body()).stream().filter(Portability::isLocalScalar).count()
                    > 1);
  }

  private static boolean isLocalScalar(Variable variable) {
    return variable.type().space() == Space.LOCAL && !variable.type().isArray();
  }
}
