package dev.sluice.model;

import dev.sluice.Event;
import dev.sluice.interop.Interop;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** Draws operations on one world, and combines its commands into sequences, loops and cancels. */
final class Player {
  final World world;
  private final PlainCommands plain;
  private final List<Choice> choices = new ArrayList<>();
  private final List<Operation> operations = new ArrayList<>();

  Player(Session session, long seed) {
    world = new World(session, seed);
    plain = new PlainCommands(world);
    Frames frames = new Frames(world);
    add(plain.choices(), plain.operations());
    add(frames.choices(), frames.operations());
    add(List.of(), new HostCalls(world).operations());
    // A board has no compiler, and so no fallbacks and no algorithms.
    if (!session.isBoard) {
      EndlessKernels endless = new EndlessKernels(world);
      HiddenState hidden = new HiddenState(world);
      AlgorithmCalls algorithms = new AlgorithmCalls(world);
      add(endless.choices(), endless.operations());
      add(hidden.choices(), hidden.operations());
      add(algorithms.choices(), algorithms.operations());
    }
    add(
        List.of(),
        List.of(
            new Operation("sequence", 20, () -> world.launch(body(0))),
            new Operation("loop", 20, () -> world.launch(loop(1))),
            new Operation("rounds", 5, this::countRounds),
            new Operation("cancel", 20, this::cancel),
            new Operation("cancelHeld", 8, this::cancelHeld)));
  }

  private void add(List<Choice> commands, List<Operation> calls) {
    Set<String> without = world.session.settings.without();
    for (Choice choice : commands) {
      if (!without.contains(choice.name())) {
        choices.addAll(Collections.nCopies(choice.weight(), choice));
        operations.addAll(
            Collections.nCopies(
                choice.weight(),
                new Operation(choice.name(), 1, () -> world.launch(choice.make().get()))));
      }
    }
    calls.stream()
        .filter(call -> !without.contains(call.name()))
        .forEach(call -> operations.addAll(Collections.nCopies(call.weight(), call)));
  }

  Operation draw() {
    return world.any(operations);
  }

  private Step single() {
    return world.any(choices).make().get();
  }

  /** Returns a sequence, in which loops nest at most so deep. */
  private Step body(int depth) {
    return Step.sequence(
        world.cl,
        Stream.generate(() -> depth > 0 && world.oneIn(5) ? loop(depth - 1) : single())
            .limit(1 + world.random.nextInt(3))
            .toList());
  }

  private Step loop(int depth) {
    return world.oneIn(3)
        ? untilFlag(depth, new long[1])
        : body(depth).repeat(1 + world.random.nextInt(4));
  }

  private Step untilFlag(int depth, long[] counted) {
    return Step.sequence(world.cl, List.of(body(depth), plain.tick()))
        .repeatUntil(world.counter.slice(1, 1), 1 + world.random.nextInt(5), counted);
  }

  private void countRounds() {
    long[] counted = new long[1];
    Step loop = untilFlag(1, counted);
    world.note(loop.text());
    Event event = loop.command().launch();
    Verdict verdict = loop.effect().get();
    world.later(
        loop.text(),
        () -> verdict.judge(new int[] {(int) counted[0]}, () -> new int[] {(int) event.rounds()}));
  }

  /** The cancel races with the command, and its answer says who has won. */
  private void cancel() {
    Step step = world.oneIn(4) ? loop(1) : single();
    if (!step.isAtomic()) {
      step = step.repeat(2);
    }
    world.note("cancel " + step.text());
    Event event = step.command().launch();
    if (world.oneIn(2)) {
      Thread.yield();
    }
    if (event.cancel()) {
      world.note("cancelled");
      step.failing().accept(Set.of(Cause.CANCEL));
      world.expect("cancelled " + step.text(), Verdict.failing(Cause.CANCEL), event);
    } else {
      world.expect(step.text(), step.effect().get(), event);
    }
  }

  /** Raw calls hold a buffer, so that commands pile up behind them before some are cancelled. */
  private void cancelHeld() {
    Cells held = world.any(world.buffers);
    CompletableFuture<Boolean> gate = new CompletableFuture<>();
    world.note("hold " + held);
    Event holder = Interop.calls(world.cl, "a gate").writes(held.real).launch(raw -> gate.join());
    Verdict verdict = held.reading();
    held.spoil(verdict.causes());
    try {
      for (int i = world.random.nextInt(6); i >= 0; i--) {
        if (world.oneIn(3)) {
          cancel();
        } else {
          world.launch(world.oneIn(5) ? loop(0) : single());
        }
      }
    } finally {
      gate.complete(true);
    }
    world.expect("hold " + held, verdict, holder);
  }
}
