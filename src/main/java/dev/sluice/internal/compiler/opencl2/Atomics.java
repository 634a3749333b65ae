package dev.sluice.internal.compiler.opencl2;

import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Node;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.language.Space;
import dev.sluice.internal.compiler.rewrite.Generated;
import dev.sluice.internal.compiler.rewrite.Library;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.syntax.Quote;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Expresses C11 atomics with those of OpenCL 1.2. {@link Prelude} has made their types plain. */
public final class Atomics {
  private final Map<Type.Scalar, Unit> instances = new EnumMap<>(Type.Scalar.class);

  private Atomics() {}

  public static Unit lower(Unit unit) {
    Atomics pass = new Atomics();
    Unit rewritten =
        Rewriter.bottomUp(
                expr ->
                    expr instanceof Expr.Call call && call.is(BuiltIn.Family.C11_ATOMIC)
                        ? pass.call(call)
                        : expr)
            .unit(unit);
    List<Unit.Item> library = new ArrayList<>();
    if (pass.instances.keySet().stream().anyMatch(type -> type.bytes() == 8)) {
      Stream.of("base", "extended")
          .forEach(
              part ->
                  library.add(
                      new Stmt.Pragma(
                          "OPENCL EXTENSION cl_khr_int64_" + part + "_atomics : enable",
                          Position.GENERATED)));
    }
    pass.instances.values().forEach(instance -> library.addAll(instance.items()));
    return Library.addFirst(rewritten, library);
  }

  /** Returns whether a node computes with an atomic float or double, which few drivers can. */
  public static boolean isFloatArithmetic(Node node) {
    return node instanceof Expr.Call call
        && EnumSet.range(BuiltIn.ATOMIC_FETCH_ADD, BuiltIn.ATOMIC_FETCH_MAX)
            .contains(call.builtIn())
        && Types.of(call).scalar().isFloating();
  }

  /** Returns whether a node compares with a value that may lie outside private memory. */
  public static boolean expectsSharedValue(Node node) {
    if (!(node instanceof Expr.Call call)
        || !call.is(BuiltIn.ATOMIC_COMPARE_EXCHANGE)
        || call.arguments().size() < 2) {
      return false;
    }
    return Optional.ofNullable(Uses.addressedPart(call.argument(1)))
        .flatMap(Uses::root)
        .filter(own -> own.isPerCall() && own.type().space() != Space.LOCAL)
        .isEmpty();
  }

  private Expr call(Expr.Call call) {
    Position at = call.at();
    String operation = call.builtIn().name().substring("ATOMIC_".length()).toLowerCase(Locale.ROOT);
    Expr object = call.argument(0);
    return switch (call.builtIn()) {
      case ATOMIC_WORK_ITEM_FENCE -> fence(call);
      case ATOMIC_INIT -> Quote.expr(at, "(void)(*$0 = $1)", object, call.argument(1));
      case ATOMIC_LOAD -> instance(call, "load", 1, List.of(object, Expr.number(0)));
      case ATOMIC_STORE ->
          Quote.expr(
              at, "(void)$0", instance(call, "exchange", 2, List.of(object, call.argument(1))));
      case ATOMIC_FLAG_CLEAR ->
          Quote.expr(
              at, "(void)$0", instance(call, "exchange", 1, List.of(object, Expr.number(0))));
      case ATOMIC_FLAG_TEST_AND_SET ->
          Quote.expr(at, "$0 != 0", instance(call, "exchange", 1, List.of(object, Expr.number(1))));
      case ATOMIC_COMPARE_EXCHANGE ->
          instance(call, operation, 3, List.of(object, call.argument(1), call.argument(2)));
      default -> instance(call, operation, 2, List.of(object, call.argument(1)));
    };
  }

  /** Flags with effects cannot stand twice, so all memory is fenced then. */
  private static Expr fence(Expr.Call call) {
    boolean acts = Uses.acts(call.argument(0));
    Expr flags =
        acts
            ? Quote.expr(call.at(), "CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE")
            : call.argument(0);
    return Uses.afterArguments(
        call, 0, Quote.expr(call.at(), "(mem_fence($0), read_mem_fence($0))", flags));
  }

  private Expr instance(Expr.Call call, String operation, int orderIndex, List<Expr> arguments) {
    Type.Scalar type = Types.of(call.argument(0)).pointee().scalar();
    if (type.bytes() < 4
        || (type.isFloating()
            && EnumSet.range(BuiltIn.ATOMIC_FETCH_OR, BuiltIn.ATOMIC_FETCH_AND)
                .contains(call.builtIn()))) {
      throw call.at().error("OpenCL 1.2 cannot express " + call.name() + " on this type");
    }
    instances.computeIfAbsent(
        type,
        key ->
            Library.shipped(
                "atomics.cl",
                Map.of(
                    "T",
                    type.spelling(),
                    "BITS",
                    (type.isFloating() ? Type.Scalar.integer(type.bytes(), false) : type)
                        .spelling(),
                    "PREFIX",
                    type.bytes() == 4 ? "atomic_" : "atom_",
                    "INTEGRAL",
                    type.isFloating() ? "0" : "1")));
    Expr ordered =
        call.arguments().size() > orderIndex
            ? Quote.expr(call.at(), "$0 != 0", call.argument(orderIndex))
            : Expr.number(1);
    return Uses.afterArguments(
        call,
        orderIndex + 1,
        new Expr.Call(
            "sluice_atomic_" + operation + "_" + type.spelling(),
            Generated.concat(arguments, List.of(ordered)),
            call.is(BuiltIn.ATOMIC_COMPARE_EXCHANGE) ? Type.Scalar.BOOL : type,
            call.at()));
  }
}
