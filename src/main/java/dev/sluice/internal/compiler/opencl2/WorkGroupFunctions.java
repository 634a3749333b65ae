package dev.sluice.internal.compiler.opencl2;

import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.initialiser.Combiner;
import dev.sluice.internal.compiler.language.Space;
import dev.sluice.internal.compiler.rewrite.HiddenParameter;
import dev.sluice.internal.compiler.rewrite.Library;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.syntax.Quote;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Gives OpenCL 1.2 the work-group functions and the linear ids. */
public final class WorkGroupFunctions {
  /** The name of the hidden parameter, which is local memory. */
  public static final String SCRATCH = "sluice_scratch";

  private final Variable scratch =
      Variable.parameter(SCRATCH, new Type.Pointer(Type.Scalar.ULONG.in(Space.LOCAL)));
  private final Map<String, Unit> instances = new LinkedHashMap<>();

  private WorkGroupFunctions() {}

  /** Returns the size of {@link #SCRATCH}, as collectives.cl lays it out. */
  public static long scratchBytes(long groupItems) {
    return 8 * (groupItems + 32);
  }

  public static Unit lower(Unit unit) {
    WorkGroupFunctions pass = new WorkGroupFunctions();
    Unit rewritten =
        Rewriter.bottomUp(
                expr ->
                    expr instanceof Expr.Call call && unit.isBuiltIn(call) ? pass.call(call) : expr)
            .unit(unit);
    return HiddenParameter.pass(
        Library.addFirst(
            rewritten,
            pass.instances.values().stream()
                .flatMap(instance -> instance.items().stream())
                .toList()),
        pass.scratch);
  }

  static Expr localLinearId(Position at) {
    return linearId(
        Quote.expr(at, "get_local_id(0)"),
        Quote.expr(at, "get_local_id(1)"),
        Quote.expr(at, "get_local_id(2)"));
  }

  private static Expr linearId(Expr x, Expr y, Expr z) {
    return Quote.expr(
        x.at(), "((size_t)$2 * get_local_size(1) + $1) * get_local_size(0) + $0", x, y, z);
  }

  /**
   * Returns a broadcast with one index in the place of two or three. Any other expression stays.
   */
  static Expr linearBroadcast(Expr expr) {
    return expr instanceof Expr.Call call
            && call.is(BuiltIn.WORK_GROUP_BROADCAST)
            && call.arguments().size() > 2
        ? call.with(
            call.name(),
            List.of(
                call.argument(0),
                linearId(
                    call.argument(1),
                    call.argument(2),
                    call.arguments().size() > 3 ? call.argument(3) : Expr.number(0))))
        : expr;
  }

  private Expr call(Expr.Call call) {
    Position at = call.at();
    return switch (call.builtIn()) {
      case WORK_GROUP_BARRIER ->
          Uses.afterArguments(call, 1, call.with("barrier", List.of(call.argument(0))));
      case GET_ENQUEUED_LOCAL_SIZE -> call.with("get_local_size", call.arguments());
      case GET_LOCAL_LINEAR_ID -> localLinearId(at);
      case GET_GLOBAL_LINEAR_ID ->
          Quote.expr(
              at,
              "((get_global_id(2) - get_global_offset(2)) * get_global_size(1) + get_global_id(1) -"
                  + " get_global_offset(1)) * get_global_size(0) + get_global_id(0) -"
                  + " get_global_offset(0)");
      case WORK_GROUP_ANY, WORK_GROUP_ALL ->
          call(
              call.with(
                  call.is(BuiltIn.WORK_GROUP_ANY)
                      ? "work_group_reduce_max"
                      : "work_group_reduce_min",
                  List.of(Quote.expr(at, "(int)((int)$0 != 0)", call.argument(0)))));
      case WORK_GROUP_BROADCAST ->
          instance(call, null, ((Expr.Call) linearBroadcast(call)).argument(1));
      case WORK_GROUP_SCAN_EXCLUSIVE -> instance(call, operation(call), Expr.number(0));
      case WORK_GROUP_SCAN_INCLUSIVE -> instance(call, operation(call), Expr.number(1));
      case WORK_GROUP_REDUCE -> instance(call, operation(call), Expr.number(2));
      default -> call;
    };
  }

  static Combiner operation(Expr.Call call) {
    return Combiner.of(call)
        .orElseThrow(() -> call.at().error("Sluice has no fallback for " + call.name()));
  }

  private static Type.Scalar scalar(Expr.Call call) {
    // The value is a scalar, so a condition of an unknown type in it is no vector.
    Type type =
        call.argument(0) instanceof Expr.Conditional choice
            ? Types.common(Types.of(choice.then()), Types.of(choice.otherwise()))
            : Types.promoted(Types.of(call.argument(0)));
    if (!(type instanceof Type.Scalar scalar)) {
      throw call.at()
          .error(
              call.name()
                  + " takes an integer or a floating-point scalar, and Sluice cannot tell that this"
                  + " is one",
              "cast the argument to the type that is meant");
    }
    return scalar.standard();
  }

  static String identity(Combiner operation, Type.Scalar type) {
    if (operation == Combiner.ADD || operation == Combiner.MUL) {
      return operation == Combiner.ADD ? "0" : "1";
    }
    if (type.isFloating()) {
      return operation == Combiner.MIN ? "INFINITY" : "-INFINITY";
    }
    String limits = type.name().replace("SHORT", "SHRT");
    return operation == Combiner.MIN ? limits + "_MAX" : type.isUnsigned() ? "0" : limits + "_MIN";
  }

  static String combination(Combiner operation, Type.Scalar type, String left, String right) {
    return switch (operation) {
      case ADD -> "(" + left + " + " + right + ")";
      case MUL -> "(" + left + " * " + right + ")";
      default -> (type.isFloating() ? "f" : "") + operation + "(" + left + ", " + right + ")";
    };
  }

  /** A broadcast has no operation. */
  private Expr instance(Expr.Call call, @Nullable Combiner operation, Expr second) {
    Type.Scalar type = scalar(call);
    String name =
        "sluice_group_" + (operation == null ? "broadcast" : operation) + "_" + type.spelling();
    instances.computeIfAbsent(
        name,
        key -> {
          Map<String, String> defines = new HashMap<>(Map.of("NAME", name, "T", type.spelling()));
          if (operation != null) {
            defines.put("IDENTITY", identity(operation, type));
            defines.put("COMBINE(a,b)", combination(operation, type, "a", "b"));
          }
          return Library.shipped("collectives.cl", defines);
        });
    return new Expr.Call(name, List.of(call.argument(0), second, scratch.ref()), type, call.at());
  }
}
