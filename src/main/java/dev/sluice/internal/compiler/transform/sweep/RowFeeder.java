package dev.sluice.internal.compiler.transform.sweep;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.facts.InductionVariable;
import dev.sluice.internal.compiler.facts.Ranges;
import dev.sluice.internal.compiler.facts.Slice;
import dev.sluice.internal.compiler.facts.rows.Counts;
import dev.sluice.internal.compiler.facts.rows.RowLoop;
import dev.sluice.internal.compiler.ir.Builder;
import dev.sluice.internal.compiler.ir.Copier;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Effects;
import dev.sluice.internal.compiler.ir.MemoryAccess;
import dev.sluice.internal.compiler.ir.Port;
import dev.sluice.internal.compiler.ir.Storage;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.rewrite.Generated;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.LongFunction;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Computes what a stage sends in each row, where {@link Rows} reads it. The stage sends headers,
 * and elements in loops whose lengths may depend on data. Used once.
 */
final class RowFeeder {
  private final Rows.Feeder feeder;
  private final int place;
  private final RowLoop own;
  private final RowLoop reader;
  private final Builder out;
  private final Feeding copier;
  private final Set<Port> checked = new HashSet<>();

  /**
   * Takes its place among the stages of the sweep. Throws an {@link Obstacle} if it is no such
   * stage.
   */
  RowFeeder(Rows.Feeder feeder, int place, RowLoop reader, Builder out) {
    this.feeder = feeder;
    this.place = place;
    this.reader = reader;
    this.out = out;
    own = RowLoop.of(feeder.launched().form(), feeder.launched().inputs());
    copier = new Feeding(value -> null);
    List<Effect> all = Effects.all(Generated.concat(own.before(), List.of(own.loop())));
    require(
        own.rows() == reader.rows()
            && all.stream()
                .allMatch(effect -> effect.changed() == null || effect instanceof Effect.Report)
            && Effects.arrays(all).isEmpty()
            && own.loop().all(Effect.Transfer.class).stream()
                .allMatch(call -> feeder.ports().containsValue(call.port())));
    feeder
        .ports()
        .forEach(
            (read, written) ->
                require(
                    Counts.calls(reader.loop(), read).size() == 1
                        && Counts.calls(own.loop(), written).size() == 1));
  }

  private void require(boolean holds) {
    if (!holds) {
      throw new Obstacle(
          feeder.launched().form().kernel().at(),
          "the launch does not tell how many elements it sends in a row");
    }
  }

  void before() {
    copier.copy(own.before());
  }

  /** Writes what it does once in a row. */
  void row(Value number) {
    own.statesIn(number).forEach((state, value) -> copier.bind(state, copier.value(value)));
    own.loop().body().stream()
        .filter(effect -> Effects.all(List.of(effect), Effect.Transfer.class).isEmpty())
        .forEach(copier::copy);
  }

  private Effect.Transfer written(Effect.Transfer read) {
    return Counts.calls(own.loop(), requireNonNull(feeder.ports().get(read.port()))).get(0);
  }

  /** Returns the effect of its row that is a call, or holds it. */
  private Effect holder(Effect.Transfer write) {
    return own.loop().body().stream()
        .filter(effect -> !Counts.calls(effect, write.port()).isEmpty())
        .findFirst()
        .orElseThrow();
  }

  /** Makes sure that a loop of the reader takes as many elements in each row as it sends. */
  void check(Effect.Loop reading, Effect.Transfer read, UnaryOperator<Value> readers) {
    Effect.Transfer write = written(read);
    require(
        reader.loop().body().contains(reading)
            && holder(write) instanceof Effect.Loop loop
            && loop.results().isEmpty()
            && loop.all(Effect.Transfer.class).stream().allMatch(loop.body()::contains)
            && loop.all(Effect.Report.class).stream()
                .allMatch(
                    report ->
                        loop.body().contains(report)
                            && report.guard().conjuncts().containsAll(write.guard().conjuncts()))
            && InductionVariable.of(loop, new Ranges()).size() == loop.carried().size());
    Optional<Counts.Length> sent = length((Effect.Loop) holder(write), write, copier::value);
    require(sent.isPresent() && sent.equals(length(reading, read, readers)));
    checked.add(read.port());
  }

  private static Optional<Counts.Length> length(
      Effect.Loop loop, Effect.Transfer call, UnaryOperator<Value> values) {
    return Counts.leading(loop, call)
        .map(
            length ->
                new Counts.Length(
                    values.apply(length.base()).base(),
                    values.apply(length.base()).addend() + length.more()));
  }

  /**
   * Writes the loads for an element that has so many before it in its row. Returns its values by
   * their bytes.
   */
  LongFunction<Value> element(Effect.Transfer read, Value before) {
    Effect.Transfer write = written(read);
    if (!checked.contains(read.port())) {
      require(
          reader.loop().body().contains(read)
              && read.guard().is(1)
              && holder(write).equals(write)
              && write.guard().is(1));
      return offset -> copier.value(write.valueAt(offset));
    }
    Effect.Loop loop = (Effect.Loop) holder(write);
    Set<Value> outside = Set.copyOf(Effects.usesFromOutside(loop));
    Feeding inner = new Feeding(value -> outside.contains(value) ? copier.value(value) : null);
    for (InductionVariable counter : InductionVariable.of(loop, new Ranges())) {
      Value first = loop.carried().get(loop.states().indexOf(counter.variable())).first();
      inner.bind(
          counter.variable(),
          copier.value(first).plus(before.as(first.type).times(counter.step())));
    }
    inner.copy(Slice.of(loop.body(), Effect.Report.class::isInstance, write.uses()));
    return offset -> inner.value(write.valueAt(offset));
  }

  /** Copies its effects, with its arguments under its place. */
  private final class Feeding extends Copier {
    Feeding(Function<Value, @Nullable Value> known) {
      super(
          RowFeeder.this.out,
          value ->
              Optional.ofNullable(known.apply(value))
                  .orElseGet(() -> Rows.input(value, feeder.launched(), place)));
    }

    @Override
    protected void copy(Effect effect) {
      if (effect instanceof Effect.Report report) {
        super.copy(new Effect.Report(report.guard(), own(report.records()), report.fields()));
      } else if (effect instanceof MemoryAccess.Load load) {
        super.copy(
            load.to(
                new MemoryAccess.Place(
                    own(load.storage()), load.offset(), load.place().alignment())));
      } else {
        super.copy(effect);
      }
    }

    private Storage own(Storage storage) {
      return storage instanceof Storage.Argument buffer
          ? new Storage.Argument(place, buffer.index(), buffer.parameter())
          : storage;
    }
  }
}
