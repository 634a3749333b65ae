package dev.sluice.internal.compiler.analysis;

import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Constants;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.graph.Graphs;
import dev.sluice.internal.compiler.language.Operator;
import dev.sluice.internal.compiler.language.Space;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;

/**
 * What a kernel reads and writes, whether or not its parameters are const.
 *
 * <p>Pointers are followed through variables, fields, helpers and blocks, regardless of the order
 * of statements. A pointer that is lost from sight, in an integer, in bytes or in global memory,
 * counts as read and written.
 */
public final class Effects {
  /** The memory that a kernel's parameter points to. */
  private record Pointee(Variable parameter) {}

  /** The place that a pointer from outside memory, from a number or from a channel may lead to. */
  private static final Object UNSEEN = new Object();

  private static final Set<BuiltIn.Family> KEEP_NO_POINTER =
      Set.of(BuiltIn.Family.PURE, BuiltIn.Family.ATOMIC, BuiltIn.Family.C11_ATOMIC);

  private final Unit unit;
  private final Routine kernel;

  /**
   * For each place (a variable, a pointee, or a routine's name for its result), the places that it
   * may point to.
   */
  private final Map<Object, Set<Object>> targets = new HashMap<>();

  private final Set<Object> read = new HashSet<>();
  private final Set<Object> written = new HashSet<>();
  private final Set<Object> lost = new HashSet<>();
  private boolean grew = true;

  /** Whether {@link #targets} is complete, so that a pointer without any leads out of sight. */
  private boolean isSettled;

  /** The place that gets the result of the routine or block that is being visited. */
  private Object result = "";

  public Effects(Unit unit, Routine kernel) {
    this.unit = unit;
    this.kernel = kernel;
    kernel.parameters().forEach(parameter -> store(parameter, Set.of(new Pointee(parameter))));
    List<Routine> routines = unit.reachableFrom(kernel);
    // A pointer in constant memory may lead to a program-scope variable.
    for (Stmt.Declare global : unit.all(Stmt.Declare.class)) {
      Variable variable = global.variable();
      if (global.initial() != null && !lasts(variable) && Types.holdsPointer(variable.type())) {
        store(variable, value(global.initial()));
      }
    }
    do {
      isSettled = !grew;
      grew = false;
      routines.forEach(routine -> run(routine.body(), routine.name()));
    } while (!isSettled);
  }

  public boolean reads(Variable parameter) {
    return read.contains(new Pointee(parameter));
  }

  public boolean writes(Variable parameter) {
    return written.contains(new Pointee(parameter));
  }

  /** Returns whether a pointer to a parameter's memory may outlast the kernel. */
  public boolean keeps(Variable parameter) {
    return lost.contains(new Pointee(parameter));
  }

  /**
   * A pointer in a program-scope variable may lead to any other, so holding one counts as a write.
   */
  public boolean writesProgramVariables() {
    return written.stream().anyMatch(Effects::lasts)
        || read.stream()
            .anyMatch(place -> lasts(place) && Types.holdsPointer(((Variable) place).type()))
        || mayReachProgramVariables();
  }

  public boolean readsProgramVariables() {
    return read.stream().anyMatch(Effects::lasts) || mayReachProgramVariables();
  }

  /** Returns whether it follows stored pointers, and one of them may be a variable's address. */
  private boolean mayReachProgramVariables() {
    if (!StoredPointers.areFollowedBy(unit, kernel)) {
      return false;
    }
    Stmt bodies = Stmt.of(unit.routines().stream().map(Routine::body).toList());
    return takesLastingAddress(Stmt.of(unit.all(Stmt.Declare.class)))
        || (takesLastingAddress(bodies)
            && unit.kernels().stream()
                .anyMatch(
                    other -> new Effects(unit, other).lost.stream().anyMatch(Effects::lasts)));
  }

  private static boolean takesLastingAddress(Stmt code) {
    return Uses.escaping(code).stream().anyMatch(Uses::isProgramVariable);
  }

  /** Returns whether a pointer in the kernel may lead to a buffer or a program-scope variable. */
  public boolean mayLeadOutside(Expr pointer) {
    Set<Object> places = value(pointer);
    return places.isEmpty()
        || places.stream().anyMatch(place -> place instanceof Pointee || isOutside(place));
  }

  private static boolean isOutside(Object place) {
    return place.equals(UNSEEN) || lasts(place) || (place instanceof Pointee && !isInside(place));
  }

  /** Returns whether a pointer in the kernel may lead to private or local memory. */
  public boolean mayLeadInside(Expr pointer) {
    return value(pointer).stream().anyMatch(Effects::isInside);
  }

  /** Returns whether the memory around an lvalue may hold a pointer to private or local memory. */
  public boolean mayHoldInside(Expr lvalue) {
    return load(places(lvalue)).stream().anyMatch(Effects::isInside);
  }

  /** Returns the variables of which an lvalue may be a part. */
  public List<Variable> variablesAround(Expr lvalue) {
    return places(lvalue).stream()
        .filter(Variable.class::isInstance)
        .map(Variable.class::cast)
        .toList();
  }

  /** Returns the kernel's parameters in whose memory an lvalue may lie. */
  public List<Variable> parametersAround(Expr lvalue) {
    return places(lvalue).stream()
        .filter(Pointee.class::isInstance)
        .map(place -> ((Pointee) place).parameter)
        .toList();
  }

  private static boolean isInside(Object place) {
    return place instanceof Pointee pointee
        ? pointee.parameter.type().pointee().space() == Space.LOCAL
        : place instanceof Variable variable && variable.isPerCall();
  }

  private static boolean lasts(Object place) {
    return place instanceof Variable variable && Uses.isProgramVariable(variable);
  }

  private void run(Stmt body, Object place) {
    Object outer = result;
    result = place;
    run(body);
    result = outer;
  }

  private void run(Stmt code) {
    code.map(
        new Rewriter() {
          @Override
          public Stmt stmt(Stmt stmt) {
            if (stmt instanceof Stmt.Declare declare && declare.initial() != null) {
              store(declare.variable(), value(declare.initial()));
            } else if (stmt instanceof Stmt.Return exit && exit.value() != null) {
              store(result, value(exit.value()));
            } else {
              stmt.map(this);
            }
            return stmt;
          }

          @Override
          public Expr expr(Expr expr) {
            value(expr);
            return expr;
          }
        });
  }

  private void store(Object place, Set<Object> values) {
    if (place.equals(UNSEEN)) {
      lose(values);
    } else if (!values.isEmpty()) {
      grew |= targets.computeIfAbsent(place, key -> new HashSet<>()).addAll(values);
      if (place instanceof Pointee || lasts(place)) {
        lose(values);
      }
    }
  }

  private void lose(Set<Object> places) {
    lost.addAll(readAndWrite(places));
  }

  /** Returns the places, with all that they may lead to. */
  private Set<Object> readAndWrite(Set<Object> places) {
    Set<Object> seen = Graphs.reachable(places, place -> targets.getOrDefault(place, Set.of()));
    read.addAll(seen);
    written.addAll(seen);
    return seen;
  }

  private Set<Object> load(Set<Object> places) {
    read.addAll(places);
    Set<Object> values = new HashSet<>();
    places.forEach(place -> values.addAll(targets.getOrDefault(place, Set.of())));
    return values;
  }

  private static boolean isArrayLiteral(Expr expr) {
    return expr instanceof Expr.Cast literal && literal.type().isArray();
  }

  /** Returns the places that an lvalue may stand for. */
  private Set<Object> places(Expr expr) {
    if (expr instanceof Expr.Ref ref) {
      return Set.of(ref.variable());
    }
    if (expr instanceof Expr.Member member) {
      return places(member.base());
    }
    if (expr instanceof Expr.Index index && Types.of(index.base()).lanes() > 1) {
      value(index.index());
      return places(index.base());
    }
    if (Uses.isObject(expr)) {
      return operands(expr);
    }
    store(expr.at(), isArrayLiteral(expr) ? operands(expr) : value(expr));
    return Set.of(expr.at());
  }

  /**
   * Notes what evaluating an expression does, and returns the places that its value may point to.
   */
  private Set<Object> value(Expr expr) {
    if (Uses.isObject(expr) || isArrayLiteral(expr)) {
      Type type = Types.of(expr);
      if (type.isArray()) {
        return places(expr);
      }
      Set<Object> places = places(expr);
      Set<Object> values = load(places);
      if (!type.isPointer()
          && !values.isEmpty()
          && !places.stream().allMatch(place -> isReadAsDeclared(place, expr))) {
        lose(values);
      }
      if (Types.holdsPointer(type) && places.stream().anyMatch(Effects::isOutside)) {
        values.add(UNSEEN);
      }
      return type.scalar() == Type.Scalar.VOID ? values : Set.of();
    }
    if (expr instanceof Expr.Unary unary && unary.op() == Operator.ADDRESS) {
      return places(unary.operand());
    }
    if (expr.written().isPresent()) {
      Set<Object> places = places(expr.written().get());
      written.addAll(places);
      Set<Object> values = expr instanceof Expr.Assign assign ? value(assign.value()) : Set.of();
      places.forEach(place -> store(place, values));
      // The way to the target may lead through a pointer that an earlier kernel has stored.
      if (!values.isEmpty()
          && ((isSettled && places.isEmpty())
              || Types.of(expr.written().get()).space() == Space.GLOBAL)) {
        lose(values);
      }
      return expr instanceof Expr.Assign assign && assign.op() == Operator.ASSIGN
          ? values
          : load(places);
    }
    if (expr instanceof Expr.Call call) {
      return call(call);
    }
    if (expr instanceof Expr.Closure block) {
      run(block.body(), block.at());
      lose(load(Set.of(block.at())));
      return Set.of();
    }
    Set<Object> values = operands(expr);
    if (expr instanceof Expr.Invoke
        || expr instanceof Expr.Statements
        || (expr instanceof Expr.Cast cast && cast.type().isIntegral())
        || isDistance(expr, values)) {
      lose(values);
    }
    if (expr instanceof Expr.Cast cast
        && cast.type().isPointer()
        && Types.of(cast.operand()).isIntegral()
        && !Constants.isNull(cast.operand())) {
      values.add(UNSEEN);
    }
    boolean isNumber =
        !values.isEmpty()
            && (expr instanceof Expr.Binary || expr instanceof Expr.Unary)
            && Types.of(expr).isIntegral();
    return isNumber ? Set.of() : values;
  }

  /** The distance between two objects, or from null, is an address in disguise. */
  private static boolean isDistance(Expr expr, Set<Object> places) {
    return expr instanceof Expr.Binary pair
        && pair.op() == Operator.SUBTRACT
        && !places.isEmpty()
        && Types.isAddress(Types.of(pair.right()))
        && (places.size() > 1 || pair.right().variables().isEmpty());
  }

  /**
   * Returns whether a read sees a place with its own type, so that no pointer in it can come out as
   * numbers.
   */
  private boolean isReadAsDeclared(Object place, Expr lvalue) {
    Expr whole = lvalue;
    while (whole instanceof Expr.Member
        || (whole instanceof Expr.Index index && !Types.of(index.base()).isPointer())) {
      whole = whole instanceof Expr.Member member ? member.base() : ((Expr.Index) whole).base();
    }
    Type seen = Types.of(whole).innermost();
    return !targets.containsKey(place)
        || (Types.holdsPointer(seen)
            && !hasPart(seen, Type::isUnion)
            && (!(place instanceof Variable variable)
                || hasPart(variable.type(), part -> Types.same(part, seen))));
  }

  private static boolean hasPart(Type type, Predicate<Type> wanted) {
    Type leaf = type.innermost();
    return wanted.test(leaf)
        || (leaf.isStruct()
            && !leaf.isUnion()
            && ((Type.Tagged) leaf.bare())
                .members().stream().anyMatch(field -> hasPart(field.type(), wanted)));
  }

  private Set<Object> operands(Expr expr) {
    Set<Object> values = new HashSet<>();
    expr.map(
        new Rewriter() {
          @Override
          public Expr expr(Expr operand) {
            values.addAll(value(operand));
            return operand;
          }

          @Override
          public Stmt stmt(Stmt body) {
            body.all(Stmt.Evaluate.class).forEach(part -> values.addAll(value(part.expr())));
            run(body);
            return body;
          }
        });
    return values;
  }

  private Set<Object> call(Expr.Call call) {
    List<Set<Object>> arguments = call.arguments().stream().map(this::value).toList();
    if (!unit.isBuiltIn(call)) {
      for (Routine callee : unit.callees(call)) {
        for (int i = 0; i < Math.min(arguments.size(), callee.parameters().size()); i++) {
          store(callee.parameters().get(i), arguments.get(i));
        }
      }
      return load(Set.of(call.name()));
    }

    Set<Object> all = new HashSet<>();
    for (int i = 0; i < arguments.size(); i++) {
      Set<Object> places = arguments.get(i);
      all.addAll(places);
      switch (call.builtIn()) {
        case VSTORE, VSTORE_HALF, WRITE_IMAGEF, WRITE_IMAGEH, WRITE_IMAGEI, WRITE_IMAGEUI ->
            written.addAll(places);
        case READ_PIPE, READ_PIPE_BLOCK -> {
          if (i > 0) {
            written.addAll(places);
          } else {
            lose(places);
          }
        }
        case ASYNC_WORK_GROUP_COPY, ASYNC_WORK_GROUP_STRIDED_COPY -> {
          (i == 0 ? written : read).addAll(places);
          lose(i == 0 ? Set.of() : load(places));
        }
        case VLOAD,
            VLOAD_HALF,
            READ_IMAGEF,
            READ_IMAGEH,
            READ_IMAGEI,
            READ_IMAGEUI,
            IMAGE_SIZE,
            IMAGE_QUERY,
            WRITE_PIPE,
            WRITE_PIPE_BLOCK,
            PREFETCH,
            PRINTF,
            ATOMIC_LOAD ->
            lose(load(places));
        case TO_GLOBAL, TO_LOCAL, TO_PRIVATE -> {}
        case REINTERPRET -> lose(places);
        default -> {
          readAndWrite(places);
          lose(KEEP_NO_POINTER.contains(call.builtIn().family()) ? load(places) : places);
        }
      }
    }
    if (call.is(BuiltIn.Family.CHANNEL) && Types.holdsPointer(Types.of(call))) {
      all.add(UNSEEN);
    }
    return Types.of(call).scalar() == Type.Scalar.VOID ? all : Set.of();
  }
}
