package dev.sluice.generated.grammar;

import dev.sluice.generated.design.Code;
import dev.sluice.generated.grammar.Type.Array;
import dev.sluice.generated.grammar.Type.Field;
import dev.sluice.generated.grammar.Type.Num;
import dev.sluice.generated.grammar.Type.Struct;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Function;

/** Writes initialisers: complete, partial, without inner braces, designated and repeated. */
public final class Initialisers {
  private final Dice dice;
  private final Function<Num, Code> numbers;

  private Initialisers(Dice dice, Function<Num, Code> numbers) {
    this.dice = dice;
    this.numbers = numbers;
  }

  /** Returns one whose numbers are expressions. */
  public static Code of(Scope scope, Type type) {
    int depth = type instanceof Num ? 2 : scope.dice.between(0, 1);
    return new Initialisers(
            scope.dice,
            num -> new Expressions(scope).assignable(num, Range.of(num.scalar()), depth).text())
        .whole(type);
  }

  /** Returns one that may stand at program scope. */
  public static Code constant(Library library, Type type) {
    Dice dice = library.dice;
    return new Initialisers(
            dice,
            num -> Literals.exactly(num, Literals.interesting(dice, Range.of(num.scalar()))).text())
        .whole(type);
  }

  /** Returns a value of a type that is no array, for an assignment or a call. */
  public static Code value(Scope scope, Type type) {
    boolean copies = scope.dice.chance(type instanceof Num ? 40 : 70);
    Place same = copies ? scope.find(place -> place.type().equals(type)) : null;
    if (same != null) {
      return same.code();
    }
    return type instanceof Num ? of(scope, type) : Code.of("($)$", type, of(scope, type));
  }

  /** A plain 0 cannot start a vector whose braces are left out. */
  public static String zeros(Type type) {
    Type first = type;
    while (!(first instanceof Num)) {
      first = members(first).get(0);
    }
    return type instanceof Num ? "0" : ((Num) first).isVector() ? "{(" + first + ")0}" : "{0}";
  }

  private Code whole(Type type) {
    if (type instanceof Num num) {
      return numbers.apply(num);
    }
    if (dice.chance(15)) {
      return Code.of(zeros(type));
    }
    List<Type> members = members(type);
    List<Code> entries = new ArrayList<>();
    if (dice.chance(Feature.DESIGNATORS, 60)) {
      boolean deep = dice.chance(35);
      int at = 0;
      for (int i = 0, count = dice.between(1, 4); i < count; i++) {
        at = i > 0 && dice.chance(40) ? at : dice.between(0, members.size() - 1);
        entries.add(designated(type, at, deep));
      }
    } else {
      int most = type instanceof Struct struct && struct.union() ? 1 : Math.min(6, members.size());
      for (Type member : members.subList(0, dice.chance(55) ? most : dice.between(1, most))) {
        entries.add(dice.chance(15) ? flat(member) : whole(member));
      }
    }
    return Code.of("{$}", Code.joined(", ", entries)).or(List.of(Code.of(zeros(type))));
  }

  private static List<Type> members(Type type) {
    return type instanceof Array array
        ? Collections.nCopies(array.length(), array.element())
        : ((Struct) type).fields().stream().map(Field::type).toList();
  }

  /** Lists all numbers of a small array without its braces. */
  private Code flat(Type type) {
    if (type instanceof Array array
        && array.element() instanceof Num num
        && !num.isVector()
        && array.length() <= 4) {
      return Code.joined(", ", members(type).stream().map(this::whole).toList());
    }
    return whole(type);
  }

  /** Returns a designator of any depth with its value, and maybe the value of the next member. */
  private Code designated(Type type, int at, boolean deep) {
    List<Type> members = members(type);
    Type member = members.get(at);
    String step =
        type instanceof Struct struct ? "." + struct.fields().get(at).name() : "[" + at + "]";
    if (deep && !(member instanceof Num) && dice.chance(70)) {
      int inner = dice.between(0, members(member).size() - 1);
      return Code.of("$$", step, designated(member, inner, true));
    }
    boolean hasNext = at + 1 < members.size() && !(type instanceof Struct struct && struct.union());
    return hasNext && dice.chance(25)
        ? Code.of("$ = $, $", step, whole(member), whole(members.get(at + 1)))
        : Code.of("$ = $", step, whole(member));
  }
}
