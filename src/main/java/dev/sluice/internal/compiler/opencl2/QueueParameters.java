package dev.sluice.internal.compiler.opencl2;

import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.syntax.Quote;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Makes a kernel's {@code queue_t} parameter a variable that holds the default queue, the only one
 * that Sluice makes.
 */
public final class QueueParameters {
  private QueueParameters() {}

  /** The prelude may have respelled the type. */
  private static boolean isQueue(Type type) {
    return type.unqualified() instanceof Type.Alias alias
        ? alias.name().equals("sluice_queue_t") || isQueue(alias.target())
        : type.bare().equals(new Type.Opaque("queue_t"));
  }

  /** Returns the same unit if no kernel has such a parameter. */
  public static Unit asDefault(Unit unit) {
    if (unit.kernels().stream()
        .flatMap(kernel -> kernel.parameters().stream())
        .noneMatch(parameter -> isQueue(parameter.type()))) {
      return unit;
    }
    return Rewriter.bottomUp(
            expr -> expr instanceof Expr.Call call ? withoutQueues(unit, call) : expr)
        .unit(unit)
        .mapRoutines(routine -> routine.isKernel() ? withoutQueues(routine) : routine);
  }

  /** The callee's parameters tell which arguments go. Their effects stay. */
  private static Expr withoutQueues(Unit unit, Expr.Call call) {
    List<Variable> parameters =
        unit.callees(call).stream()
            .filter(Routine::isKernel)
            .map(Routine::parameters)
            .findFirst()
            .orElse(List.of());
    List<Expr> kept = new ArrayList<>();
    List<Expr> queues = new ArrayList<>();
    for (int i = 0; i < call.arguments().size(); i++) {
      (i < parameters.size() && isQueue(parameters.get(i).type()) ? queues : kept)
          .add(call.argument(i));
    }
    return queues.isEmpty()
        ? call
        : Uses.afterArguments(call.with(call.name(), queues), 0, call.with(call.name(), kept));
  }

  private static Routine withoutQueues(Routine kernel) {
    Map<Variable, Expr> queues = new HashMap<>();
    List<Stmt> body = new ArrayList<>();
    for (Variable parameter : kernel.parameters()) {
      if (isQueue(parameter.type())) {
        Variable queue = parameter.copy(parameter.type(), Variable.Kind.AUTOMATIC);
        queues.put(parameter, queue.ref());
        body.add(new Stmt.Declare(queue, Quote.expr(queue.at(), "get_default_queue()")));
      }
    }
    body.addAll(Rewriter.substituting(queues).block(kernel.body()).statements());
    return kernel
        .withSignature(
            kernel.name(),
            kernel.result(),
            kernel.parameters().stream()
                .filter(parameter -> !queues.containsKey(parameter))
                .toList())
        .withBody(Stmt.of(body));
  }
}
