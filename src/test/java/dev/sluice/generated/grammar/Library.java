package dev.sluice.generated.grammar;

import dev.sluice.generated.design.Code;
import dev.sluice.generated.design.Scalar;
import dev.sluice.generated.grammar.Type.Num;
import java.util.ArrayList;
import java.util.List;

/** What one network declares at program scope: types, constants and functions. */
public final class Library {
  public final Dice dice;
  public final Types types = new Types(this);
  final List<Expr> constants = new ArrayList<>();
  final List<Place> tables = new ArrayList<>();
  final Functions functions = new Functions(this);
  private final List<Code> declarations = new ArrayList<>();

  public Library(Dice dice) {
    this.dice = dice;
    types.declareSome();
    for (int i = 0; i < 2 && dice.has(Feature.TABLES); i++) {
      String name = dice.name("table");
      Type type = new Type.Array(types.any(), dice.between(1, 6));
      Code values = Initialisers.constant(this, type);
      declare(Code.of("constant $ = $;\n", type.declare(name), values).declaring(name));
      tables.add(new Place(Code.of(name), type, null, false, name, "constant"));
    }
    if (dice.chance(Feature.TABLES, 60)) {
      String name = dice.name("FACTOR");
      Num type = Num.of(types.integer());
      Expr value = Literals.exactly(type, Literals.interesting(dice, Range.of(type.scalar())));
      declare(Code.of("constant $ $ = $;\n", type, name, value.text()).declaring(name));
      constants.add(Expr.atom(name, type, value.range()));
    }
    functions.declareSome();
  }

  public void declare(Code declaration) {
    declarations.add(declaration);
  }

  /** Returns a scope that holds the tables. */
  public Scope scope() {
    Scope scope = new Scope(this);
    tables.stream().filter(table -> dice.chance(Feature.TABLES, 50)).forEach(scope::add);
    return scope;
  }

  public Code code() {
    return Code.all(declarations);
  }

  /** Returns an integer type that holds a range. */
  public Scalar holding(Range range) {
    Scalar type = types.integer();
    while (!Range.of(type).contains(range)) {
      type = dice.oneOf(Scalar.INT, Scalar.UINT, Scalar.LONG, Scalar.ULONG);
    }
    return type;
  }
}
