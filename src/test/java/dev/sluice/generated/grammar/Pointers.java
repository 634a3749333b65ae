package dev.sluice.generated.grammar;

import dev.sluice.generated.design.Code;
import dev.sluice.generated.design.Scalar;
import dev.sluice.generated.grammar.Type.Array;
import dev.sluice.generated.grammar.Type.Num;

/** Makes pointers to places, with the casts that the rules of aliasing allow. */
public final class Pointers {
  /** A pointer's declaration without a value, its value, and the memory as seen through it. */
  record Pointer(String declarator, Code address, Place place) {}

  private final Scope scope;
  private final Dice dice;

  public Pointers(Scope scope) {
    this.scope = scope;
    dice = scope.dice;
  }

  /**
   * Declares a pointer to something in the scope, and adds it. Returns null if there is nothing.
   */
  public Code declare() {
    boolean aggregate = dice.chance(50);
    Place target =
        scope.find(place -> place.space() != null && !(aggregate && place.type() instanceof Num));
    if (target == null) {
      return null;
    }
    Pointer pointer = to(target);
    Code address = pointer.address;
    Place other =
        scope.find(
            p ->
                p.type().equals(target.type())
                    && p.root().equals(target.root())
                    && p.writable() == target.writable()
                    && target.space().equals(p.space()));
    if (other != null
        && pointer.place.type().equals(other.type())
        && !(other.type() instanceof Array)
        && dice.chance(30)) {
      address =
          Code.of(
              "$ ? $ : &$", new Expressions(scope).test(1).at(Expr.UNARY), address, other.code());
    }
    scope.add(pointer.place);
    String name = pointer.place.code().toString().replaceAll("\\W", "");
    return Code.of("$ = $;\n", pointer.declarator, address).declaring(name);
  }

  Pointer to(Place target) {
    Type type = target.type();
    Type innermost = type;
    int count = 1;
    while (innermost instanceof Array array) {
      count *= array.length();
      innermost = array.element();
    }
    Type element = type.uniform() == null ? innermost : type.uniform();
    int elements = type.uniform() == null ? count : type.numbers();
    boolean punnable = element instanceof Num && element.takesAnyBytes() && target.limit() == null;
    return dice.<Pointer>choice()
        .or(5, () -> type instanceof Array array ? into(target, array) : whole(target))
        .or(elements > 1 ? 4 : 0, () -> cast(target, element, elements))
        .or(
            element instanceof Num num && num.isVector() && elements == 1 ? 3 : 0,
            () -> cast(target, Num.of(((Num) element).scalar()), ((Num) element).lanes()))
        .or(
            punnable ? 2 : 0,
            () ->
                cast(
                    target,
                    Num.of(dice.oneOf(Scalar.UCHAR, Scalar.CHAR)),
                    elements * element.mostBytes()))
        .or(
            punnable ? 1 : 0,
            () -> cast(target, ((Num) element).integer(dice.chance(50)), elements))
        .or(type instanceof Type.Struct ? 1 : 0, () -> firstField(target))
        .pick();
  }

  private static String declarator(Place target, Type type, String name) {
    return (target.space().equals("private") ? "" : target.space() + " ")
        + (target.writable() ? "" : "const ")
        + type.declare(type instanceof Array ? "(*" + name + ")" : "*" + name);
  }

  private Pointer whole(Place target) {
    String name = dice.name("p");
    return new Pointer(
        declarator(target, target.type(), name),
        Code.of("&$", target.code()),
        target.seenAs(Code.of("(*$)", name), target.type()));
  }

  /** A pointer into the middle of an array sees its rest. */
  private Pointer into(Place target, Array array) {
    String name = dice.name("p");
    int skipped = dice.chance(50) ? 0 : dice.between(0, array.length() - 1);
    return new Pointer(
        declarator(target, array.element(), name),
        skipped == 0
            ? target.code()
            : Code.of(dice.oneOf("$ + $", "&$[$]"), target.code(), skipped),
        target.seenAs(Code.of(name), new Array(array.element(), array.length() - skipped)));
  }

  private Pointer cast(Place target, Type element, int count) {
    String name = dice.name("p");
    return new Pointer(
        declarator(target, element, name),
        Code.of(
            "($)$$",
            declarator(target, element, ""),
            target.type() instanceof Array ? "" : "&",
            target.code()),
        target.seenAs(Code.of(name), new Array(element, count)));
  }

  private Pointer firstField(Place target) {
    Place first = target.field(((Type.Struct) target.type()).fields().get(0));
    return first.space() == null || first.type() instanceof Array
        ? null
        : cast(target, first.type(), 1);
  }
}
