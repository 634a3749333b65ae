package dev.sluice.internal.compiler.transform.chunk;

import static dev.sluice.internal.compiler.ast.Type.Scalar.INT;
import static dev.sluice.internal.compiler.ast.Type.Scalar.UINT;

import dev.sluice.internal.compiler.facts.ResumePoints;
import dev.sluice.internal.compiler.ir.Builder;
import dev.sluice.internal.compiler.ir.Copier;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.MemoryAccess;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.language.Operator;
import dev.sluice.internal.compiler.transform.Window;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Copies code so that it can go on from any of its {@link ResumePoints}. It comes back through its
 * own loops: on the way, effects are passed by and their variables are taken from the saved state,
 * while pure values are computed again. So the code has no jump into a loop.
 *
 * <pre>
 * %a = read c              if %resume <= 1: %new = read c
 * write d = %a + 1    =>   if %resume > 1: %saved = load @frame[0]
 *                          write d = (%resume <= 1 ? %new : %saved) + 1
 * </pre>
 */
abstract class Resumption extends Copier {
  final StageLayout stage;
  final Frame.At job;
  private final ResumePoints points;

  /**
   * The point to come back to, which is 0 once the code runs normally, and what it was at the start
   * of the body that is being copied.
   */
  private final Builder.Register target;

  private Value resume = Value.of(UINT, 0);

  Resumption(StageLayout stage, ResumePoints points) {
    super(new Builder());
    this.stage = stage;
    this.points = points;
    job = stage.jobWords();
    target = out.register("resume", UINT);
  }

  /** Returns where a variable is saved, or nothing if it is not. */
  abstract Optional<MemoryAccess.Place> saved(Value variable);

  /** Writes what comes first in each iteration of a loop. Its point is 0 if it is none. */
  abstract void startIteration(Effect.Loop loop, int point);

  /** Writes a transfer whose guard holds, and binds its variables. */
  abstract void transfer(Effect.Transfer transfer, int point);

  /** Writes what comes last in each iteration of a loop that is a resume point. */
  Ending endIteration(Effect.Loop loop, int point, Ending ending) {
    return ending;
  }

  /** Is called where variables have got new values. */
  void defined(List<Value> variables) {}

  /** Writes any effect but a loop that is a resume point. */
  void perform(Effect effect) {
    if (effect instanceof Effect.Transfer transfer) {
      instead(transfer, () -> transfer(transfer, points.number(transfer)));
    } else if (effect instanceof Effect.Loop loop) {
      instead(
          loop,
          () ->
              loop(
                  loop,
                  state -> value(state.first()),
                  () -> {
                    startIteration(loop, 0);
                    copy(loop.body());
                  }));
    } else {
      super.copy(effect);
    }
  }

  /** Writes effects that start at a resume point, or at their top for 0. */
  final void resumeAt(Value point, List<Effect> effects) {
    resume = point.as(UINT);
    target.set(resume);
    copy(effects);
  }

  /** Returns whether the code is not on its way back to a point or to a later one. */
  final Value isBefore(int point) {
    return resume.apply(Operator.LESS, point);
  }

  /** Saves variables as they are now. */
  final void save(List<Value> variables) {
    variables.forEach(
        variable -> saved(variable).ifPresent(place -> out.store(place, value(variable))));
  }

  /** Takes from the stage's true state the variables that were set before a loop. */
  final void loadSettings(List<Value> settings) {
    settings.forEach(setting -> bind(setting, stage.trueState().get(out, setting)));
  }

  /** Starts the windows that slide where their frames say. */
  final void loadWindows(Map<Window, Frame.At> homes) {
    homes.forEach(
        (window, home) ->
            out.when(
                Value.of(window.slack() > 0),
                () -> out.store(window.start(), home.get(out, window.start()))));
  }

  final void saveWindows(Collection<Window> windows, Frame.At home) {
    windows.stream()
        .filter(window -> window.slack() > 0)
        .forEach(window -> home.set(out, window.start(), out.load(INT, window.start())));
  }

  private Value restored(Value variable, Value isPassed, Value otherwise) {
    return saved(variable)
        .map(
            place ->
                isPassed.select(
                    out.when(isPassed, variable.type, () -> out.load(variable.type, place)),
                    otherwise))
        .orElse(otherwise);
  }

  @Override
  protected final void copy(Effect effect) {
    Value runs = points.isPassable(effect) ? isBefore(points.end(effect) + 1) : Value.TRUE;
    effect.gives().forEach(variable -> bind(variable, Value.of(variable.type, 0)));
    out.when(
        runs,
        () -> {
          int point = points.number(effect);
          if (effect instanceof Effect.Loop loop && point > 0) {
            out.when(
                isBefore(point).not().or(value(loop.guard())), () -> resumableLoop(loop, point));
          } else {
            perform(effect);
          }
          defined(effect.gives());
        });
    if (!runs.is(1)) {
      effect
          .gives()
          .forEach(variable -> bind(variable, restored(variable, runs.not(), value(variable))));
    }
  }

  private void resumableLoop(Effect.Loop loop, int point) {
    Value outer = resume;
    loop(
        loop,
        state -> restored(state.variable(), isBefore(point).not(), value(state.first())),
        () -> {
          resume = target.get();
          defined(loop.states());
          startIteration(loop, point);
          copy(loop.body());
          target.set(0);
        },
        ending -> endIteration(loop, point, ending));
    resume = outer;
  }
}
