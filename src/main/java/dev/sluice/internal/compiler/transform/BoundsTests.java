package dev.sluice.internal.compiler.transform;

import static dev.sluice.internal.compiler.ast.Type.Scalar.LONG;

import dev.sluice.internal.compiler.ast.Operator;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.bounds.BoundsChecks;
import dev.sluice.internal.compiler.bounds.CheckTable;
import dev.sluice.internal.compiler.facts.BoundsProof;
import dev.sluice.internal.compiler.facts.Inputs;
import dev.sluice.internal.compiler.facts.Slice;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Effects;
import dev.sluice.internal.compiler.ir.Input;
import dev.sluice.internal.compiler.ir.NormalForm;
import dev.sluice.internal.compiler.ir.Shape;
import dev.sluice.internal.compiler.ir.Storage;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.rewrite.Generated;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Makes the checks of checked mode real where a launch may fail them, and drops all others. If any
 * remains, each access that may leave its storage is left out where it would.
 *
 * <pre>
 * check x: 4 from %i within $bytes          if (%i < 0): report ...
 * %v = load @x[%i]                     =>   if (%i > $bytes - 4): report ...
 *                                           if (%i >= 0 & %i <= $bytes - 4): %v = load @x[%i]
 * </pre>
 */
public final class BoundsTests {
  private final NormalForm form;

  public BoundsTests(NormalForm form) {
    this.form = form;
  }

  /** Returns a form without its checks. */
  public static NormalForm dropped(NormalForm form) {
    return form.withEffects(
        Slice.visible(
            Effects.rewrite(
                form.effects(),
                effect -> effect instanceof Effect.Check ? List.of() : List.of(effect))));
  }

  /** Returns the bytes or cells of some storage, if the kernel knows them. */
  public static Optional<Value> size(Routine kernel, Storage storage) {
    return storage.size() > 0
        ? Optional.of(Value.of(storage.size()))
        : storage instanceof Storage.Argument buffer
            ? hidden(kernel, BoundsChecks.BYTES + buffer.index())
            : Optional.empty();
  }

  private static OptionalInt position(Routine kernel, String name) {
    return IntStream.range(0, kernel.parameters().size())
        .filter(i -> kernel.parameters().get(i).name().equals(name))
        .findFirst();
  }

  private static Optional<Value> hidden(Routine kernel, String name) {
    return position(kernel, name).stream()
        .mapToObj(
            i ->
                new Input.Argument(0, i, name, Value.plain(kernel.parameters().get(i).type()))
                    .value()
                    .as(LONG))
        .findFirst();
  }

  private Value failure(Effect effect) {
    if (effect instanceof Effect.Check check) {
      return check.isTooLow().or(check.isTooHigh());
    }
    return effect instanceof Effect.Access access
        ? size(form.kernel(), access.storage())
            .map(
                size ->
                    access
                        .offset()
                        .apply(Operator.LESS, 0)
                        .or(access.offset().apply(Operator.GREATER, size.plus(-access.extent()))))
            .orElse(Value.FALSE)
        : Value.FALSE;
  }

  /**
   * Returns the effects that need a test in a launch, by their places among {@link Effects#all}.
   */
  public BitSet needed(Inputs inputs) {
    BitSet unproved = BoundsProof.unproved(form, inputs, this::failure);
    List<Effect> all = Effects.all(form.effects());
    return position(form.kernel(), BoundsChecks.RECORDS).isPresent()
            && unproved.stream().anyMatch(i -> all.get(i) instanceof Effect.Check)
        ? unproved
        : new BitSet();
  }

  /** Returns the positions of the parameters that {@link #needed} may depend on. */
  public BitSet decidingParameters() {
    List<Value> roots = new ArrayList<>();
    for (Effect effect : Effects.all(form.effects())) {
      roots.addAll(List.of(effect.guard(), failure(effect)));
      if (effect instanceof Effect.Loop loop) {
        roots.add(loop.again());
        loop.carried().stream()
            .filter(state -> state.variable().isInteger())
            .forEach(state -> roots.addAll(List.of(state.first(), state.next())));
        loop.results().stream()
            .map(Effect.Result::last)
            .filter(Value::isInteger)
            .forEach(roots::add);
      }
    }
    BitSet positions = new BitSet();
    for (Value value : Value.closure(roots)) {
      if (value.input() instanceof Input.Argument argument) {
        positions.set(argument.index());
      }
    }
    return positions;
  }

  /** Returns the form with the {@link #needed} tests. The table numbers what their reports name. */
  public NormalForm with(BitSet needed, CheckTable table) {
    List<Effect> all = Effects.all(form.effects());
    Set<Effect> tested = Collections.newSetFromMap(new IdentityHashMap<>());
    needed.stream().mapToObj(all::get).forEach(tested::add);
    return dropped(
        form.withEffects(
            Effects.rewrite(
                form.effects(),
                effect ->
                    !tested.contains(effect)
                        ? List.of(effect)
                        : effect instanceof Effect.Check check
                            ? reports(check, table)
                            : List.of(effect.withGuard(effect.guard().and(inside(effect)))))));
  }

  private Value inside(Effect access) {
    Value fails = failure(access);
    return fails.operator() == Operator.OR
        ? fails.operand(0).not().and(fails.operand(1).not())
        : fails.not();
  }

  private List<Effect> reports(Effect.Check check, CheckTable table) {
    Routine kernel = form.kernel();
    int records = position(kernel, BoundsChecks.RECORDS).orElseThrow();
    BiFunction<Value, Value, Effect> report =
        (isBad, offset) ->
            new Effect.Report(
                check.guard().and(isBad),
                new Storage.Argument(0, records, kernel.parameters().get(records)),
                Generated.concat(
                    List.of(
                        hidden(kernel, BoundsChecks.SLOT).orElseThrow(),
                        Value.of(
                            table.site(
                                new CheckTable.Site(
                                    check.at(),
                                    check.writes(),
                                    form.shape().mode() != Shape.Mode.SINGLE))),
                        Value.of(table.name(check.name())),
                        offset,
                        check.length(),
                        Value.of(check.unit())),
                    check.item()));
    return Stream.of(
            report.apply(check.isTooLow(), check.offset()),
            report.apply(check.isTooHigh(), check.offset().plus(check.extent() - check.unit())))
        .filter(effect -> !effect.guard().is(0))
        .toList();
  }
}
