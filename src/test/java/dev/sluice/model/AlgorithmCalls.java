package dev.sluice.model;

import static dev.sluice.type.ElementType.INT;

import dev.sluice.Command;
import dev.sluice.algorithms.Algorithms;
import dev.sluice.algorithms.Operator;
import dev.sluice.algorithms.SortOrder;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Sums and sorts, whose spare buffers must pass no failure from one call to the next. */
final class AlgorithmCalls {
  private final World world;
  private final Algorithms algorithms;
  private final Cells keys;
  private final Cells sum;
  private @Nullable Command sort;

  AlgorithmCalls(World world) {
    this.world = world;
    algorithms = world.session.algorithms;
    keys = world.cells("keys", world.cl.buffer(INT, 64));
    sum = world.cells("sum", world.cl.buffer(INT, 1));
  }

  List<Choice> choices() {
    return List.of(new Choice("sortCommand", 3, this::sortCommand));
  }

  List<Operation> operations() {
    return List.of(new Operation("reduce", 10, this::reduce), new Operation("sort", 3, this::sort));
  }

  private void reduce() {
    Cells x = world.any(world.buffers);
    world.note("reduce " + x);
    sum.real.write(new int[1]);
    world.expect("reduce " + x, x.reading(), algorithms.reduce(x.real, Operator.SUM, sum.real));
    x.reading().judge(new int[] {IntStream.of(x.values()).sum()}, sum.real::read);
  }

  private void sort() {
    Cells x = world.slice(world.any(world.buffers), 64);
    world.note("sort " + x);
    Verdict verdict = x.reading();
    world.expect("sort " + x, verdict, algorithms.sort(x.real));
    x.set(IntStream.of(x.values()).sorted().toArray());
    x.spoil(verdict.causes());
  }

  private Step sortCommand() {
    if (sort == null) {
      sort = algorithms.commands().sort(keys.real, SortOrder.ASCENDING);
    }
    return Step.sequence(
        world.cl,
        List.of(
            PlainCommands.copy(world, world.slice(world.any(world.buffers), keys.size), keys),
            Step.of(
                "sort(keys)",
                sort,
                keys::reading,
                Step.doing(() -> keys.set(IntStream.of(keys.values()).sorted().toArray())),
                keys::spoil),
            PlainCommands.copy(world, keys, world.slice(world.any(world.buffers), keys.size))));
  }
}
