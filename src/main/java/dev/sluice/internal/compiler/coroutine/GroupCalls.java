package dev.sluice.internal.compiler.coroutine;

import dev.sluice.internal.compiler.analysis.Effects;
import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Node;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.generic.AddressSpaces;
import dev.sluice.internal.compiler.language.Operator;
import dev.sluice.internal.compiler.language.Space;
import dev.sluice.internal.compiler.rewrite.Generated;
import dev.sluice.internal.compiler.rewrite.Library;
import dev.sluice.internal.compiler.rewrite.Lifting;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.syntax.Quote;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Prepares a body whose work-groups Sluice runs by itself: barriers become suspend points, and
 * asynchronous copies loops.
 */
public final class GroupCalls {
  private GroupCalls() {}

  static boolean isOne(Node node) {
    return node instanceof Expr.Call call
        && (call.builtIn().isBarrier()
            || call.is(BuiltIn.Family.ASYNC_COPY)
            || call.is(BuiltIn.WAIT_GROUP_EVENTS));
  }

  /** Returns whether a node keeps a helper from staying one. */
  public static boolean needsInlining(Node node) {
    return concernsTheGroup(node)
        || (node instanceof Stmt.Declare declare && Residents.isLarge(declare.variable()));
  }

  /** Returns a test for the bodies of helpers that take or return events, which become numbers. */
  public static Predicate<Node> passingEvents(Unit unit) {
    Set<Node> bodies = Collections.newSetFromMap(new IdentityHashMap<>());
    for (Routine routine : unit.routines()) {
      if (Stream.concat(
              Stream.of(routine.result()), routine.parameters().stream().map(Variable::type))
          .anyMatch(type -> !withoutEvents(type).equals(type))) {
        bodies.add(routine.body());
      }
    }
    return bodies::contains;
  }

  /** Returns whether a node is a call of the whole group, or declares local memory. */
  public static boolean concernsTheGroup(Node node) {
    return isOne(node)
        || (node instanceof Stmt.Declare declare
            && declare.variable().type().space() == Space.LOCAL);
  }

  public static Stmt.Block lower(Stmt.Block body, Function<Position, Stmt> barrier) {
    Stmt.Block plain =
        new Rewriter() {
          @Override
          protected Variable declared(Variable variable) {
            Type type = type(variable.type());
            return type.equals(variable.type()) ? variable : variable.copy(type, variable.kind());
          }

          @Override
          public Type type(Type type) {
            return withoutEvents(type);
          }
        }.block(body);
    return Lifting.replace(
        plain,
        GroupCalls::isOne,
        (written, out) -> {
          Expr.Call call =
              written.with(
                  written.name(),
                  written.arguments().stream().map(argument -> once(argument, out)).toList());
          if (!call.is(BuiltIn.Family.ASYNC_COPY)) {
            out.emit(barrier.apply(call.at()));
            return Lifting.VOID;
          }
          boolean strided = call.is(BuiltIn.ASYNC_WORK_GROUP_STRIDED_COPY);
          boolean gathers = Types.of(call.argument(0)).pointee().space() == Space.LOCAL;
          Expr stride = strided ? call.argument(3) : Expr.number(1);
          out.emit(
              Quote.stmt(
                  call.at(),
                  "if ((get_local_id(0) | get_local_id(1) | get_local_id(2)) == 0) for (size_t i ="
                      + " 0; i < $2; i++) $0[i * $3] = $1[i * $4];",
                  call.argument(0),
                  call.argument(1),
                  call.argument(2),
                  gathers ? Expr.number(1) : stride,
                  gathers ? stride : Expr.number(1)));
          return Expr.number(0);
        });
  }

  /** An event is a number that nobody looks at. */
  private static Type withoutEvents(Type type) {
    if (!Types.isAddress(type)) {
      return type.bare().equals(new Type.Opaque("event_t")) ? Type.Scalar.INT : type;
    }
    Type changed = type.bare().map(GroupCalls::withoutEvents);
    return changed.equals(type.bare()) ? type : changed;
  }

  /** Each work-item evaluates an argument once, whoever makes the copy. */
  private static Expr once(Expr argument, Lifting.Output out) {
    if (Uses.isArithmetic(argument)
        || argument instanceof Expr.Ref
        || (argument instanceof Expr.Unary unary
            && unary.op() == Operator.ADDRESS
            && unary.operand() instanceof Expr.Ref)) {
      return argument;
    }
    Type type = Types.value(Types.of(argument));
    return out.held("sluice_argument", type.isPointer() ? type : Type.Scalar.SIZE_T, argument);
  }

  /**
   * Returns a kernel's parameters as a resumable helper takes them: local memory is global, and
   * nothing is restricted.
   */
  public static Routine asHelper(Routine kernel) {
    Routine open = AddressSpaces.open(kernel);
    Map<Variable, Expr> replaced = new HashMap<>();
    List<Variable> parameters = new ArrayList<>();
    List<Stmt> copies = new ArrayList<>();
    Set<Variable> modified = Uses.modified(open.body());
    for (int i = 0; i < kernel.parameters().size(); i++) {
      Type type = kernel.parameters().get(i).type();
      parameters.add(
          open.parameters()
              .get(i)
              .asParameter(
                  !type.isPointer()
                      ? type
                      : Library.isLocalPointer(kernel.parameters().get(i))
                          ? Type.globalPointer(type.pointee())
                          : new Type.Pointer(type.pointee())));
      Variable given = open.parameters().get(i);
      Variable own = parameters.get(i);
      // A pointer that may lead into a frame must not look like one into a buffer.
      if (Library.isLocalPointer(kernel.parameters().get(i)) && modified.contains(given)) {
        own = given.copy(new Type.Pointer(given.type().pointee()), Variable.Kind.AUTOMATIC);
        copies.add(new Stmt.Declare(own, parameters.get(i).ref()));
      }
      replaced.put(given, own.ref());
    }
    return Routine.helper(
        kernel.name(),
        Type.Scalar.UINT,
        parameters,
        new Stmt.Block(
            Generated.concat(
                copies, Rewriter.substituting(replaced).block(open.body()).statements()),
            open.body().at()),
        kernel.at());
  }

  /** Refuses a kernel that asks for the space of memory which moves into a frame. */
  public static void requireNoQuestionsOfSpace(Unit unit, Routine kernel) {
    for (Routine routine : unit.reachableFrom(kernel)) {
      for (Expr.Call call : routine.body().all(Expr.Call.class)) {
        if (call.is(BuiltIn.Family.SPACE)
            && call.arguments().stream().anyMatch(new Effects(unit, kernel)::mayLeadInside)) {
          throw call.at()
              .error(
                  call.name()
                      + " cannot answer for private or local memory in '"
                      + kernel.name()
                      + "', as the fallback keeps that in global memory",
                  "pass the answer as an argument");
        }
        if (choosesBySpace(unit, kernel, call)) {
          throw call.at()
              .error(
                  "Sluice cannot tell which '"
                      + call.name()
                      + "' this call means, and the fallback keeps the private and local memory of"
                      + " '"
                      + kernel.name()
                      + "' in global memory",
                  "cast the arguments of all its calls to the parameters' types");
        }
      }
    }
  }

  /** Returns whether the driver would choose an overload by the space of memory that has moved. */
  private static boolean choosesBySpace(Unit unit, Routine kernel, Expr.Call call) {
    for (Routine callee : unit.callees(call)) {
      if (callee.attribute("overloadable").isPresent()
          && callee.parameters().size() == call.arguments().size()) {
        for (int i = 0; i < call.arguments().size(); i++) {
          Type type = callee.parameters().get(i).type();
          if (type.isPointer()
              && Set.of(Space.PRIVATE, Space.LOCAL, Space.GLOBAL).contains(type.pointee().space())
              && Types.isAddress(Types.of(call.argument(i)))
              && Types.of(call.argument(i)).pointee().space() != Space.GLOBAL
              && new Effects(unit, kernel).mayLeadInside(call.argument(i))) {
            return true;
          }
        }
      }
    }
    return false;
  }

  /** Opens the helpers that resumable code may hand moved memory to. */
  public static Unit withOpenHelpers(Unit unit) {
    return unit.mapRoutines(
        routine ->
            routine.isKernel() || routine.attribute("overloadable").isPresent()
                ? routine
                : AddressSpaces.open(routine));
  }
}
