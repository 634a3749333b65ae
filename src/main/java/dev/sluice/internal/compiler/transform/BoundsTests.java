package dev.sluice.internal.compiler.transform;

import static dev.sluice.internal.compiler.ast.Type.Scalar.LONG;

import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.bounds.BoundsChecks;
import dev.sluice.internal.compiler.bounds.CheckTable;
import dev.sluice.internal.compiler.facts.Inputs;
import dev.sluice.internal.compiler.facts.Slice;
import dev.sluice.internal.compiler.facts.proof.BoundsProof;
import dev.sluice.internal.compiler.facts.proof.ExactProof;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Effects;
import dev.sluice.internal.compiler.ir.Input;
import dev.sluice.internal.compiler.ir.MemoryAccess;
import dev.sluice.internal.compiler.ir.NormalForm;
import dev.sluice.internal.compiler.ir.Shape;
import dev.sluice.internal.compiler.ir.Storage;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.language.Operator;
import dev.sluice.internal.compiler.rewrite.Generated;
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
    return effect instanceof MemoryAccess access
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
   * Returns the proof of the kernel's checks. A launch that passes it needs no test. It fails an
   * index beyond the range of an int, since the normal form takes it that the source's sums do not
   * overflow there.
   */
  public BoundsProof ofChecks() {
    return new BoundsProof(
        form,
        effect ->
            effect instanceof Effect.Check check
                ? failure(check)
                    .or(check.offset().apply(Operator.GREATER, check.unit() * Integer.MAX_VALUE))
                : Value.FALSE);
  }

  /** Returns the proof that tells which checks and accesses any other launch must test. */
  public BoundsProof ofAll() {
    return new BoundsProof(form, this::failure);
  }

  /** Returns those of some effects that need a test, after a closer look at a launch. */
  public BitSet needed(BitSet doubted, Inputs inputs) {
    BitSet unproved = ExactProof.unproved(form, inputs, doubted, this::failure);
    List<Effect> all = Effects.all(form.effects());
    return unproved.stream().anyMatch(i -> all.get(i) instanceof Effect.Check)
        ? unproved
        : new BitSet();
  }

  /** Returns the form with tests of some effects. The table numbers what their reports name. */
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
