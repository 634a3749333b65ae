package dev.sluice.internal.lower;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.analysis.Uses;
import dev.sluice.internal.lang.Expr;
import dev.sluice.internal.lang.Layout;
import dev.sluice.internal.lang.Position;
import dev.sluice.internal.lang.Quote;
import dev.sluice.internal.lang.Rewriter;
import dev.sluice.internal.lang.Routine;
import dev.sluice.internal.lang.Space;
import dev.sluice.internal.lang.Stmt;
import dev.sluice.internal.lang.Type;
import dev.sluice.internal.lang.Unit;
import dev.sluice.internal.lang.Variable;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** Adds OpenCL C that Sluice ships or generates to a user's unit. */
public final class Library {
  private Library() {}

  /** Puts items after the unit's types and extensions, and before its variables and routines. */
  public static Unit addFirst(Unit unit, List<? extends Unit.Item> library) {
    Map<Boolean, List<Unit.Item>> parts =
        unit.items().stream()
            .collect(
                Collectors.partitioningBy(
                    item ->
                        item instanceof Unit.Definition
                            || (item instanceof Stmt.Pragma pragma
                                && pragma.text().startsWith("OPENCL EXTENSION")
                                && !pragma.text().endsWith("disable"))));
    return new Unit(library)
        .with(requireNonNull(parts.get(true)), requireNonNull(parts.get(false)));
  }

  /** Returns a typedef of a shipped unit. */
  public static Type type(Unit library, String name) {
    return library.all(Unit.Definition.class).stream()
        .map(Unit.Definition::type)
        .filter(type -> type instanceof Type.Alias alias && alias.name().equals(name))
        .findFirst()
        .orElseThrow();
  }

  /** Returns a struct with a field for each variable, in their order. */
  static Type.Tagged struct(String tag, Collection<Variable> variables) {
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
      Layout.required(variable.type(), variable.at());
    }
    if (fields.isEmpty()) {
      fields.add(Variable.automatic("unused", Type.Scalar.CHAR));
    }
    return new Type.Tagged("struct", tag).complete(fields, List.of());
  }

  static Unit.Item definition(Type type) {
    return new Unit.Definition(type, false, Position.GENERATED);
  }

  static Expr call(String name, List<? extends Expr> arguments, Position at) {
    return new Expr.Call(name, List.copyOf(arguments), Type.UNKNOWN, at);
  }

  static List<Expr> refs(List<Variable> variables) {
    return variables.stream().map(Variable::ref).toList();
  }

  @SafeVarargs
  static <T> List<T> concat(Collection<? extends T>... parts) {
    List<T> all = new ArrayList<>();
    for (Collection<? extends T> part : parts) {
      all.addAll(part);
    }
    return all;
  }

  /** Returns a statement that copies an object, also one that is an array. */
  static Stmt copy(Position at, Expr to, Expr from, Type type) {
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
  static List<Expr> leaves(Expr object, Type type, Predicate<Type> wanted) {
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

  /** Drops the routines that no kernel reaches, as they may use what a pass has taken away. */
  public static Unit pruned(Unit unit) {
    Set<String> used =
        unit.kernels().stream()
            .flatMap(kernel -> unit.reachableFrom(kernel).stream())
            .map(Routine::name)
            .collect(Collectors.toSet());
    Set<String> called =
        unit.routines().stream()
            .filter(routine -> used.contains(routine.name()))
            .flatMap(routine -> routine.body().all(Expr.Call.class).stream())
            .map(Expr.Call::name)
            .collect(Collectors.toSet());
    return unit.without(
        item ->
            item instanceof Routine routine
                && !used.contains(routine.name())
                && !called.contains(routine.name()));
  }

  /** Returns the parameters through which a routine reaches global memory. */
  static List<Variable> buffers(List<Variable> parameters) {
    return parameters.stream()
        .filter(
            parameter ->
                parameter.type().isPointer()
                    && (parameter.type().pointee().space() == Space.GLOBAL
                        || parameter.type().pointee().space() == Space.CONSTANT))
        .toList();
  }

  static boolean isLocalPointer(Variable parameter) {
    return parameter.type().isPointer() && parameter.type().pointee().space() == Space.LOCAL;
  }

  /** Returns a shipped kernel with its call of {@code sluice_dispatch} replaced. */
  static Stmt.Block dispatching(Routine template, Function<Expr.Call, Expr> call) {
    return Rewriter.bottomUp(
            expr ->
                Uses.calls(expr, "sluice_dispatch"::equals) ? call.apply((Expr.Call) expr) : expr)
        .block(template.body());
  }
}
