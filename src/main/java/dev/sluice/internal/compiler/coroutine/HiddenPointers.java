package dev.sluice.internal.compiler.coroutine;

import dev.sluice.error.BuildException;
import dev.sluice.internal.compiler.analysis.Effects;
import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Constants;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Node;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.initialiser.Initialisers;
import dev.sluice.internal.compiler.language.Operator;
import dev.sluice.internal.compiler.language.Space;
import dev.sluice.internal.compiler.rewrite.Generated;
import dev.sluice.internal.compiler.rewrite.Lifting;
import dev.sluice.internal.compiler.rewrite.Relocation;
import dev.sluice.internal.compiler.source.Position;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Predicate;

/**
 * Refuses a stage that keeps a pointer into its own memory where no {@link Relocation} finds it. A
 * stage's frames move when its program's rings grow.
 */
public final class HiddenPointers {
  private final Unit unit;
  private final Effects effects;

  /** The kernel, and the user's helpers that it calls. */
  private final List<Routine> routines;

  private final Stmt code;

  /** The variables that get such an address as a number, and the helpers that return one. */
  private final Set<Variable> numbers = new HashSet<>();

  private final Set<String> returning = new HashSet<>();

  /** The variables whose numbers may serve as room for something with pointers. */
  private final Set<Variable> pools = new HashSet<>();

  private HiddenPointers(Unit unit, Routine kernel) {
    this.unit = unit;
    effects = new Effects(unit, kernel);
    routines =
        unit.reachableFrom(kernel).stream()
            .filter(routine -> routine.isKernel() || !routine.name().startsWith("sluice_"))
            .toList();
    code = Stmt.of(routines.stream().map(Routine::body).toList());
  }

  /** Looks at a kernel's accesses. Its suspend points must all stand in its own body. */
  public static void refuseAccesses(Unit unit, Routine kernel) {
    if (!unit.reaches(kernel, HiddenPointers::mayHide)) {
      return;
    }
    HiddenPointers search = new HiddenPointers(unit, kernel);
    search.routines.forEach(
        routine -> routine.body().walk(node -> search.findPools(routine, node)));
    search.refuseOtherTypes();
    search.followNumbers();
    if (!search.numbers.isEmpty()) {
      List<Variable> kept = new ArrayList<>(kernel.parameters());
      kept.addAll(Uses.escaping(kernel.body()));
      new Liveness(kernel.body()).forEach((site, live) -> kept.addAll(live));
      Uses.declared(kernel.body()).stream()
          .filter(variable -> variable.type().space() == Space.LOCAL)
          .forEach(kept::add);
      kept.stream().filter(search.numbers::contains).findFirst().ifPresent(HiddenPointers::refuse);
    }
  }

  /** Most stages have no such pointer in memory, and make none of a number. */
  private static boolean mayHide(Node node) {
    return makesPointer(node)
        || (node instanceof Expr expr
            && (!(expr instanceof Expr.Ref) || !Types.of(expr).isPointer())
            && Uses.isObject(expr)
            && holdsMoving(Types.of(expr)))
        || (node instanceof Expr.Unary address
            && address.op() == Operator.ADDRESS
            && holdsMoving(Types.of(address.operand())));
  }

  private static boolean makesPointer(Node node) {
    return node instanceof Expr.Cast cast
        && mayMove(cast.type())
        && Types.of(cast.operand()).isIntegral()
        && !Constants.isNull(cast.operand());
  }

  /** Takes the variables of a work-item's frame, and those of its group's. */
  static void refuseTypes(List<Variable> own, List<Variable> shared) {
    Generated.concat(own, shared).stream()
        .filter(variable -> hides(variable.type(), shared.contains(variable)))
        .findFirst()
        .ifPresent(HiddenPointers::refuse);
  }

  private static void refuse(Variable variable) {
    throw refusal(variable.at(), "'" + variable.name() + "' keeps");
  }

  private static BuildException refusal(Position at, String deed) {
    return at.error(
        deed
            + " an address of private or local memory, which may move while a channel kernel waits",
        "keep an index, or a private pointer that is in no union");
  }

  private static boolean mayMove(Type pointer) {
    Space space = pointer.pointee().space();
    return Types.isAddress(pointer) && space != Space.GLOBAL && space != Space.CONSTANT;
  }

  private static boolean hides(Type type, boolean isHidden) {
    Type leaf = type.innermost();
    if (leaf.isStruct() && leaf.bare() instanceof Type.Tagged tagged) {
      return tagged.members().stream()
          .anyMatch(field -> hides(field.type(), isHidden || tagged.isUnion()));
    }
    return isHidden && mayMove(leaf);
  }

  private static boolean holdsMoving(Type type) {
    return hides(type, true);
  }

  private static boolean isNumber(Type type) {
    return type.innermost().scalar() != Type.Scalar.VOID;
  }

  /** Looks at each place where C converts a pointer, with or without a cast. */
  private void findPools(Routine routine, Node node) {
    if (node instanceof Stmt.Declare declare && declare.initial() != null) {
      initialised(declare.variable().ref(), declare.initial());
    } else if (node instanceof Expr.Cast cast) {
      initialised(cast, cast.operand());
    } else if (node instanceof Expr.Assign assign) {
      converted(Types.of(assign.target()), assign.value());
    } else if (node instanceof Expr.Conditional choice) {
      converted(Types.of(choice), choice.then());
      converted(Types.of(choice), choice.otherwise());
    } else if (node instanceof Stmt.Return exit && exit.value() != null) {
      converted(routine.result(), exit.value());
    } else if (node instanceof Expr.Call call) {
      forEachArgument(call, (parameter, value) -> converted(parameter.type(), value));
    }
  }

  private void initialised(Expr object, Expr value) {
    if (value instanceof Expr.Braces braces) {
      Initialisers.mapped(
          object,
          braces,
          (part, item) -> {
            converted(Types.of(part), item);
            return item;
          });
    } else {
      converted(Types.of(object), value);
    }
  }

  private void converted(Type type, Expr pointer) {
    Type given = Types.of(pointer);
    if (type.isPointer()
        && Types.isAddress(given)
        && isNumber(given.pointee())
        && (type.pointee().isVoid() || holdsMoving(type.pointee()))) {
      pools.addAll(effects.variablesAround(Lifting.pointee(pointer)));
    }
  }

  private void forEachArgument(Expr.Call call, BiConsumer<Variable, Expr> action) {
    for (Routine callee : unit.callees(call)) {
      for (int i = 0; i < Math.min(call.arguments().size(), callee.parameters().size()); i++) {
        action.accept(callee.parameters().get(i), call.argument(i));
      }
    }
  }

  private void refuseOtherTypes() {
    Set<Expr> unread = Collections.newSetFromMap(new IdentityHashMap<>());
    boolean untyped = code.all(Expr.class).stream().anyMatch(this::losesType);
    for (Expr expr : code.all(Expr.class)) {
      if (expr instanceof Expr.Assign assign) {
        unread.add(assign.target());
        if (holdsMoving(Types.of(assign.target()))
            && Uses.root(assign.target()).isEmpty()
            && effects.mayLeadInside(assign.value())
            && !isDeclaredSo(assign.target())) {
          throw refusal(assign.at(), "this stores, outside a private pointer,");
        }
      } else if (expr instanceof Expr.Unary address && address.op() == Operator.ADDRESS) {
        unread.add(address.operand());
      } else if (expr instanceof Expr.Cast cast
          ? reinterprets(cast)
          : untyped && !unread.contains(expr) && readsBytes(expr)) {
        throw refusal(expr.at(), "this takes for numbers");
      }
    }
  }

  /** Returns whether an lvalue that gets a pointer lies in a variable with such a part. */
  private boolean isDeclaredSo(Expr lvalue) {
    Expr whole = lvalue;
    while (whole instanceof Expr.Member member) {
      whole = member.base();
    }
    Type seen = Types.of(whole);
    Predicate<Type> isLike = part -> seen.isPointer() ? part.isPointer() : Types.same(part, seen);
    return effects.variablesAround(lvalue).stream()
            .anyMatch(variable -> Types.holds(variable.type(), isLike))
        && Collections.disjoint(effects.variablesAround(lvalue), pools)
        && effects.parametersAround(lvalue).stream()
            .noneMatch(parameter -> holdsMoving(parameter.type().pointee()));
  }

  /** Bytes of a whole struct are left to {@link #readsBytes}, since they may only clear it. */
  private boolean reinterprets(Expr.Cast cast) {
    Type given = Types.of(cast.operand());
    if (!cast.type().isPointer() || !Types.isAddress(given)) {
      return false;
    }
    Type from = given.pointee();
    Type to = cast.type().pointee();
    return ((isNumber(from) && to.isPointer() && mayMove(to))
            || (holdsMoving(from)
                && isNumber(to)
                && (from.isPointer() || to.innermost().scalar().bytes() > 1)))
        && effects.mayHoldInside(Lifting.pointee(cast));
  }

  private boolean losesType(Expr pointer) {
    Type type = Types.of(pointer);
    return type.isPointer()
        && (type.pointee().isVoid()
            || (pointer instanceof Expr.Cast cast
                && isNumber(type.pointee())
                && holdsMoving(Types.of(cast.operand()).pointee())))
        && effects.mayHoldInside(Lifting.pointee(pointer));
  }

  private boolean readsBytes(Expr expr) {
    if (!Uses.isObject(expr) || expr instanceof Expr.Member || Uses.root(expr).isPresent()) {
      return false;
    }
    Type.Scalar seen = Types.of(expr).scalar();
    Predicate<Type> isLike = part -> isNumber(part) && part.scalar().bytes() == seen.bytes();
    return seen != Type.Scalar.VOID
        && effects.mayHoldInside(expr)
        && effects.parametersAround(expr).isEmpty()
        && effects.variablesAround(expr).stream()
            .noneMatch(variable -> Types.holds(variable.type(), isLike));
  }

  /** An address in a number does no harm unless some number becomes a pointer. */
  private void followNumbers() {
    boolean comesBack = code.contains(HiddenPointers::makesPointer);
    for (int before = -1; comesBack && before < numbers.size() + returning.size(); ) {
      before = numbers.size() + returning.size();
      routines.forEach(routine -> routine.body().walk(node -> follow(routine, node)));
    }
  }

  private void follow(Routine routine, Node node) {
    if (node instanceof Stmt.Declare declare && declare.initial() != null) {
      note(declare.variable().ref(), declare.initial());
    } else if (node instanceof Expr.Assign assign) {
      note(assign.target(), assign.value());
    } else if (node instanceof Stmt.Return exit
        && exit.value() != null
        && mayBeAddress(exit.value())) {
      returning.add(routine.name());
    } else if (node instanceof Expr.Call call) {
      forEachArgument(call, (parameter, value) -> note(parameter.ref(), value));
    }
  }

  private void note(Expr target, Expr value) {
    if (holdsBits(Types.of(target)) && mayBeAddress(value)) {
      List<Variable> around = effects.variablesAround(target);
      if (around.isEmpty()) {
        throw refusal(target.at(), "this stores as a number");
      }
      numbers.addAll(around);
    }
  }

  /** A pointer is relocated. A narrow number may hold a part of an address. */
  private static boolean holdsBits(Type type) {
    return type.innermost().isStruct() || isNumber(type);
  }

  @SuppressWarnings("ReferenceEquality") // The walk starts at the value itself.
  private boolean mayBeAddress(Expr value) {
    if (value instanceof Expr.Cast cast
        && cast.type().isIntegral()
        && mayMove(Types.of(cast.operand()))) {
      return true;
    }
    if (value instanceof Expr.Call call
        && call.is(BuiltIn.REINTERPRET)
        && call.arguments().stream().map(Types::of).anyMatch(HiddenPointers::mayMove)) {
      return true;
    }
    if (Uses.isObject(value)) {
      return holdsBits(Types.of(value))
          && effects.variablesAround(value).stream().anyMatch(numbers::contains);
    }
    if (value instanceof Expr.Call call && !unit.isBuiltIn(call)) {
      return holdsBits(Types.of(call)) && returning.contains(call.name());
    }
    List<Expr> operands = new ArrayList<>();
    value.descend(
        node -> {
          if (node != value && node instanceof Expr operand) {
            operands.add(operand);
            return false;
          }
          return true;
        });
    return operands.stream().anyMatch(operand -> mayBeAddress(operand));
  }
}
