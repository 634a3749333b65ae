package dev.sluice.internal.compiler.analysis;

import dev.sluice.internal.compiler.ast.Builtins;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Node;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.language.Feature;
import java.util.EnumSet;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * Finds which optional features a program uses. Generic pointers show only when they are resolved.
 */
public final class Features {

  private Features() {}

  public static Set<Feature> of(Unit unit, ChannelGraph channels) {
    Set<Feature> used = EnumSet.noneOf(Feature.class);
    if (channels.isUsed()) {
      used.add(Feature.CHANNELS);
    }
    Consumer<Type> named = type -> of(type, channels).ifPresent(used::add);
    Consumer<Variable> declared =
        variable -> {
          named.accept(variable.type());
          if (Uses.isProgramVariable(variable)) {
            used.add(Feature.PROGRAM_VARIABLES);
          }
        };
    for (Unit.Definition definition : unit.all(Unit.Definition.class)) {
      named.accept(definition.type());
      if (definition.type() instanceof Type.Tagged tagged) {
        tagged.members().forEach(declared);
      }
    }
    Consumer<Node> visited =
        node -> {
          if (node instanceof Stmt.Declare declare) {
            declared.accept(declare.variable());
          } else if (node instanceof Expr.TypeQuery query) {
            named.accept(query.type());
          } else if (node instanceof Expr.Cast cast) {
            named.accept(cast.type());
          } else if (node instanceof Expr.Closure) {
            used.add(Feature.DEVICE_ENQUEUE);
          } else if (node instanceof Expr.Name name && isOrderOrScope(name.text())) {
            used.add(Feature.C11_ATOMICS);
          } else if (node instanceof Expr.Call call) {
            of(call).ifPresent(used::add);
          }
        };
    unit.all(Stmt.Declare.class).forEach(global -> global.walk(visited));
    for (Routine routine : unit.routines()) {
      routine.parameters().forEach(declared);
      routine.body().walk(visited);
    }
    return used;
  }

  private static Optional<Feature> of(Type type, ChannelGraph channels) {
    Type leaf = type.innermost();
    if (leaf.isPointer()) {
      return of(leaf.pointee(), channels);
    }
    if (leaf.bare() instanceof Type.Pipe && !channels.hasFpgaPipes()) {
      return Optional.of(Feature.PIPES);
    }
    if (leaf.bare() instanceof Type.Closure
        || isOneOf(leaf, "queue_t", "ndrange_t", "clk_event_t")) {
      return Optional.of(Feature.DEVICE_ENQUEUE);
    }
    return Builtins.atomicValue(leaf).isPresent() || isOneOf(leaf, "memory_order", "memory_scope")
        ? Optional.of(Feature.C11_ATOMICS)
        : Optional.empty();
  }

  private static boolean isOrderOrScope(String constant) {
    return constant.startsWith("memory_order_") || constant.startsWith("memory_scope_");
  }

  private static boolean isOneOf(Type type, String... names) {
    return Stream.of(names).map(Type.Opaque::new).anyMatch(type.bare()::equals);
  }

  private static Optional<Feature> of(Expr.Call call) {
    return Optional.ofNullable(
        switch (call.builtIn().family()) {
          case ENQUEUE -> Feature.DEVICE_ENQUEUE;
          case WORK_GROUP -> Feature.WORK_GROUP_FUNCTIONS;
          case C11_ATOMIC -> Feature.C11_ATOMICS;
          default ->
              switch (call.builtIn()) {
                case GET_GLOBAL_LINEAR_ID,
                    GET_LOCAL_LINEAR_ID,
                    GET_ENQUEUED_LOCAL_SIZE,
                    GET_ENQUEUED_NUM_SUB_GROUPS ->
                    Feature.WORK_GROUP_FUNCTIONS;
                default -> null;
              };
        });
  }
}
