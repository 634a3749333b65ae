package dev.sluice.internal.compiler.rewrite;

import dev.sluice.internal.compiler.ast.Attribute;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Layout;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.syntax.Quote;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;

/** Builds the small pieces of code that many passes need. */
public final class Generated {
  private Generated() {}

  /** Returns a struct with a field for each variable, in their order. */
  public static Type.Tagged struct(String tag, Collection<Variable> variables) {
    List<Variable> fields = new ArrayList<>();
    Set<String> taken = new HashSet<>();
    for (Variable variable : variables) {
      String name =
          taken.add(variable.name())
              ? variable.name()
              : variable.name() + "_sluice" + fields.size();
      fields.add(
          new Variable(
              name,
              variable.type(),
              Variable.Kind.FIELD,
              variable.attributes().stream()
                  .filter(attribute -> attribute.name().equals("aligned"))
                  .toList(),
              variable.at()));
      if (Layout.largest(variable.type()).isEmpty()) {
        Layout.required(variable.type(), variable.at());
      }
    }
    if (fields.isEmpty()) {
      fields.add(Variable.automatic("unused", Type.Scalar.CHAR));
    }
    // Clang lets a pointer to an integer reach a variable of an enum's type, but no such field.
    boolean hasEnum =
        variables.stream()
            .anyMatch(
                variable -> variable.type().bare() instanceof Type.Tagged own && own.isEnum());
    return new Type.Tagged("struct", tag)
        .complete(fields, hasEnum ? List.of(new Attribute("may_alias", List.of())) : List.of());
  }

  /** Returns a value of a type with all its parts zero. */
  public static Expr zero(Type type, Position at) {
    Type plain = type.unqualified();
    return plain.equals(Type.UNKNOWN)
        ? Expr.number(0)
        : new Expr.Cast(
            plain,
            plain.isStruct() ? new Expr.Braces(List.of(Expr.number(0)), at) : Expr.number(0),
            at);
  }

  public static Unit.Item definition(Type type) {
    return new Unit.Definition(type, false, Position.GENERATED);
  }

  public static Expr call(String name, List<? extends Expr> arguments, Position at) {
    return new Expr.Call(name, List.copyOf(arguments), Type.UNKNOWN, at);
  }

  /**
   * Converts an operand as an arithmetic operator does. A cast alone would fill a vector with -1
   * for a true bool.
   */
  public static Expr converted(Expr operand, Type type) {
    Type own = Types.of(operand);
    if (Types.same(own, type)) {
      return operand;
    }
    boolean repeats = own.lanes() < type.lanes() && own.scalar() != type.scalar();
    return new Expr.Cast(
        type,
        repeats ? new Expr.Cast(type.scalar(), operand, operand.at()) : operand,
        operand.at());
  }

  public static List<Expr> refs(List<Variable> variables) {
    return variables.stream().map(Variable::ref).toList();
  }

  @SafeVarargs
  public static <T> List<T> concat(Collection<? extends T>... parts) {
    List<T> all = new ArrayList<>();
    for (Collection<? extends T> part : parts) {
      all.addAll(part);
    }
    return all;
  }

  /** Returns a statement that copies an object, also one that is an array. */
  public static Stmt copy(Position at, Expr to, Expr from, Type type) {
    if (!type.isArray()) {
      return Quote.stmt(at, "$0 = $1;", to, from);
    }
    Variable index = Variable.automatic("sluice_i", Type.Scalar.INT);
    Stmt element =
        copy(
            at,
            new Expr.Index(to, index.ref(), at),
            new Expr.Index(from, index.ref(), at),
            type.pointee());
    return Quote.stmt(
        at,
        "{ $0 for (; $1 < $2; $1++) { $3 } }",
        new Stmt.Declare(index, Expr.number(0)),
        index,
        Layout.length(type).orElseThrow(() -> at.error("this array needs a constant length")),
        element);
  }

  /** Returns the parts of an object that are of a wanted type, such as the pointers in a struct. */
  public static List<Expr> leaves(Expr object, Type type, Predicate<Type> wanted) {
    List<Expr> found = new ArrayList<>();
    if (type.isArray()) {
      for (long i = 0; i < Layout.length(type).orElse(0) && (i == 0 || !found.isEmpty()); i++) {
        found.addAll(
            leaves(new Expr.Index(object, Expr.number(i), object.at()), type.pointee(), wanted));
      }
    } else if (type.bare() instanceof Type.Tagged struct && struct.keyword().equals("struct")) {
      struct
          .members()
          .forEach(
              field ->
                  found.addAll(
                      leaves(
                          field.name().isEmpty()
                              ? object
                              : new Expr.Member(object, field.name(), object.at()),
                          field.type(),
                          wanted)));
    } else if (wanted.test(type)) {
      found.add(object);
    }
    return found;
  }
}
