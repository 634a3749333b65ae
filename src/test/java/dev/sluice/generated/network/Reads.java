package dev.sluice.generated.network;

import dev.sluice.generated.design.Code;
import dev.sluice.generated.design.Scalar;
import dev.sluice.generated.grammar.Dice;
import dev.sluice.generated.grammar.Expr;
import dev.sluice.generated.grammar.Expressions;
import dev.sluice.generated.grammar.Feature;
import dev.sluice.generated.grammar.Initialisers;
import dev.sluice.generated.grammar.Place;
import dev.sluice.generated.grammar.Range;
import dev.sluice.generated.grammar.Scope;
import dev.sluice.generated.grammar.Type;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** How a {@link LoopStage} reads its channels, from which the number of its iterations follows. */
final class Reads {
  private static final int HEADER = 3;

  /** The iterations in each round; for a stream that a zero ends, a bound on them. */
  final int[] trips;

  /** The iterations of an inner loop, of which the trips are multiples, or 1. */
  final int columns;

  /** Whether iteration i comes after iteration i of the network's first stage. */
  boolean inStep;

  private final Network network;
  private final Dice dice;
  private final Kernel kernel;
  private final Link main;
  private final Link side;
  private final boolean plain;
  private Rate rate = Rate.ONCE;

  /** The reads of each round, if the loop goes on after them. */
  private int[] beforeDraining;

  /** The reads of each round before the loop, if there are any. */
  private int[] beforeLoop;

  Reads(Network network, Kernel kernel, Link main, Link side, boolean plain) {
    this.network = network;
    this.kernel = kernel;
    this.main = main;
    this.side = side;
    this.plain = plain;
    dice = network.dice;
    trips = new int[network.rounds.size()];
    boolean nests = !untilZero() && dice.chance(Feature.INNER_LOOPS, plain ? 25 : 50);
    columns = nests ? dice.oneOf(2, 3, 4, 8, 12, 24) : 1;
    if (main == null) {
      Arrays.setAll(trips, r -> network.rounds.get(r).length() / columns * columns);
      inStep = true;
    } else if (untilZero()) {
      Arrays.fill(trips, Network.most(main.written));
      main.take((r, offered) -> offered);
    } else if (sometimes(Feature.RATES, 20)) {
      int extra = dice.between(1, 9) + columns - 1;
      beforeDraining = main.take((r, offered) -> offered);
      Arrays.setAll(
          trips, r -> network.takesPart(r) ? (beforeDraining[r] + extra) / columns * columns : 0);
    } else {
      chooseRate();
    }
  }

  boolean untilZero() {
    return main != null && main.terminated;
  }

  private boolean sometimes(Feature feature, int percent) {
    return !plain && dice.chance(feature, percent);
  }

  /** The rates keep streams near the network's length. */
  private void chooseRate() {
    int elements = Network.most(main.written);
    if (sometimes(Feature.RATES, 45)) {
      rate =
          dice.chance(45) && elements >= network.length() - 9
              ? new Rate(null, t -> true, dice.oneOf(2, 2, 3, 4, elements > 400 ? 20 : 2))
              : Rate.partial(dice, elements <= network.length());
    }
    beforeLoop = sometimes(Feature.RATES, 20) ? new int[trips.length] : null;
    int spared = dice.chance(Feature.LEFTOVERS, 15) ? dice.between(1, 5) : 0;
    main.take(
        (r, offered) -> {
          int first = beforeLoop == null ? 0 : (beforeLoop[r] = Math.min(HEADER, offered));
          int most = rate.trips(Math.max(0, offered - first - spared), 3 * network.length() + 9);
          trips[r] = most / columns * columns;
          return first + rate.count(trips[r]);
        });
    inStep = main.inStep && rate == Rate.ONCE && beforeLoop == null;
  }

  /** Returns the reads before the loop, whose values go into the scope. */
  Code header(Scope outer) {
    return beforeLoop == null
        ? Code.NONE
        : several(outer, HEADER, kernel.count(Scalar.INT, beforeLoop).code());
  }

  private Code several(Scope scope, int length, Object count) {
    Place all =
        scope.add(
            Place.variable(dice.name("in"), new Type.Array(main.type(), length), null).readOnly());
    return Code.of(
        "$ = $;\nfor (int k = 0; k < $; k++) {\n$}\n",
        all.type().declare(all.root()),
        Initialisers.zeros(all.type()),
        count,
        main.read(all.element("k"), false));
  }

  /** Returns the reads of an iteration, whose values go into the scope. */
  Code iteration(Scope scope, Place tick) {
    List<Code> code = new ArrayList<>();
    if (untilZero()) {
      code.add(one(scope, main, null));
      code.add(Code.of("if ($ == 0) break;\n", scope.last().code()));
    } else if (beforeDraining != null) {
      code.add(one(scope, main, below(tick, beforeDraining)));
    } else if (rate.calls() > 2) {
      code.add(several(scope, rate.calls(), rate.calls()));
    } else if (main != null) {
      for (int i = 0; i < rate.calls(); i++) {
        Code test = rate.test() == null ? null : Code.of(rate.test(), tick.code());
        boolean scalar =
            main.type() instanceof Type.Num num && !num.isVector() && !num.isFloating();
        code.add(scalar && dice.chance(25) ? inExpression(scope, test) : one(scope, main, test));
      }
    }
    if (side != null) {
      int[] counts = side.take((r, offered) -> Math.min(offered, trips[r]));
      Code test = Arrays.equals(counts, trips) ? null : below(tick, counts);
      if (sometimes(Feature.DATA_DEPENDENCE, 40)) {
        test = Code.of("$ && ($)", below(tick, counts), new Expressions(scope).test(1).code());
      }
      code.add(one(scope, side, test));
    }
    return Code.all(code);
  }

  private Code below(Place tick, int[] counts) {
    Scalar type = network.library.holding(Range.of(0, Network.most(counts)));
    return Code.of("$ < $", tick.code(), kernel.count(type, counts).code());
  }

  /** The call is an operand, so a stage that waits for it has half an expression to keep. */
  private Code inExpression(Scope scope, Code test) {
    Type.Num type = (Type.Num) main.element;
    Expr other = new Expressions(scope).integer(1);
    String name = dice.name("in");
    Code call = Code.of("read_channel_intel($)", main.name);
    Code operand = test == null ? call : Code.of("($ ? $ : 1)", test, call);
    Code value =
        dice.chance(50)
            ? Code.of("$ ^ $", other.at(Expr.UNARY), operand)
            : Code.of("$ + (ulong)$", operand, other.at(Expr.UNARY));
    scope.add(Place.variable(name, type, null).readOnly());
    return Code.of("$ $ = $;\n", type, name, value);
  }

  /** Declares a variable for one element, which is read if there is no test or it holds. */
  Code one(Scope scope, Link link, Code test) {
    Place in = Place.variable(dice.name("in"), link.type(), null);
    String declarator = in.type().declare(in.root());
    Code code;
    if (test != null) {
      Code otherwise = Initialisers.of(scope, in.type());
      code = Code.of("$ = $;\nif ($) {\n$}\n", declarator, otherwise, test, link.read(in, !plain));
    } else if (link.width > 0 || dice.chance(30)) {
      code = Code.of("$;\n$", declarator, link.read(in, !plain));
    } else if (dice.chance(Feature.FUNCTIONS, 30)) {
      String function = dice.name("channel_get");
      kernel.before.add(
          Code.of(
              "$ $(void) {\nreturn read_channel_intel($);\n}\n",
              link.element,
              function,
              link.name));
      code = Code.of("$ = $();\n", declarator, function);
    } else {
      code = Code.of("$ = read_channel_intel($);\n", declarator, link.name);
    }
    // A statement that overwrote it would hide the faults of earlier stages.
    scope.add(in.readOnly());
    return code;
  }
}
