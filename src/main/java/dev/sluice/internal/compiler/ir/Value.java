package dev.sluice.internal.compiler.ir;

import static dev.sluice.internal.compiler.ast.Type.Scalar.BOOL;
import static dev.sluice.internal.compiler.ast.Type.Scalar.LONG;

import dev.sluice.internal.compiler.analysis.Integers;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.language.Operator;
import dev.sluice.internal.compiler.source.Position;
import java.lang.ref.WeakReference;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A number, a truth value or a vector. Equal computations are the same object, so comparing values
 * is cheap. The methods that make values simplify them; see {@link Simplifier}. Immutable.
 */
public final class Value {
  private static final Map<Key, WeakReference<Value>> MADE = new WeakHashMap<>();
  private static final AtomicLong VARIABLES = new AtomicLong();

  public static final Value TRUE = of(BOOL, 1);
  public static final Value FALSE = of(BOOL, 0);

  /** Is a scalar without typedefs, enums and {@code size_t}, or a vector. */
  public final Type type;

  public final Op op;
  public final List<Value> operands;

  /** How many of its lowest bits are sure to be zero. */
  public final int trailingZeros;

  /** Keeps its entry among the values that are made. */
  private final Key key;

  private record Key(Type type, Op op, int hash) {
    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof Key that
          && hash == that.hash
          && type.equals(that.type)
          && op.equals(that.op);
    }

    @Override
    public int hashCode() {
      return hash;
    }
  }

  private Value(Key key) {
    this.key = key;
    type = key.type;
    op = key.op;
    operands = op.operands();
    trailingZeros = Simplifier.trailingZeros(type, op);
  }

  static Value make(Type type, Op op) {
    Key key =
        new Key(type, op, Integer.rotateLeft((op.hashCode() + type.hashCode()) * 0x9E3779B1, 15));
    synchronized (MADE) {
      WeakReference<Value> known = MADE.get(key);
      Value value = known == null ? null : known.get();
      if (value == null) {
        value = new Value(key);
        MADE.remove(key);
        MADE.put(key, new WeakReference<>(value));
      }
      return value;
    }
  }

  /** Returns the type that values of a source type have. */
  public static Type plain(Type type) {
    Type.Scalar scalar = type.scalar();
    boolean kept = scalar.isFloating() || scalar == BOOL || scalar == Type.Scalar.VOID;
    return Type.of(
        kept ? scalar : Type.Scalar.integer(scalar.bytes(), scalar.isUnsigned()), type.lanes());
  }

  /** Returns an integer as a value of any type. */
  public static Value of(Type type, long number) {
    Type.Scalar scalar = type.scalar();
    Value one =
        scalar.isFloating()
            ? literal(scalar, "((" + scalar.spelling() + ")" + number + ")")
            : make(scalar, new Op.Constant(Integers.wrap(scalar, number)));
    return one.as(type);
  }

  /** Returns a {@code long}. */
  public static Value of(long number) {
    return of(LONG, number);
  }

  public static Value of(boolean holds) {
    return holds ? TRUE : FALSE;
  }

  public static Value literal(Type type, String text) {
    return make(type, new Op.Literal(text));
  }

  /** Returns a variable that is different from all others. */
  public static Value variable(Type type, String name, Position at) {
    return make(type, new Op.Variable(name, at, VARIABLES.incrementAndGet()));
  }

  public static Value variable(Type type, String name) {
    return variable(type, name, Position.GENERATED);
  }

  public static Value call(Type type, String function, List<Value> arguments) {
    return Simplifier.call(type, function, arguments);
  }

  /** Returns a vector of scalars, or the only one. */
  public static Value vector(List<Value> lanes) {
    return Simplifier.vector(lanes);
  }

  public static Value all(Collection<Value> conditions) {
    return conditions.stream().reduce(TRUE, Value::and);
  }

  public Value apply(Operator operator, Value other) {
    return Simplifier.binary(operator, this, other);
  }

  /** Applies an operator to it and a constant of its type. */
  public Value apply(Operator operator, long other) {
    return apply(operator, of(type, other));
  }

  /** Negates, complements, or applies {@code !} to a vector. */
  public Value apply(Operator operator) {
    return Simplifier.unary(operator, this);
  }

  public Value plus(Value other) {
    return apply(Operator.ADD, other);
  }

  public Value plus(long other) {
    return apply(Operator.ADD, other);
  }

  public Value minus(Value other) {
    return apply(Operator.SUBTRACT, other);
  }

  public Value times(Value other) {
    return apply(Operator.MULTIPLY, other);
  }

  public Value times(long other) {
    return apply(Operator.MULTIPLY, other);
  }

  public Value min(Value other) {
    return call(type, "min", List.of(this, other));
  }

  public Value max(Value other) {
    return call(type, "max", List.of(this, other));
  }

  public Value lessThan(Value other) {
    return apply(Operator.LESS, other);
  }

  public Value equalTo(Value other) {
    return apply(Operator.EQUAL, other);
  }

  public Value equalTo(long other) {
    return apply(Operator.EQUAL, other);
  }

  public Value and(Value other) {
    return apply(Operator.AND, other);
  }

  public Value or(Value other) {
    return apply(Operator.OR, other);
  }

  public Value not() {
    return apply(Operator.NOT);
  }

  /** Chooses by this truth value. */
  public Value select(Value then, Value otherwise) {
    return Simplifier.select(this, then, otherwise);
  }

  /** Converts as C does. A scalar becomes a vector of copies. */
  public Value as(Type wanted) {
    return Simplifier.convert(wanted, this);
  }

  /** Converts to {@code long}, and keeps an added constant outermost where that changes nothing. */
  public Value asIndex() {
    return Simplifier.index(this);
  }

  public Value lane(int lane) {
    return Simplifier.lane(this, lane);
  }

  public Value operand(int index) {
    return operands.get(index);
  }

  /** Returns its operator, if it has one. */
  public @Nullable Operator operator() {
    return op instanceof Op.Binary binary
        ? binary.operator()
        : op instanceof Op.Unary unary ? unary.operator() : null;
  }

  /** Returns the input that it is, if it is one. */
  public @Nullable Input input() {
    return op instanceof Op.Given given ? given.input() : null;
  }

  public boolean isVariable() {
    return op instanceof Op.Variable;
  }

  /** Returns the name and the place of a variable. */
  public Op.Variable declaration() {
    return (Op.Variable) op;
  }

  /** Returns a new variable like this one. */
  public Value twin() {
    return variable(type, declaration().name(), declaration().at());
  }

  public boolean isConstant() {
    return op instanceof Op.Constant;
  }

  public boolean isNonZeroConstant() {
    return isConstant() && bits() != 0;
  }

  /** Returns the number of a constant. */
  public long bits() {
    return ((Op.Constant) op).bits();
  }

  public boolean is(long constant) {
    return isConstant() && bits() == constant;
  }

  /** Returns whether it is one integer or truth value. */
  public boolean isInteger() {
    return type instanceof Type.Scalar scalar && !scalar.isFloating();
  }

  /** Returns whether it compares two integers. */
  public boolean comparesIntegers() {
    return op instanceof Op.Binary test
        && test.operator().isComparison()
        && test.left().isInteger();
  }

  /** Returns whether it applies an operator to something and a constant. */
  public boolean isWithConstant(Operator wanted) {
    return op instanceof Op.Binary binary
        && binary.operator() == wanted
        && binary.right().isConstant();
  }

  /** Returns the constant that an integer adds to its {@link #base}. */
  public long addend() {
    return isConstant() ? bits() : isWithConstant(Operator.ADD) ? operand(1).bits() : 0;
  }

  /** Returns an integer without its {@link #addend}. */
  public Value base() {
    return isConstant() ? of(type, 0) : isWithConstant(Operator.ADD) ? operand(0) : this;
  }

  /** Returns the truth values that all hold exactly where this one does, from left to right. */
  public List<Value> conjuncts() {
    Set<Value> seen = new LinkedHashSet<>();
    visit(seen, Value::isConjunction);
    return seen.stream().filter(part -> !part.isConjunction() && !part.is(1)).toList();
  }

  private boolean isConjunction() {
    return type == BOOL && operator() == Operator.AND;
  }

  /** Returns the inputs and variables from which some values are computed. */
  public static Set<Value> leaves(Collection<Value> values) {
    Set<Value> found = closure(values);
    found.removeIf(value -> !value.isVariable() && value.input() == null);
    return found;
  }

  public Set<Value> leaves() {
    return leaves(List.of(this));
  }

  /** Returns some values with all that they are computed from. */
  public static Set<Value> closure(Collection<Value> values) {
    return closure(values, value -> true);
  }

  /** Does so, but looks only into the values that pass a test. */
  public static Set<Value> closure(Collection<Value> values, Predicate<Value> opens) {
    Set<Value> seen = new LinkedHashSet<>();
    values.forEach(root -> root.visit(seen, opens));
    return seen;
  }

  private void visit(Set<Value> seen, Predicate<Value> opens) {
    if (seen.add(this) && opens.test(this)) {
      for (Value operand : operands) {
        operand.visit(seen, opens);
      }
    }
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return this == other;
  }

  @Override
  public int hashCode() {
    return key.hash;
  }

  @Override
  public String toString() {
    return IrPrinter.value(this);
  }
}
