package dev.sluice.generated.network;

import dev.sluice.generated.design.Code;
import dev.sluice.generated.design.Scalar;
import dev.sluice.generated.grammar.Dice;
import dev.sluice.generated.grammar.Digest;
import dev.sluice.generated.grammar.Expr;
import dev.sluice.generated.grammar.Expressions;
import dev.sluice.generated.grammar.Feature;
import dev.sluice.generated.grammar.Operators;
import dev.sluice.generated.grammar.Place;
import dev.sluice.generated.grammar.Range;
import dev.sluice.generated.grammar.Scope;
import dev.sluice.generated.grammar.Statements;
import dev.sluice.generated.grammar.Type;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * An NDRange kernel with barriers and local memory. Its loops and branches are the same for a whole
 * group, and all else stands in blocks that are marked {@code each}. A variable that outlives such
 * a block is marked {@code own}. The marks are comments, by which the oracle runs a group in one
 * work-item, block by block, so that it does not depend on a driver's barriers.
 */
final class GroupStage {
  private static final String EACH = "/* each */ ";

  private final Network network;
  private final Dice dice;
  private final Link input;
  private final boolean sends;
  private final Kernel kernel;
  private final List<Integer> shape;
  private final int items;
  private final List<Code> declarations = new ArrayList<>();
  private final Place total;
  private final Code me;

  GroupStage(Network network, Link input, boolean sends) {
    this.network = network;
    this.input = input;
    this.sends = sends;
    dice = network.dice;
    dice.keepFeatures(dice.oneOf(15, 35, 60));
    kernel = new Kernel(network, "groups");
    shape =
        dice.oneOf(
            List.of(1),
            List.of(2),
            List.of(3),
            List.of(4),
            List.of(8),
            List.of(12),
            List.of(2, 2),
            List.of(4, 3),
            List.of(2, 1, 2));
    items = shape.stream().reduce(1, (a, b) -> a * b);
    me =
        Code.of(
            shape.size() == 1
                ? "get_local_id(0)"
                : "((get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) +"
                    + " get_local_id(0))");
    total = Place.variable(dice.name("own"), Type.ULONG, null);
  }

  Network.Stage stage() {
    int rounds = dice.oneOf(1, 1, 2, 4);
    int reads = dice.chance(Feature.RATES, 30) ? 2 : 1;
    int[] groups = groups(items * rounds * reads);
    int most = Math.max(1, Network.most(groups));
    boolean across = shape.size() > 1 && dice.chance(50);
    kernel.global = round -> range(groups[round], across);
    // Only the fallback promises groups of one work-item where no size is given.
    kernel.group =
        items == 1 && (sends || input != null) && !network.forEmulator && dice.chance(50)
            ? List.of()
            : shape;
    if (!kernel.group.isEmpty() && dice.chance(40)) {
      kernel.attributes =
          "__attribute__((reqd_work_group_size(%d, %d, %d)))\n"
              .formatted(size(0), size(1), size(2));
    }
    Scope uniform = network.library.scope();
    Place group =
        uniform.add(
            Place.value(
                across ? "get_group_id(1)" : "get_group_id(0)", Type.ULONG, Range.of(0, most - 1)));
    BigInteger argument = BigInteger.valueOf(dice.between(0, 5));
    uniform.add(kernel.value("a", Scalar.INT, round -> argument));
    Place round = Place.value(dice.name("round"), Type.INT, Range.of(0, rounds - 1));
    if (rounds > 1) {
      uniform.add(round);
    }
    Code position =
        Code.of(
            "($ * $ + $) * $ + $",
            group.code(),
            rounds,
            rounds > 1 ? round.code() : "0",
            items,
            me);
    List<Code> body =
        new ArrayList<>(List.of(take(uniform, reads, position, most * rounds * items)));
    boolean alone = input == null && !sends;
    body.add(
        phases(
            uniform, alone ? 4 : dice.between(0, 2), alone ? 3 : dice.oneOf(0, 1, 3), List.of()));
    int writes = reads == 2 || dice.chance(Feature.RATES, 15) ? 2 : 1;
    Link output =
        sends
            ? Link.random(
                network,
                Arrays.stream(groups).map(count -> count * items * rounds * writes).toArray())
            : null;
    body.add(give(uniform, output, writes, position, most * rounds * items));
    Code all = Code.all(body);
    if (rounds > 1) {
      all =
          Code.of(
              "for (int $ = 0; $ < $; $++) {\n$}\n",
              round.code(),
              round.code(),
              rounds,
              round.code(),
              all);
    }
    kernel.body =
        Code.of(
            "$/* own */ ulong $;\n$$ = 1;\n$",
            Code.all(declarations),
            total.code(),
            EACH,
            total.code(),
            all);
    return new Network.Stage(
        List.of(kernel),
        input == null ? List.of() : List.of(input),
        sends ? List.of(output) : List.of());
  }

  private int size(int dimension) {
    return dimension < shape.size() ? shape.get(dimension) : 1;
  }

  /** A range cannot be empty, so the kernel stays out of a round that is too short for a group. */
  private int[] groups(int elementsOfAGroup) {
    int[] elements =
        input == null
            ? network.rounds.stream().mapToInt(Network.Round::length).toArray()
            : input.take((round, offered) -> offered - offered % elementsOfAGroup);
    int[] groups = Arrays.stream(elements).map(count -> count / elementsOfAGroup).toArray();
    for (int r = 0; r < groups.length; r++) {
      kernel.launched[r] &= groups[r] > 0;
    }
    return groups;
  }

  private List<Integer> range(int groups, boolean across) {
    List<Integer> range = new ArrayList<>(shape);
    int dimension = across ? 1 : 0;
    range.set(dimension, groups * shape.get(dimension));
    return range;
  }

  private Scope item(Scope uniform) {
    Scope scope = uniform.inner();
    scope.add(Place.value("get_global_id(0)", Type.ULONG, Range.of(0, 1 << 24)));
    scope.add(Place.value(me.toString(), Type.ULONG, Range.of(0, items - 1)));
    scope.add(Place.value(total.root(), Type.ULONG, null));
    return scope;
  }

  /** Ends a block with random statements, and folds what it has declared into the total. */
  private Code each(Code start, Scope scope, Scope known, int statements) {
    Code random = new Statements(scope, Statements.Exits.NONE).some(statements, 1);
    Code digest = Digest.of(scope, scope.addedTo(known));
    return Code.of(
        "${\n$$$$ = $ * 5 + $;\n}\n",
        EACH,
        start,
        random,
        digest,
        total.code(),
        total.code(),
        scope.last().code());
  }

  private Code take(Scope uniform, int reads, Code position, int length) {
    Scope known = item(uniform);
    Scope scope = known.inner();
    List<Code> code = new ArrayList<>();
    for (int i = 0; i < reads; i++) {
      Type type = input == null ? Type.Num.of(network.library.types.element()) : input.type();
      Place in = scope.add(Place.variable(dice.name("in"), type, null).readOnly());

      code.add(
          input == null
              ? Code.of(
                  "$ = $;\n",
                  type.declare(in.root()),
                  kernel.memory(type, length, false).element(position).code())
              : Code.of("$;\n$", type.declare(in.root()), input.read(in, false)));
    }
    return each(Code.all(code), scope, known, dice.between(0, 2));
  }

  private Code give(Scope uniform, Link output, int writes, Code position, int length) {
    if (output == null) {
      return Code.of(
          "$$ = $;\n",
          EACH,
          kernel.memory(Type.ULONG, length, true).element(position).code(),
          total.code());
    }
    List<Code> code = new ArrayList<>();
    for (int i = 0; i < writes; i++) {
      Place out = Place.variable(dice.name("out"), output.type(), null);
      code.add(
          Code.of("$$", Computation.packet(item(uniform), out, total), output.write(out, false)));
    }
    return Code.of("${\n$}\n", EACH, Code.all(code));
  }

  private Code phases(Scope uniform, int count, int depth, List<String> jumps) {
    List<Code> all = new ArrayList<>();
    int nested = depth > 0 ? 1 : 0;
    for (int i = 0; i < count; i++) {
      all.add(
          dice.<Code>choice()
              .or(4, () -> exchange(uniform))
              .or(1, () -> reduction())
              .or(1, this::barrier)
              .or(1, () -> each(Code.NONE, item(uniform), uniform, 2))
              .or(3 * nested, () -> branch(uniform, depth - 1, jumps))
              .or(3 * nested, () -> loop(uniform, depth - 1))
              .or(
                  Feature.JUMPS,
                  jumps.size(),
                  () ->
                      Code.of(
                          "if ($) $;\n",
                          new Expressions(uniform).test(1).code(),
                          dice.among(jumps)))
              .pick()
              .optional());
    }
    return Code.all(all);
  }

  private Code barrier() {
    if (dice.chance(Feature.FUNCTIONS, 15)) {
      String name = dice.name("meet");
      kernel.before.add(
          Code.of("void $(void) {\nbarrier(CLK_LOCAL_MEM_FENCE);\n}\n", name).declaring(name));
      return Code.of("$();\n", name);
    }
    return Code.of("barrier(CLK_LOCAL_MEM_FENCE);\n");
  }

  private Place tile(Type element) {
    String name = dice.name("tile");
    Type type = new Type.Array(element, items);
    declarations.add(Code.of("local $;\n", type.declare(name)).declaring(name));
    return new Place(Code.of(name), type, null, false, name, "local");
  }

  /** Each work-item writes a cell of its own, and after a barrier reads those of others. */
  private Code exchange(Scope uniform) {
    Place tile = tile(network.library.types.value());
    Place value = Place.variable(dice.name("out"), ((Type.Array) tile.type()).element(), null);
    Code cell = dice.chance(60) ? me : Code.of("$ - $", items - 1, me);
    Code write =
        Code.of(
            "${\n$$ = $;\n}\n",
            EACH,
            Computation.packet(item(uniform), value, total),
            tile.element(cell).code(),
            value.code());
    Scope known = item(uniform);
    if (dice.chance(30)) {
      known.add(tile);
    }
    Scope scope = known.inner();
    Place other = scope.add(Place.variable(dice.name("v"), value.type(), null));
    Code read =
        Code.of(
            "$ = $[($ + $) % $];\n",
            other.type().declare(other.root()), tile.code(), me, dice.between(1, 5), items);
    return Code.all(
        List.of(write, barrier(), each(read, scope, known, dice.between(0, 1)), barrier()));
  }

  private Code reduction() {
    Code tile = tile(Type.ULONG).code();
    String half = dice.name("half");
    return Code.of(
        """
        $$[$] = $;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int $ = $; $ > 0; $ >>= 1) {
        $if ($ < $) $[$] += $[$ + $];
        barrier(CLK_LOCAL_MEM_FENCE);
        }
        $$ ^= $[0] << 1;
        barrier(CLK_LOCAL_MEM_FENCE);
        """,
        EACH,
        tile,
        me,
        total.code(),
        half,
        items / 2,
        half,
        half,
        EACH,
        me,
        half,
        tile,
        me,
        tile,
        me,
        half,
        EACH,
        total.code(),
        tile);
  }

  private Code branch(Scope uniform, int depth, List<String> jumps) {
    Code test = new Expressions(uniform).test(1).code();
    Code then = phases(uniform, dice.between(1, 2), depth, jumps);
    return dice.chance(40)
        ? Code.of("if ($) {\n$} else {\n$}\n", test, then, phases(uniform, 1, depth, jumps))
        : Code.of("if ($) {\n$}\n", test, then);
  }

  private Code loop(Scope uniform, int depth) {
    Expr limit =
        Operators.cast(
            Operators.fit(new Expressions(uniform).integer(1), Range.of(0, 3)), Type.INT);
    Scope inner = uniform.inner();
    Code k = inner.add(Place.value(dice.name("k"), Type.INT, Range.of(0, 2))).code();
    Code body = phases(inner, dice.between(1, 2), depth, List.of("break", "continue"));
    return Code.of(
        "for (int $ = 0; $ < $; $++) {\n$}\n",
        k,
        k,
        dice.chance(40) ? "2" : limit.at(Expr.UNARY),
        k,
        body);
  }
}
