package dev.sluice.generated.grammar;

import dev.sluice.generated.design.Code;
import dev.sluice.generated.design.Scalar;
import dev.sluice.generated.grammar.Type.Num;
import java.util.ArrayList;
import java.util.List;

/**
 * Declares and calls a library's functions: pure ones, overloads, and those that take a pointer.
 */
final class Functions {
  /** If it is overloaded, its first argument selects it. */
  private record Pure(String name, Type result, List<Type> parameters, boolean overloaded) {}

  private final Library library;
  private final List<Pure> pure = new ArrayList<>();
  private int nesting;

  Functions(Library library) {
    this.library = library;
  }

  void declareSome() {
    Dice dice = library.dice;
    for (int i = 0; i < 2 && dice.has(Feature.FUNCTIONS); i++) {
      Pure function =
          new Pure(
              dice.name("compute"),
              library.types.value(),
              List.of(library.types.value(), library.types.scalar()),
              false);
      library.declare(defined(function).declaring(function.name));
      pure.add(function);
    }
    if (dice.has(Feature.OVERLOADS)) {
      String name = dice.name("pick");
      List<Pure> set = new ArrayList<>();
      List<Scalar> firsts = dice.shuffled(List.of(Scalar.values()).subList(1, 10));
      for (Scalar first : firsts.subList(0, dice.between(2, 4))) {
        set.add(new Pure(name, library.types.scalar(), List.of(Num.of(first)), true));
      }
      library.declare(Code.all(set.stream().map(this::defined).toList()).declaring(name));
      pure.addAll(set);
    }
  }

  private Code defined(Pure function) {
    Scope scope = library.scope();
    List<String> parameters = new ArrayList<>();
    for (Type type : function.parameters) {
      String name = library.dice.name("a");
      parameters.add(type.declare(name));
      scope.add(Place.variable(name, type, null));
    }
    return Code.of(
        "$$ $($) {\n$}\n",
        function.overloaded
            ? "__attribute__((overloadable)) "
            : library.dice.oneOf("", "", "static ", "static inline "),
        function.result,
        function.name,
        String.join(", ", parameters),
        body(scope, function.result, function.overloaded ? 0 : 2));
  }

  private Code body(Scope scope, Type result, int statements) {
    nesting++;
    Code before = new Statements(scope, Statements.Exits.returning(result)).some(statements, 1);
    Code last = Code.of("$return $;\n", before, Initialisers.value(scope, result));
    nesting--;
    return last;
  }

  /** Returns a scalar from a call of a pure function, or null if there is none. */
  Expr call(Scope scope, int depth) {
    List<Pure> allowed =
        pure.stream()
            .filter(
                each -> library.dice.has(each.overloaded ? Feature.OVERLOADS : Feature.FUNCTIONS))
            .toList();
    if (allowed.isEmpty()) {
      return null;
    }
    Pure function = library.dice.among(allowed);
    List<Code> arguments = new ArrayList<>();
    for (Type type : function.parameters) {
      arguments.add(
          function.overloaded
              ? selecting(scope, function, depth)
              : type instanceof Num num
                  ? new Expressions(scope).assignable(num, Range.of(num.scalar()), depth).text()
                  : structure(scope, type));
    }
    Code call = Code.of("$($)", function.name, Code.joined(", ", arguments));
    Place result = new Place(call, function.result, null, false, function.name, null);
    return library.dice.among(result.scalars()).read();
  }

  /** Its numbers are constants, as expressions would hold calls without end. */
  private Code structure(Scope scope, Type type) {
    Place same = scope.find(place -> place.type().equals(type));
    return same == null ? Code.of("($)$", type, Initialisers.constant(library, type)) : same.code();
  }

  /** Returns an argument with the parameter's type, or with one that is promoted to it. */
  private Code selecting(Scope scope, Pure function, int depth) {
    Num type = (Num) function.parameters.get(0);
    Num narrow = Num.of(Scalar.values()[library.dice.between(0, 4)]);
    boolean promoted =
        type.equals(Type.INT)
            && library.dice.chance(50)
            && pure.stream()
                .noneMatch(other -> other.overloaded && other.parameters.contains(narrow));
    Expr argument = new Expressions(scope).exactly(promoted ? narrow : type, depth);
    return (type.isFloating() ? Operators.fit(argument, Range.of(type.scalar())) : argument).text();
  }

  /**
   * Declares a function that changes what its pointer leads to, and returns its call for a place.
   * Functions inside such functions do not nest further, so the result may be null.
   */
  Expr changing(Scope scope, Place target) {
    if (nesting > 0) {
      return null;
    }
    Dice dice = library.dice;
    String name = dice.name("change");
    Num result = library.types.scalar();
    Num given = library.types.scalar();
    String value = dice.name("a");
    Scope own = library.scope();
    own.add(Place.variable(value, given, null));
    Pointers.Pointer pointer = new Pointers(scope.without(target)).to(target);
    own.add(pointer.place());
    Code body = body(own, result, dice.between(1, 3));
    library.declare(
        Code.of("$ $($, $) {\n$}\n", result, name, pointer.declarator(), given.declare(value), body)
            .declaring(name));
    Expr argument =
        new Expressions(scope.without(target)).assignable(given, Range.of(given.scalar()), 1);
    return Expr.atom(
        Code.of("$($, $)", name, pointer.address(), argument.text()),
        result,
        Range.of(result.scalar()));
  }
}
