package dev.sluice.internal.compiler.normal;

import static dev.sluice.internal.compiler.ast.Type.Scalar.LONG;

import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.bounds.Alignments;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Storage;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.rewrite.Generated;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.transform.BoundsTests;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** Marks each access with the limits that it should keep, in checked mode. */
final class Checks {
  /**
   * Says that so many bytes or elements from an offset on must lie within a length. A message
   * counts in units.
   */
  record Limit(String name, Value offset, long extent, long unit, Value length) {}

  /**
   * What lies on the way to an object.
   *
   * @param indexes the limits of the arrays
   * @param wholes the objects that pointers lead to
   */
  record Way(List<Limit> indexes, List<Operand.Address> wholes) {
    Way() {
      this(new ArrayList<>(), new ArrayList<>());
    }

    Operand.Address through(Operand.Address whole) {
      wholes.add(whole);
      return whole;
    }
  }

  private final SymbolicRun run;
  private final Routine kernel;
  private final boolean isOn;
  private final int alignmentInDoubt;

  Checks(SymbolicRun run, Routine kernel, boolean isOn) {
    this.run = run;
    this.kernel = kernel;
    this.isOn = isOn;
    alignmentInDoubt = isOn ? Alignments.inDoubt(run.unit) : 1;
  }

  boolean isOn() {
    return isOn;
  }

  /** Returns the limit of the buffer or variable that so many objects from an address on lie in. */
  private Optional<Limit> region(Operand.Address address, int count, Position at) {
    if (address.region() instanceof Operand.Own own) {
      return Optional.of(
          new Limit(own.variable().name(), address.offset(), count, 1, Value.of(own.count())));
    }
    long size = Addresses.size(address.type(), at);
    if (address.region() instanceof Operand.View view) {
      return Optional.of(
          new Limit(
              view.numbers().variable().name(),
              address.offset(),
              count * size,
              size,
              Value.of(view.numbers().count() * Storage.bytes(view.cell()))));
    }
    Storage storage = ((Operand.Outside) address.region()).storage();
    return BoundsTests.size(kernel, storage)
        .map(bytes -> new Limit(storage.name(), address.offset(), count * size, size, bytes));
  }

  /**
   * Marks an access to an object. As in the checks on the tree, all of a struct must be good for an
   * access to a field: a launch that is proved safe may run those, and nothing reads their reports.
   */
  void mark(Operand.Address part, Way way, boolean writes, Position at) {
    if (part.type().isArray()) {
      return;
    }
    List<Operand.Address> wholes =
        way.wholes.stream().filter(whole -> !(whole.region() instanceof Operand.Own)).toList();
    mark(wholes.isEmpty() ? part : wholes.get(0), 1, way.indexes, writes, at);
    wholes.stream().skip(1).forEach(whole -> mark(whole, 1, List.of(), writes, at));
  }

  /**
   * Marks an access to so many objects.
   *
   * @param indexes the limits of the arrays on the way to them
   */
  void mark(Operand.Address address, int count, List<Limit> indexes, boolean writes, Position at) {
    if (!isOn) {
      return;
    }
    if (!(address.region() instanceof Operand.Own)
        && address.offset().trailingZeros
            < Integer.numberOfTrailingZeros(
                Math.min(Alignments.of(address.type()), alignmentInDoubt))) {
      throw new Obstacle(at, "an access may be misaligned, and only the serial form checks that");
    }
    List<Value> item =
        IntStream.range(0, 3)
            .mapToObj(d -> run.items.answer(BuiltIn.GET_GLOBAL_ID, d).as(LONG))
            .toList();
    for (Limit limit : Generated.concat(indexes, region(address, count, at).stream().toList())) {
      Effect.Check check =
          new Effect.Check(
              run.paths.guard(),
              limit.name,
              limit.offset,
              limit.extent,
              limit.unit,
              limit.length,
              writes,
              item,
              at);
      if (!check.isTooLow().or(check.isTooHigh()).is(0)) {
        run.paths.effects.add(check);
      }
    }
  }
}
