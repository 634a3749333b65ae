package dev.sluice.generated.network;

import dev.sluice.generated.design.Code;
import dev.sluice.generated.grammar.Dice;
import dev.sluice.generated.grammar.Digest;
import dev.sluice.generated.grammar.Feature;
import dev.sluice.generated.grammar.Initialisers;
import dev.sluice.generated.grammar.Place;
import dev.sluice.generated.grammar.Pointers;
import dev.sluice.generated.grammar.Scope;
import dev.sluice.generated.grammar.Statements;
import java.util.ArrayList;
import java.util.List;

/**
 * What an iteration does between its reads and its sends: random statements, and updates of state.
 */
final class Computation {
  private final Scope control;
  private final Scope inputs;
  private final Dice dice;
  private final List<State> states = new ArrayList<>();
  private final List<State> late = new ArrayList<>();
  private final List<Place> pointers = new ArrayList<>();
  private final List<Code> declarations = new ArrayList<>();

  /**
   * Chooses the state.
   *
   * @param outer what is known before the loop
   * @param control what is known in it without any data
   */
  Computation(Scope outer, Scope control, Place tick, int count) {
    this.control = control;
    dice = outer.dice;
    inputs = new Scope(outer.library);
    Delays delays = new Delays(outer, control, tick);
    Recurrences recurrences = new Recurrences(outer, control);
    int ticks = tick.range().high().intValue() + 1;
    Scope kept = new Scope(outer.library);
    for (int i = 0; i < count; i++) {
      State state =
          dice.<State>choice()
              .or(Feature.DELAYS, 4, delays::single)
              .or(Feature.SHIFT_REGISTERS, 5, delays::shiftRegister)
              .or(Feature.RINGS, 2, delays::ring)
              .or(Feature.SUMS, 8, () -> new Sums(outer, control, ticks, true).state())
              .or(Feature.COUNTERS, 3, () -> new Sums(outer, control, ticks, false).state())
              .or(Feature.SUMS, ticks < 1 << 18 ? 1 : 0, recurrences::exactSum)
              .or(Feature.SUMS, 2, recurrences::rotatingSum)
              .or(Feature.COUNTERS, 2, recurrences::counter)
              .or(Feature.RECURRENCES, 2, recurrences::fading)
              .or(Feature.RECURRENCES, 1, recurrences::machine)
              .or(Feature.RECURRENCES, 2, () -> recurrences.cells(tick))
              .or(Feature.RECURRENCES, 2, recurrences::free)
              .pick();
      if (state != null) {
        states.add(state);
        declarations.add(state.declaration());
        kept.add(state.place());
      }
    }
    if (!states.isEmpty() && dice.chance(Feature.POINTERS, 30)) {
      Code pointer = new Pointers(kept).declare();
      if (pointer != null) {
        declarations.add(pointer);
        pointers.add(kept.last());
      }
    }
  }

  /** Returns what stands before the loop. */
  Code declarations() {
    return Code.all(declarations);
  }

  List<Place> state() {
    return states.stream().flatMap(state -> state.places().stream()).toList();
  }

  /**
   * Writes the statements, and adds their digest to the scope as its last place. Each state is seen
   * before its update, after it, or only after the loop, as a sum of all data often is.
   */
  Code body(Scope scope, int statements, boolean mayHide) {
    scope.addedTo(control).forEach(place -> inputs.add(place.readOnly()));
    List<Code> code = new ArrayList<>();
    List<State> hidden =
        states.stream()
            .filter(state -> mayHide && dice.chance(state.places().size() > 1 ? 70 : 45))
            .toList();
    List<State> early =
        states.stream().filter(state -> !hidden.contains(state) && dice.chance(50)).toList();
    early.forEach(state -> scope.add(state.place()));
    pointers.forEach(scope::add);
    Statements random = new Statements(scope, Statements.Exits.NONE);
    int depth = statements > 4 ? dice.oneOf(0, 0, 1) : 2;
    int first = dice.between(0, statements);
    code.add(random.some(first, depth));
    for (State state : states) {
      if (early.contains(state) && dice.chance(50)) {
        late.add(state);
        continue;
      }
      Scope data = dice.chance(65) ? inputs.inner() : scope.readOnly();
      if (dice.chance(20)) {
        // One state may feed on another that nothing else sees.
        data.add(dice.among(states).place().readOnly());
      }
      Scope before = data.inner();
      Code step = state.step().apply(data);
      code.add(data.addedTo(before).isEmpty() ? step.optional() : step);
      data.addedTo(before).forEach(scope::add);
      if (!hidden.contains(state) && !early.contains(state)) {
        scope.add(state.place());
      }
    }
    code.add(random.some(statements - first, depth));
    List<Place> seen =
        scope.addedTo(control).stream()
            .filter(place -> !"global".equals(place.space()) || place.type().numbers() < 20)
            .toList();
    code.add(Digest.of(scope, seen));
    return Code.all(code);
  }

  /** Writes the updates that follow the sends. */
  Code lateSteps(Scope scope) {
    return Code.all(
        late.stream()
            .map(
                state ->
                    state
                        .step()
                        .apply(dice.chance(65) ? inputs.inner() : scope.readOnly())
                        .optional())
            .toList());
  }

  /** Declares a variable whose widest scalar is a digest, and whose others are random. */
  static Code packet(Scope scope, Place packet, Place digest) {
    Place carrier = packet.widest();
    if (carrier.equals(packet)) {
      Code own = Initialisers.of(scope, packet.type());
      return Code.of(
          "$ = $;\n",
          packet.type().declare(packet.root()),
          scope.dice.chance(8) ? own : Digest.into(packet, digest));
    }
    return Code.of(
        "$ = $;\n$ = $;\n",
        packet.type().declare(packet.root()),
        Initialisers.of(scope, packet.type()),
        carrier.code(),
        Digest.into(carrier, digest));
  }
}
