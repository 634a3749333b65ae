package dev.sluice.internal.compiler.normal;

import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Operator;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Space;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.bounds.BoundsChecks;
import dev.sluice.internal.compiler.bounds.CheckTable;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Graph;
import dev.sluice.internal.compiler.ir.NormalForm;
import dev.sluice.internal.compiler.ir.Shape;
import dev.sluice.internal.compiler.ir.Storage;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.source.Position;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Tests accesses as a {@link Checking} asks. */
final class Checks {
  /**
   * Says that so many bytes or elements from an offset on must lie within a length. A message
   * counts in units.
   */
  record Limit(String name, Value offset, long extent, long unit, Value length) {}

  private final Run run;
  private final Graph graph;
  private final Routine kernel;
  private final @Nullable Checking checking;
  private final Map<String, Integer> parameters = new HashMap<>();

  Checks(Run run, Routine kernel, @Nullable Checking checking) {
    this.run = run;
    this.kernel = kernel;
    this.checking = checking;
    graph = run.graph;
    IntStream.range(0, kernel.parameters().size())
        .forEach(i -> parameters.put(kernel.parameters().get(i).name(), i));
  }

  boolean isOn() {
    return checking != null;
  }

  private Optional<Value> hidden(String name, Type type) {
    return Optional.ofNullable(parameters.get(name))
        .map(index -> graph.input(type, NormalForm.parameterName(kernel, index)));
  }

  /** Returns the limit of the buffer or variable that so many objects from an address on lie in. */
  private Optional<Limit> region(Operand.Address address, int count, Position at) {
    if (address.region() instanceof Operand.Own own) {
      return Optional.of(
          new Limit(own.variable().name(), address.offset(), count, 1, graph.wide(own.count())));
    }
    long size = Addresses.size(address.type(), at);
    if (address.region() instanceof Operand.View view) {
      return Optional.of(
          new Limit(
              view.numbers().variable().name(),
              address.offset(),
              count * size,
              size,
              graph.wide(view.numbers().count() * Storage.bytes(view.cell()))));
    }
    Storage storage = ((Operand.Outside) address.region()).storage();
    return (storage.size() > 0
            ? Optional.of(graph.wide(storage.size()))
            : hidden(
                    BoundsChecks.BYTES + kernel.parameters().indexOf(storage.source()),
                    Type.Scalar.ULONG)
                .map(bytes -> graph.convert(Type.Scalar.LONG, bytes)))
        .map(
            bytes ->
                new Limit(storage.source().name(), address.offset(), count * size, size, bytes));
  }

  /**
   * Makes an access to so many objects, and returns what it gives.
   *
   * @param indexes the limits of the arrays on the way to them
   */
  Operand access(
      Operand.Address address,
      int count,
      List<Limit> indexes,
      boolean writes,
      Position at,
      Supplier<Operand> access) {
    if (checking == null
        || address.type().isArray()
        || (checking.only() != null && !checking.only().contains(at))) {
      return access.get();
    }
    List<Limit> limits = new ArrayList<>(indexes);
    region(address, count, at).ifPresent(limits::add);
    Value good = graph.truth(true);
    for (Limit limit : limits) {
      Value above = graph.with(Operator.GREATER_EQUAL, limit.offset, 0);
      Value below =
          graph.binary(
              Operator.LESS_EQUAL,
              limit.offset,
              graph.with(Operator.SUBTRACT, limit.length, limit.extent));
      note(checking.table(), graph.and(good, graph.not(above)), limit, limit.offset, writes, at);
      note(
          checking.table(),
          graph.and(good, graph.not(below)),
          limit,
          graph.with(Operator.ADD, limit.offset, limit.extent - limit.unit),
          writes,
          at);
      good = checking.only() == null ? good : graph.all(List.of(good, above, below));
    }
    if (good.is(1)) {
      return access.get();
    }

    List<Operand> result = new ArrayList<>();
    run.paths.branch(good, () -> result.add(access.get()), () -> {});
    if (result.isEmpty()) {
      throw new Obstacle(at, "this access is never within its bounds");
    }
    return run.paths.select(good, result.get(0), zero(result.get(0)));
  }

  private Operand zero(Operand like) {
    return like instanceof Operand.Numeric number
        ? new Operand.Numeric(graph.constant(number.value().type, 0))
        : like instanceof Operand.Aggregate whole && !like.equals(Operand.UNSET)
            ? new Operand.Aggregate(whole.leaves().stream().map(this::zero).toList())
            : like;
  }

  private void note(
      CheckTable table, Value isBad, Limit limit, Value offset, boolean writes, Position at) {
    Value guard = graph.and(run.paths.guard(), isBad);
    Integer records = parameters.get(BoundsChecks.RECORDS);
    if (guard.is(0) || records == null) {
      return;
    }
    List<Value> fields =
        new ArrayList<>(
            List.of(
                graph.wide(
                    table.site(
                        new CheckTable.Site(at, writes, run.shape.mode() != Shape.Mode.SINGLE))),
                graph.wide(table.name(limit.name)),
                offset,
                limit.length,
                graph.wide(limit.unit)));
    IntStream.range(0, 3)
        .forEach(
            d ->
                fields.add(
                    graph.convert(Type.Scalar.LONG, run.items.answer(BuiltIn.GET_GLOBAL_ID, d))));
    run.paths.effects.add(
        new Effect.Access(
            true,
            guard,
            new Storage(
                NormalForm.parameterName(kernel, records),
                Space.GLOBAL,
                Type.Scalar.CHAR,
                0,
                kernel.parameters().get(records)),
            graph.convert(
                Type.Scalar.LONG, hidden(BoundsChecks.SLOT, Type.Scalar.UINT).orElseThrow()),
            graph.vector(Type.of(Type.Scalar.LONG, fields.size()), fields),
            at));
  }
}
