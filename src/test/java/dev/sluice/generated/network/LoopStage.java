package dev.sluice.generated.network;

import dev.sluice.generated.design.Code;
import dev.sluice.generated.design.Scalar;
import dev.sluice.generated.grammar.Dice;
import dev.sluice.generated.grammar.Digest;
import dev.sluice.generated.grammar.Expressions;
import dev.sluice.generated.grammar.Feature;
import dev.sluice.generated.grammar.Initialisers;
import dev.sluice.generated.grammar.Literals;
import dev.sluice.generated.grammar.Place;
import dev.sluice.generated.grammar.Range;
import dev.sluice.generated.grammar.Scope;
import dev.sluice.generated.grammar.Statements;
import dev.sluice.generated.grammar.Type;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/**
 * A single work-item with one main loop, which reads, loads, computes, sends and stores. Many
 * stages are <em>plain</em>: they keep no state and move one element in each iteration, so that
 * they fuse with their neighbours, which costs the fewest builds.
 */
final class LoopStage {
  private static final int PLAIN_PERCENT = 65;

  private final Network network;
  private final Dice dice;
  private final Link main;
  private final Link side;
  private final int outputCount;
  private final boolean plain;
  private final Kernel kernel;
  private final List<Kernel> kernels = new ArrayList<>();
  private final List<Link> outputs = new ArrayList<>();
  private final int[] trips;
  private Rate reading = Rate.ONCE;
  private Loops.Loop loop;

  /** The reads of each round, if the loop goes on after them. */
  private int[] readsBeforeDraining;

  private boolean inStep;

  LoopStage(Network network, Link main, Link side, int outputCount) {
    this.network = network;
    this.main = main;
    this.side = side;
    this.outputCount = outputCount;
    dice = network.dice;
    plain = dice.chance(PLAIN_PERCENT);
    dice.keepFeatures(plain ? dice.oneOf(15, 35, 60) : dice.oneOf(40, 60, 100));
    kernel = new Kernel(network, "stage");
    kernels.add(kernel);
    trips = new int[network.rounds.size()];
  }

  private boolean sometimes(Feature feature, int percent) {
    return !plain && dice.chance(feature, percent);
  }

  private boolean readsUntilZero() {
    return main != null && main.terminated;
  }

  Network.Stage stage() {
    Scope outer = network.library.scope();
    List<Code> before = new ArrayList<>(List.of(arguments(outer)));
    Scope control = outer.inner();
    int columns = chooseTrips();
    Loops loops = new Loops(kernel, control, trips);
    loop = readsUntilZero() ? loops.open() : loops.any(columns);
    Computation computation =
        new Computation(outer, control, loop.tick(), plain ? 0 : dice.between(1, 3));
    Accesses accesses = new Accesses(kernel, control, loop.tick());
    Scope scope = control.inner();
    List<Code> body = new ArrayList<>(List.of(reads(scope), loads(scope, accesses)));
    if (network.forEmulator && !readsUntilZero() && kernels.size() == 1 && dice.chance(40)) {
      body.add(requestAndReply(scope));
    }
    body.add(computation.body(scope, dice.between(0, plain ? 2 : 4), true));
    Place digest = scope.last();
    boolean endsEarly =
        !readsUntilZero() && outputCount < 2 && sometimes(Feature.DATA_DEPENDENCE, 15);
    body.add(sends(scope, digest, endsEarly));
    body.add(stores(scope, accesses, digest));
    if (loop.jumps() && sometimes(Feature.JUMPS, 20)) {
      body.add(Code.of("if ($) continue;\n", new Expressions(scope).test(1).code()).optional());
    }
    body.add(computation.lateSteps(scope));
    if (!plain && dice.chance(35)) {
      body.add(accesses.store(scope, digest));
    }
    String done = dice.name("done");
    if (endsEarly) {
      Stream.of(main, side).filter(link -> link != null).forEach(Link::holdEverything);
      String exit =
          outputCount == 0 && dice.chance(30) ? "return" : loop.jumps() ? "break" : "goto " + done;
      body.add(
          Code.of("if ($ % $ == 1) $;\n", digest.code(), dice.oneOf(29, 199, 997), exit)
              .optional());
    }
    before.add(computation.declarations());
    before.add(accesses.declarations());
    List<Code> after = new ArrayList<>(List.of(Code.of("$:;\n", done).declaring(done)));
    outputs.stream()
        .filter(link -> link.terminated)
        .forEach(link -> after.add(Code.of("write_channel_intel($, 0);\n", link.name)));
    Stream.concat(computation.state().stream(), accesses.counts().stream())
        .forEach(place -> after.add(kept(place)));
    kernel.attributes = dice.chance(20) ? "__attribute__((max_global_work_dim(0)))\n" : "";
    kernel.body =
        Code.all(
            List.of(Code.all(before), loop.head(), Code.all(body), loop.tail(), Code.all(after)));
    return new Network.Stage(
        kernels, Stream.of(main, side).filter(link -> link != null).toList(), outputs);
  }

  /** Adds parameters, and values that are computed from them before the loop. */
  private Code arguments(Scope outer) {
    for (int i = dice.between(0, 2); i > 0; i--) {
      Scalar type = network.library.types.element();
      BigInteger same = Literals.interesting(dice, Range.of(type));
      boolean varies = dice.chance(40);
      outer.add(
          kernel.value(
              "a", type, round -> varies ? Literals.interesting(dice, Range.of(type)) : same));
    }
    if (dice.chance(75)) {
      return Code.NONE;
    }
    Scope own = outer.inner();
    Code statements = new Statements(own, Statements.Exits.NONE).some(dice.between(1, 2), 1);
    own.addedTo(outer).forEach(place -> outer.add(place.readOnly()));
    return statements;
  }

  /** Returns the columns of a nested loop, or 1. */
  private int chooseTrips() {
    int wanted =
        !readsUntilZero() && dice.chance(Feature.INNER_LOOPS, plain ? 10 : 35)
            ? dice.oneOf(2, 3, 4, 8, 12, 24)
            : 1;
    if (main == null) {
      Arrays.setAll(trips, r -> network.rounds.get(r).length() / wanted * wanted);
      inStep = true;
      return wanted;
    }
    if (readsUntilZero()) {
      Arrays.fill(trips, Network.most(main.written));
      main.take((r, offered) -> offered);
      return 1;
    }
    if (sometimes(Feature.RATES, 25)) {
      int extra = dice.between(1, 9);
      readsBeforeDraining = main.take((r, offered) -> offered);
      Arrays.setAll(
          trips,
          r ->
              network.takesPart(r)
                  ? (readsBeforeDraining[r] + extra + wanted - 1) / wanted * wanted
                  : 0);
      return wanted;
    }
    boolean isShort = Network.most(main.written) <= network.length();
    if (sometimes(Feature.RATES, 40)) {
      reading =
          dice.chance(30) && Network.most(main.written) >= network.length()
              ? Rate.TWICE
              : Rate.partial(dice, isShort);
    }
    int spared = dice.chance(Feature.LEFTOVERS, 15) ? dice.between(1, 5) : 0;
    main.take(
        (r, offered) -> {
          trips[r] =
              reading.trips(Math.max(0, offered - spared), 3 * network.length() + 9)
                  / wanted
                  * wanted;
          return reading.count(trips[r]);
        });
    inStep = main.inStep && reading == Rate.ONCE;
    return wanted;
  }

  private Code reads(Scope scope) {
    List<Code> code = new ArrayList<>();
    if (readsUntilZero()) {
      code.add(read(scope, main, null));
      code.add(Code.of("if ($ == 0) break;\n", scope.last().code()));
    } else if (readsBeforeDraining != null) {
      code.add(read(scope, main, below(readsBeforeDraining)));
    } else if (main != null) {
      for (int i = 0; i < reading.calls(); i++) {
        code.add(
            read(
                scope,
                main,
                reading.test() == null ? null : Code.of(reading.test(), loop.tick().code())));
      }
    }
    if (side != null) {
      int[] counts = side.take((r, offered) -> Math.min(offered, trips[r]));
      Code test = Arrays.equals(counts, trips) ? null : below(counts);
      if (sometimes(Feature.DATA_DEPENDENCE, 40)) {
        test = Code.of("$ && ($)", below(counts), new Expressions(scope).test(1).code());
      }
      code.add(read(scope, side, test));
    }
    return Code.all(code);
  }

  private Code below(int[] counts) {
    return Code.of("$ < $", loop.tick().code(), kernel.count(Scalar.INT, counts).code());
  }

  private Code read(Scope scope, Link link, Code test) {
    Place in = Place.variable(dice.name("in"), link.type(), null);
    String declarator = in.type().declare(in.root());
    Code code;
    if (test != null) {
      code =
          Code.of(
              "$ = $;\nif ($) {\n$}\n",
              declarator,
              Initialisers.of(scope, in.type()),
              test,
              link.read(in, !plain));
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

  private Code loads(Scope scope, Accesses accesses) {
    if (main == null
        && dice.chance(Feature.ALIASES, 40)
        && accesses.element() instanceof Type.Num type) {
      network.inPlace = kernel.buffer(type, network.length() + 1, true);
      return accesses.loadInOrder(scope, network.inPlace);
    }
    return main == null || dice.chance(plain ? 15 : 40) ? accesses.load(scope) : Code.NONE;
  }

  /** Adds a kernel that answers a request in each iteration, which makes a cycle. */
  private Code requestAndReply(Scope scope) {
    Link request = new Link(network, Type.UINT, 0, false, trips);
    Link reply = new Link(network, network.library.types.scalar().promoted(), 0, false, trips);
    kernel.before.add(Code.of("$$", request.declaration(), reply.declaration()));
    Kernel server = new Kernel(network, "server");
    Scope outer = network.library.scope();
    Scope control = outer.inner();
    Loops.Loop serving = new Loops(server, control, trips).any(1);
    Computation computation = new Computation(outer, control, serving.tick(), 1);
    Scope own = control.inner();
    Place asked = own.add(Place.variable(dice.name("in"), Type.UINT, null));
    Place answer = Place.variable(dice.name("out"), reply.element, null);
    Code body =
        Code.of(
            "uint $;\n$$",
            asked.code(),
            request.read(asked, true),
            computation.body(own, 2, false));
    Code answered =
        Code.of("$$", Computation.packet(own, answer, own.last()), reply.write(answer, true));
    server.body =
        Code.all(
            List.of(
                computation.declarations(),
                serving.head(),
                body,
                answered,
                computation.lateSteps(own),
                serving.tail()));
    kernels.add(server);
    Code ask =
        Code.of(
            "write_channel_intel($, (uint)($));\nmem_fence(CLK_CHANNEL_MEM_FENCE);\n",
            request.name,
            new Expressions(scope).integer(1).text());
    return Code.of("$$", ask, read(scope, reply, null));
  }

  private Code sends(Scope scope, Place digest, boolean endsEarly) {
    if (outputCount == 0) {
      return Code.NONE;
    }
    if (readsUntilZero() || endsEarly || sometimes(Feature.DATA_DEPENDENCE, 12)) {
      return sendUntilZero(scope, digest);
    }
    int most = Network.most(trips);
    Rate rate =
        most < network.length() && sometimes(Feature.RATES, 60)
            ? Rate.TWICE
            : sometimes(Feature.RATES, 35)
                ? Rate.partial(dice, most >= network.length())
                : Rate.ONCE;
    List<Code> code = new ArrayList<>();
    for (int i = 0; i < outputCount; i++) {
      Rate own = i == 0 ? rate : Rate.ONCE;
      Link link = Link.random(network, Arrays.stream(trips).map(own::count).toArray());
      link.inStep = inStep && own == Rate.ONCE;
      if (i > 0) {
        link.holdEverything();
      }
      outputs.add(link);
      for (int call = 0; call < own.calls(); call++) {
        Place out = Place.variable(dice.name("out"), link.type(), null);
        code.add(
            own.around(
                Code.of("$$", Computation.packet(scope, out, digest), link.write(out, !plain)),
                loop.tick()));
      }
    }
    return Code.all(code);
  }

  /** Sends as many odd numbers as the data says, and a zero after the loop. */
  private Code sendUntilZero(Scope scope, Place digest) {
    boolean bursts = !plain && Network.most(trips) <= network.length() && dice.chance(25);
    int[] most = Arrays.stream(trips).map(count -> bursts ? 2 * count : count).toArray();
    Link link = new Link(network, Type.Num.of(network.library.types.integer()), 0, true, most);
    outputs.add(link);
    Code send =
        Code.of("write_channel_intel($, ($)($ | 1));\n", link.name, link.element, digest.code());
    if (bursts) {
      return Code.of("for (int k = $ % 3; k > 0; k--) $", digest.code(), send);
    }
    return plain || dice.chance(30)
        ? send
        : Code.of(
                "if ($ || ($ & 4)) $",
                Code.of("($)", new Expressions(scope).test(1).code()),
                digest.code(),
                send)
            .or(List.of(send));
  }

  private Code stores(Scope scope, Accesses accesses, Place digest) {
    if (outputCount > 0) {
      return plain && dice.chance(5) ? accesses.store(scope, digest) : Code.NONE;
    }
    return network.inPlace != null && inStep
        ? accesses.storeInOrder(network.inPlace, digest)
        : accesses.plainStore(digest);
  }

  /** Stores the last value of a variable. */
  private Code kept(Place place) {
    Scope scope = new Scope(network.library);
    Code digest = Digest.of(scope, List.of(place));
    Code y = kernel.memory(Type.ULONG, 1, true).code();
    return dice.chance(75)
        ? Code.of("$*$ = $;\n", digest, y, scope.last().code()).optional()
        : Code.NONE;
  }
}
