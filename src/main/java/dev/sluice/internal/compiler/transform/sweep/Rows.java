package dev.sluice.internal.compiler.transform.sweep;

import static dev.sluice.internal.compiler.ast.Type.Scalar.INT;
import static dev.sluice.internal.compiler.ast.Type.Scalar.LONG;
import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.facts.Inputs;
import dev.sluice.internal.compiler.facts.Work;
import dev.sluice.internal.compiler.facts.nest.FlatLoop;
import dev.sluice.internal.compiler.facts.rows.Counts;
import dev.sluice.internal.compiler.facts.rows.RowLoop;
import dev.sluice.internal.compiler.ir.Builder;
import dev.sluice.internal.compiler.ir.Copier;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Effects;
import dev.sluice.internal.compiler.ir.Input;
import dev.sluice.internal.compiler.ir.MemoryAccess;
import dev.sluice.internal.compiler.ir.NormalForm;
import dev.sluice.internal.compiler.ir.Port;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.rewrite.Generated;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.transform.Window;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.LongFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Makes a step of each row of a {@link RowLoop}, with its code as it is. Each row must move equally
 * many elements, unless their writer is a feeder that can be computed where they are read.
 *
 * <pre>
 * loop (%row = 0) {                       loop (%n = 0) {
 *   loop (%i = 0) { %v = read c     =>      loop (%i = 0) { %v = load @ring[%n * 64 + @taken++]
 * </pre>
 */
public final class Rows {
  private static final long MOST_PRIVATE_BYTES = 16 << 10;
  private static final long MOST_ROW_BYTES = 1 << 20;

  /** A stage with its launch. */
  public record Launched(int stage, NormalForm form, Inputs inputs) {}

  /** A stage that only sends to the one of the rows, with its port for each of that one's. */
  public record Feeder(Launched launched, Map<Port, Port> ports) {}

  private final Launched driver;
  private final RowLoop loop;
  private final Value number;
  private final List<Sweep.Ring> rings = new ArrayList<>();
  private final Map<Port, RowFeeder> fed = new HashMap<>();
  private final Map<Port, Builder.Register> moved = new HashMap<>();
  private final Builder out = new Builder();

  private Rows(Launched driver) {
    this.driver = driver;
    loop = RowLoop.of(driver.form, driver.inputs);
    number = StepLoop.numberOf(loop.rows());
  }

  /**
   * Throws an {@link Obstacle} unless the rows are independent, and their elements can be found.
   */
  public static StepLoop of(Launched driver, List<Feeder> feeders) {
    return new Rows(driver).with(feeders);
  }

  private StepLoop with(List<Feeder> feeders) {
    loop.checkApart(driver.inputs);
    if (Window.allOf(driver.form.effects()).values().stream().mapToLong(Window::bytes).sum()
        > MOST_PRIVATE_BYTES) {
      throw new Obstacle(driver.form.kernel().at(), "its arrays are too large for a work-item");
    }
    List<RowFeeder> writers = new ArrayList<>();
    for (Feeder feeder : feeders) {
      RowFeeder own = new RowFeeder(feeder, writers.size() + 1, loop, out);
      writers.add(own);
      feeder.ports.keySet().forEach(port -> fed.put(port, own));
    }
    Copier copier = new Placing();
    List<Effect> before =
        out.nested(
            () -> {
              copier.copy(loop.before());
              writers.forEach(RowFeeder::before);
            });
    List<Effect> body =
        out.nested(
            () -> {
              loop.statesIn(number)
                  .forEach((state, value) -> copier.bind(state, copier.value(value)));
              writers.forEach(writer -> writer.row(number));
              loop.loop().all(Effect.Transfer.class).stream()
                  .map(Effect.Transfer::port)
                  .distinct()
                  .forEach(this::start);
              copier.copy(loop.loop().body());
            });
    List<Launched> all =
        Generated.concat(List.of(driver), feeders.stream().map(Feeder::launched).toList());
    long inner = Work.iterations(loop.loop().body(), driver.inputs).orElse(FlatLoop.LOOP_COST);
    return new StepLoop(
        all.stream().map(Launched::stage).toList(),
        all.stream().map(Launched::inputs).toList(),
        before,
        number,
        loop.rows(),
        loop.rows(),
        body,
        List.of(),
        List.of(),
        rings,
        Effects.size(body) * inner,
        Optional.empty());
  }

  private void start(Port port) {
    moved.put(port, out.register("moved", Value.of(INT, 0)));
    if (!fed.containsKey(port)) {
      Position at = Counts.calls(loop.loop(), port).get(0).at();
      long each =
          Counts.fixed(loop.loop().body(), port, driver.inputs).stream()
              .filter(count -> count <= MOST_ROW_BYTES / port.bytes())
              .findFirst()
              .orElseThrow(
                  () ->
                      new Obstacle(
                          at,
                          "the launch does not tell how many elements this call moves in a row"));
      rings.add(
          new Sweep.Ring(
              driver.stage, port, at, steps -> Math.min(steps, loop.rows()) * each, each, 0, true));
    }
  }

  /**
   * Returns what stands for an input of a stage, given the stage's place among those of the sweep.
   */
  static @Nullable Value input(Value value, Launched launched, int place) {
    return value.input() instanceof Input.Argument own
        ? new Input.Argument(place, own.index(), own.name(), own.type()).value()
        : value.input() instanceof Input.OfLaunch given
            ? Sweep.known(value.type, launched.inputs.of(given).orElseThrow())
            : null;
  }

  /** Copies the driver's effects, with accesses in the place of its channel calls. */
  private final class Placing extends Copier {
    Placing() {
      super(Rows.this.out, value -> input(value, driver, 0));
    }

    @Override
    protected void copy(Effect effect) {
      if (effect instanceof Effect.Loop inner) {
        inner.body().stream()
            .filter(own -> own instanceof Effect.Transfer call && fed.containsKey(call.port()))
            .forEach(
                own ->
                    requireNonNull(fed.get(((Effect.Transfer) own).port()))
                        .check(inner, (Effect.Transfer) own, this::value));
      }
      if (effect instanceof Effect.Transfer call) {
        instead(call, () -> place(call));
      } else {
        super.copy(effect);
      }
    }

    private void place(Effect.Transfer call) {
      Value before = requireNonNull(moved.get(call.port())).getAndAdd(1);
      RowFeeder feeder = fed.get(call.port());
      if (feeder != null) {
        LongFunction<Value> element = feeder.element(call, before);
        call.pieces().forEach(piece -> bind(piece.value(), element.apply(piece.offset())));
        return;
      }
      int ring =
          IntStream.range(0, rings.size())
              .filter(i -> rings.get(i).port().equals(call.port()))
              .findFirst()
              .orElseThrow();
      Value position =
          number
              .as(LONG)
              .times(Sweep.known(LONG, rings.get(ring).mostMoved()))
              .plus(before.as(LONG));
      MemoryAccess.Place element = Sweep.element(ring, call.port(), position);
      for (Effect.Piece piece : call.pieces()) {
        if (call.port().writes()) {
          out.store(element.plus(piece.offset()), value(piece.value()));
        } else {
          bind(piece.value(), out.load(piece.value().type, element.plus(piece.offset())));
        }
      }
    }
  }
}
