package dev.sluice.internal.compiler.opencl2;

import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Space;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.rewrite.HiddenParameter;
import dev.sluice.internal.compiler.rewrite.Library;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.syntax.Quote;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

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
            && call.name().equals("work_group_broadcast")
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
    String name = call.name();
    return switch (name) {
      case "work_group_barrier" -> call.with("barrier", List.of(call.argument(0)));
      case "get_enqueued_local_size" -> call.with("get_local_size", call.arguments());
      case "get_local_linear_id" -> localLinearId(at);
      case "get_global_linear_id" ->
          Quote.expr(
              at,
              "((get_global_id(2) - get_global_offset(2)) * get_global_size(1) + get_global_id(1) -"
                  + " get_global_offset(1)) * get_global_size(0) + get_global_id(0) -"
                  + " get_global_offset(0)");
      case "work_group_any", "work_group_all" ->
          call(
              call.with(
                  name.endsWith("any") ? "work_group_reduce_max" : "work_group_reduce_min",
                  List.of(Quote.expr(at, "(int)((int)$0 != 0)", call.argument(0)))));
      case "work_group_broadcast" ->
          instance(call, "broadcast", ((Expr.Call) linearBroadcast(call)).argument(1));
      default ->
          name.startsWith("work_group_reduce_") || name.startsWith("work_group_scan_")
              ? instance(
                  call,
                  operation(call),
                  Expr.number(name.contains("exclusive") ? 0 : name.contains("inclusive") ? 1 : 2))
              : call;
    };
  }

  static String operation(Expr.Call call) {
    String operation = call.name().substring(call.name().lastIndexOf('_') + 1);
    if (!Set.of("add", "min", "max", "mul").contains(operation)) {
      throw call.at().error("Sluice has no fallback for " + call.name());
    }
    return operation;
  }

  static Type.Scalar scalar(Expr.Call call) {
    if (!(Types.promoted(Types.of(call.argument(0))) instanceof Type.Scalar scalar)) {
      throw call.at()
          .error(
              call.name()
                  + " takes an integer or a floating-point scalar, and Sluice cannot tell that this"
                  + " is one",
              "cast the argument to the type that is meant");
    }
    return scalar.isFloating() ? scalar : Type.Scalar.integer(scalar.bytes(), scalar.isUnsigned());
  }

  static String identity(String operation, Type.Scalar type) {
    if (operation.equals("add") || operation.equals("mul")) {
      return operation.equals("add") ? "0" : "1";
    }
    if (type.isFloating()) {
      return operation.equals("min") ? "INFINITY" : "-INFINITY";
    }
    return operation.equals("min")
        ? type.name() + "_MAX"
        : type.isUnsigned() ? "0" : type.name() + "_MIN";
  }

  private Expr instance(Expr.Call call, String operation, Expr second) {
    Type.Scalar type = scalar(call);
    String name = "sluice_group_" + operation + "_" + type.spelling();
    instances.computeIfAbsent(
        name,
        key -> {
          Map<String, String> defines = new HashMap<>(Map.of("NAME", name, "T", type.spelling()));
          if (!operation.equals("broadcast")) {
            defines.put("IDENTITY", identity(operation, type));
            defines.put(
                "COMBINE(a,b)",
                operation.equals("add")
                    ? "(a + b)"
                    : operation.equals("mul")
                        ? "(a * b)"
                        : (type.isFloating() ? "f" : "") + operation + "(a, b)");
          }
          return Library.shipped("collectives.cl", defines);
        });
    return new Expr.Call(name, List.of(call.argument(0), second, scratch.ref()), type, call.at());
  }
}
