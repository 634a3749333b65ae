package dev.sluice.internal.compiler.opencl2;

import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.rewrite.Generated;
import dev.sluice.internal.compiler.source.Position;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Makes each block at program scope a function, so that all code of a unit is in its routines. Such
 * a block captures nothing, and its variable never changes. For the same reason, a static block
 * variable becomes an automatic one.
 *
 * <pre>
 * void (^b)(void) = ^{ f(); };        void b_sluice_block(void) { f(); }
 * b();                          =>    b_sluice_block();
 * enqueue_kernel(..., b);             enqueue_kernel(..., ^{ b_sluice_block(); });
 * </pre>
 */
public final class LastingBlocks extends Rewriter {
  private static final String SUFFIX = "_sluice_block";

  private final Map<Variable, Routine> functions = new HashMap<>();

  private LastingBlocks() {}

  /** Returns the same unit if it has no such block. */
  public static Unit asFunctions(Unit unit) {
    if (unit.all(Stmt.Declare.class).stream().noneMatch(LastingBlocks::declaresOne)
        && unit.reaching(node -> node instanceof Stmt.Declare declare && declaresOne(declare))
            .isEmpty()) {
      return unit;
    }
    LastingBlocks pass = new LastingBlocks();
    List<Unit.Item> items = new ArrayList<>();
    for (Unit.Item item : unit.items()) {
      if (item instanceof Stmt.Declare global && declaresOne(global)) {
        items.addAll(pass.define(global, global.initial()));
      } else {
        items.add(item instanceof Routine routine ? pass.routine(routine) : item);
      }
    }
    return new Unit(items);
  }

  /** Returns whether a unit has a function that its source writes as a block. */
  public static boolean wereIn(Unit unit) {
    return unit.routines().stream().anyMatch(routine -> routine.name().endsWith(SUFFIX));
  }

  private static boolean declaresOne(Stmt.Declare declare) {
    return isLastingBlock(declare.variable());
  }

  private static boolean isLastingBlock(Variable variable) {
    return variable.type().bare() instanceof Type.Closure && !variable.isPerCall();
  }

  /** Returns what takes the place of a declaration. One that is not legal stays, to be refused. */
  private List<Unit.Item> define(Stmt.Declare global, @Nullable Expr initial) {
    Variable variable = global.variable();
    if (initial instanceof Expr.Cast cast) {
      return define(global, cast.operand());
    }
    Routine same = functionOf(initial);
    if (same != null) {
      functions.put(variable, same);
      return List.of();
    }
    if (!(initial instanceof Expr.Closure block)) {
      return List.of(global);
    }
    Routine function =
        Routine.helper(
            variable.name() + SUFFIX,
            ((Type.Closure) variable.type().bare()).signature().result(),
            block.signature().parameters(),
            block.body(),
            block.at());
    functions.put(variable, function);
    return List.of(routine(function));
  }

  private @Nullable Routine functionOf(@Nullable Expr block) {
    return block instanceof Expr.Ref ref ? functions.get(ref.variable()) : null;
  }

  @Override
  protected Variable declared(Variable variable) {
    return isLastingBlock(variable) && variable.kind() == Variable.Kind.STATIC
        ? variable.copy(variable.type(), Variable.Kind.AUTOMATIC)
        : variable;
  }

  @Override
  public Expr expr(Expr expr) {
    Routine function = functionOf(expr instanceof Expr.Invoke call ? call.block() : expr);
    if (function == null) {
      return expr.map(this);
    }
    return expr instanceof Expr.Invoke call
        ? new Expr.Call(function.name(), exprs(call.arguments()), function.result(), call.at())
        : blockThatCalls(function);
  }

  private static Expr blockThatCalls(Routine function) {
    Position at = function.at();
    List<Variable> parameters =
        function.parameters().stream().map(own -> own.asParameter(own.type())).toList();
    Expr call = new Expr.Call(function.name(), Generated.refs(parameters), function.result(), at);
    Stmt body = function.result().isVoid() ? new Stmt.Evaluate(call) : new Stmt.Return(call, at);
    return new Expr.Closure(
        new Type.Signature(function.result(), parameters, false), body.asBlock(), at);
  }
}
