package dev.sluice.generated.network;

import dev.sluice.generated.design.Code;
import dev.sluice.generated.design.Scalar;
import dev.sluice.generated.grammar.Dice;
import dev.sluice.generated.grammar.Digest;
import dev.sluice.generated.grammar.Expressions;
import dev.sluice.generated.grammar.Feature;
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
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A single work-item with one main loop, which reads, loads, computes, sends and stores. Many
 * stages are <em>plain</em>: they use few features and move one element in each iteration, so that
 * they often fuse with their neighbours, which costs the fewest builds.
 */
final class LoopStage {
  private final Network network;
  private final Dice dice;
  private final Link main;
  private final Link side;
  private final int outputCount;
  private final boolean plain;

  /** Whether it has many statements, which cost less than the builds of more stages would. */
  private final boolean dense;

  private final Kernel kernel;
  private final List<Kernel> kernels = new ArrayList<>();
  private final List<Link> outputs = new ArrayList<>();
  private final int[] trips;
  private final Reads reads;
  private Loops.Loop loop;

  /** A channel that gets a digest of the state after the loop. */
  private Link trailed;

  LoopStage(Network network, Link main, Link side, int outputCount) {
    this.network = network;
    this.main = main;
    this.side = side;
    this.outputCount = outputCount;
    dice = network.dice;
    plain = dice.chance(network.plainPercent);
    dense = plain && dice.chance(network.densePercent);
    if (dense) {
      dice.keepFewFeatures(dice.between(2, 5));
    } else {
      dice.keepFeatures(plain ? dice.oneOf(15, 35, 60) : dice.oneOf(40, 60, 100));
    }
    kernel = new Kernel(network, "stage");
    kernels.add(kernel);
    reads = new Reads(network, kernel, main, side, plain);
    trips = reads.trips;
  }

  private boolean sometimes(Feature feature, int percent) {
    return !plain && dice.chance(feature, percent);
  }

  Network.Stage stage() {
    Scope outer = network.library.scope();
    List<Code> before = new ArrayList<>(List.of(arguments(outer), reads.header(outer)));
    Scope control = outer.inner();
    Loops loops = new Loops(kernel, control, trips);
    loop = reads.untilZero() ? loops.open() : loops.any(reads.columns);
    boolean restartsInRows = reads.columns > 1 && dice.chance(50);
    if (restartsInRows) {
      // Only a variable's first life starts with zeros.
      dice.drop(Feature.NO_INITIALISERS);
    }
    Computation computation =
        new Computation(
            outer,
            control,
            loop.tick(),
            restartsInRows
                ? dice.between(1, 3)
                : plain
                    ? (!dense && dice.chance(network.statePercent) ? dice.oneOf(1, 1, 2) : 0)
                    : dice.oneOf(0, 1, 1, 2, 2, 3));
    Accesses accesses = new Accesses(kernel, control, loop.tick());
    Scope scope = control.inner();
    List<Code> body =
        new ArrayList<>(List.of(reads.iteration(scope, loop.tick()), loads(scope, accesses)));
    if (network.forEmulator && !reads.untilZero() && kernels.size() == 1 && dice.chance(40)) {
      body.add(requestAndReply(scope));
    }
    body.add(
        computation.body(
            scope,
            dense ? dice.between(6, 14) : plain ? dice.oneOf(0, 0, 1, 2) : dice.between(0, 4),
            true));
    Place digest = scope.last();
    boolean endsEarly =
        !reads.untilZero() && outputCount < 2 && sometimes(Feature.DATA_DEPENDENCE, 15);
    // What it leaves unread lets its next launch run ahead of the first stage.
    reads.inStep &= !endsEarly;
    body.add(sends(scope, digest, endsEarly));
    body.add(stores(scope, accesses, digest));
    if (loop.jumps() && sometimes(Feature.JUMPS, 20)) {
      body.add(Code.of("if ($) continue;\n", new Expressions(scope).test(1).code()).optional());
    }
    body.add(computation.lateSteps(scope));
    if (accesses.awaitsStore() || dice.chance(plain ? network.statePercent / 3 : 40)) {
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
    before.add(accesses.declarations());
    before.addAll(
        restartsInRows
            ? List.of(loop.rows(), computation.declarations())
            : List.of(computation.declarations(), loop.rows()));
    List<Place> lasting = restartsInRows ? List.of() : computation.state();
    List<Code> after = new ArrayList<>(List.of(Code.of("$:;\n", done).declaring(done)));
    outputs.stream()
        .filter(link -> link.terminated)
        .forEach(link -> after.add(Code.of("write_channel_intel($, 0);\n", link.name)));
    if (trailed != null) {
      Scope last = outer.inner();
      after.add(Digest.of(last, lasting));
      after.add(send(last, trailed, last.last(), 1));
    }
    if (loop.keepsTick()) {
      after.add(kept(loop.tick()));
    }
    Stream.concat(lasting.stream(), accesses.counts().stream())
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
      boolean varies = network.variesArguments && dice.chance(60);
      outer.add(
          kernel.value(
              "a", type, round -> varies ? Literals.interesting(dice, Range.of(type)) : same));
    }
    if (dice.chance(Feature.LIMITS, 60)) {
      Scalar wide = dice.oneOf(Scalar.INT, Scalar.UINT, Scalar.LONG, Scalar.ULONG, Scalar.ULONG);
      BigInteger far = Literals.nearLimit(dice, wide);
      outer.add(kernel.value("a", wide, round -> far));
    }
    if (dice.chance(75)) {
      return Code.NONE;
    }
    Scope own = outer.inner();
    Code statements = new Statements(own, Statements.Exits.NONE).some(dice.between(1, 2), 1);
    own.addedTo(outer).forEach(place -> outer.add(place.readOnly()));
    return statements;
  }

  private Code loads(Scope scope, Accesses accesses) {
    if (main == null
        && dice.chance(Feature.ALIASES, 40)
        && accesses.element() instanceof Type.Num type) {
      network.inPlace = kernel.buffer(type, network.length() + 1, true);
      return accesses.loadInOrder(scope, network.inPlace);
    }
    boolean mayStore = !plain || dice.chance(network.statePercent);
    return main == null || dice.chance(plain ? 25 : 50)
        ? accesses.load(scope, mayStore)
        : Code.NONE;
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
    return Code.of("$$", ask, reads.one(scope, reply, null));
  }

  private Code sends(Scope scope, Place digest, boolean endsEarly) {
    if (outputCount == 0) {
      return Code.NONE;
    }
    if (reads.untilZero() || endsEarly || sometimes(Feature.DATA_DEPENDENCE, 12)) {
      return sendUntilZero(scope, digest);
    }
    int most = Network.most(trips);
    Rate rate =
        most < network.length() && sometimes(Feature.RATES, 60)
            ? new Rate(
                null,
                t -> true,
                dice.oneOf(2, 2, 3, Math.min(20, network.length() / (most + 1) + 1)))
            : sometimes(Feature.RATES, 35)
                ? Rate.partial(dice, most >= network.length())
                : Rate.ONCE;
    List<Code> code = new ArrayList<>();
    for (int i = 0; i < outputCount; i++) {
      Rate own = i == 0 ? rate : Rate.ONCE;
      boolean trailer = i == 0 && sometimes(Feature.RATES, 25);
      int[] counts =
          IntStream.range(0, trips.length)
              .map(r -> own.count(trips[r]) + (trailer && kernel.launched[r] ? 1 : 0))
              .toArray();
      Link link = Link.random(network, counts);
      trailed = trailer ? link : trailed;
      link.inStep = reads.inStep && own == Rate.ONCE && !trailer;
      outputs.add(link);
      code.add(own.around(send(scope, link, digest, own.calls()), loop.tick()));
    }
    return Code.all(code);
  }

  private Code send(Scope scope, Link link, Place digest, int calls) {
    Place out = Place.variable(dice.name("out"), link.type(), null);
    if (calls == 1) {
      return Code.of("$$", Computation.packet(scope, out, digest), link.write(out, !plain));
    }
    if (calls == 2 && dice.chance(60)) {
      return Code.of("$$", send(scope, link, digest, 1), send(scope, link, digest, 1));
    }
    Scope inner = scope.inner();
    Code k = inner.add(Place.value(dice.name("k"), Type.INT, Range.of(0, calls - 1))).code();
    Place varied = Place.value("(" + digest.code() + " + " + k + ")", Type.ULONG, null);
    return Code.of(
        "for (int $ = 0; $ < $; $++) {\n$}\n", k, k, calls, k, send(inner, link, varied, 1));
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
      return Code.NONE;
    }
    return network.inPlace != null && reads.inStep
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
