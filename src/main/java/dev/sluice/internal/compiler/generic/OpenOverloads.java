package dev.sluice.internal.compiler.generic;

import static dev.sluice.internal.compiler.generic.PointerTypes.isOpen;
import static dev.sluice.internal.compiler.generic.PointerTypes.space;

import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import java.util.List;
import java.util.stream.IntStream;

/** Rules for the overloads among which only the driver can choose, for {@link Inference}. */
final class OpenOverloads {
  private OpenOverloads() {}

  /**
   * Refuses a call if an overload for generic pointers, once it has the argument's space, could no
   * longer be told from the one that names this space.
   */
  static void requireApart(Expr.Call call, List<Routine> callees) {
    for (int i = 0; i < call.arguments().size(); i++) {
      int place = i;
      Type given = Types.of(call.argument(i));
      List<Type> rivals =
          callees.stream()
              .filter(callee -> callee.parameters().size() == call.arguments().size())
              .map(callee -> callee.parameters().get(place).type())
              .filter(type -> type.isPointer() && Types.isAddress(given))
              .filter(
                  type -> type.pointee().isVoid() || Types.same(type.pointee(), given.pointee()))
              .toList();
      if (rivals.stream().anyMatch(type -> isOpen(space(type)))
          && rivals.stream()
              .anyMatch(type -> !isOpen(space(type)) && space(type) == space(given))) {
        throw call.at()
            .error(
                "Sluice cannot tell which '" + call.name() + "' this call means",
                "cast the arguments of all its calls to the parameters' types");
      }
    }
  }

  /** One overload may call another, by the name of their copies. Anything else is recursion. */
  static Expr recursive(Expr.Call call, String copies, List<Routine> callees) {
    if (callees.get(0).attribute("overloadable").isEmpty()) {
      throw call.at().error("'" + call.name() + "' calls itself, and OpenCL C has no recursion");
    }
    return new Expr.Call(copies, BuiltIn.NONE, call.arguments(), call.result(), call.at());
  }

  /**
   * An overload that names another space is not the one that is meant, and takes no part in the
   * inference.
   */
  static List<Expr> openOnly(Routine callee, Expr.Call call) {
    return IntStream.range(0, call.arguments().size())
        .mapToObj(
            i -> isOpen(callee.parameters().get(i).type()) ? call.argument(i) : Expr.number(0))
        .toList();
  }
}
