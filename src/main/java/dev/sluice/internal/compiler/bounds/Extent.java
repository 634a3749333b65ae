package dev.sluice.internal.compiler.bounds;

import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.language.Operator;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.syntax.Quote;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * The object that a pointer may reach, as expressions.
 *
 * @param start a pointer to its first byte
 * @param name its number among the names for messages
 */
record Extent(Expr start, Expr bytes, Expr name) {
  /** Lets every access pass. */
  static final Extent ANY =
      new Extent(Expr.number(0), Quote.expr(Position.GENERATED, "ULONG_MAX"), Expr.number(0));

  static final Extent NULL = new Extent(Expr.number(0), Expr.number(0), Expr.number(0));

  /** Returns a pointer to a scalar that any pointer into the space of another can be cast to. */
  static Type reaching(Type.Scalar target, Type pointer) {
    return new Type.Pointer(
        target.qualified(pointer.pointee().space(), Set.of("const", "volatile")));
  }

  /** Returns one that lets every access pass, and has a name as the entry of a list must. */
  static Extent any(Expr name) {
    return new Extent(ANY.start, ANY.bytes, name);
  }

  /**
   * Returns that of a kernel's parameter. A call from the program gives it a {@link #packed} size.
   */
  static Extent ofArgument(Variable pointer, Variable bytes, Expr name, boolean isCalled) {
    Type chars = reaching(Type.Scalar.CHAR, pointer.type());
    return isCalled
        ? new Extent(
            Quote.expr(
                pointer.at(), "($0)$1 - sluice_bytes_before((ulong)$1, $2)", chars, pointer, bytes),
            Quote.expr(pointer.at(), "sluice_bytes_in_all($0)", bytes),
            name)
        : new Extent(pointer.ref(), bytes.ref(), name);
  }

  /** Returns it as the one number that a kernel takes beside a pointer into it. */
  Expr packed(Expr pointer) {
    return Quote.expr(
        pointer.at(), "sluice_packed((ulong)$0 - (ulong)$1, $2)", pointer, start, bytes);
  }

  /** Returns it as an entry of a kernel's list of buffers. */
  Expr entry(Position at) {
    return new Expr.Braces(List.of(start, bytes, name), at);
  }

  /** Returns three new variables that hold the extent of a pointer. */
  static List<Variable> shadows(Variable pointer, Variable.Kind kind) {
    String name = "sluice_" + pointer.name();
    Type start = reaching(Type.Scalar.VOID, pointer.type());
    return List.of(
        new Variable(name + "_start", start, kind, List.of(), pointer.at()),
        new Variable(name + "_bytes", Type.Scalar.ULONG, kind, List.of(), pointer.at()),
        new Variable(name + "_name", Type.Scalar.UINT, kind, List.of(), pointer.at()));
  }

  static Extent in(List<Variable> shadows) {
    return new Extent(shadows.get(0).ref(), shadows.get(1).ref(), shadows.get(2).ref());
  }

  /** Returns the values for some shadows. */
  List<Expr> fitting(List<Variable> shadows) {
    return List.of(new Expr.Cast(shadows.get(0).type(), start, start.at()), bytes, name);
  }

  /** Returns the assignments that put it into some shadows. */
  List<Expr> into(List<Variable> shadows) {
    return equals(in(shadows))
        ? List.of()
        : IntStream.range(0, 3)
            .<Expr>mapToObj(
                i ->
                    new Expr.Assign(
                        Operator.ASSIGN, shadows.get(i).ref(), fitting(shadows).get(i), start.at()))
            .toList();
  }
}
