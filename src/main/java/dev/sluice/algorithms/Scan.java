package dev.sluice.algorithms;

import static dev.sluice.type.ElementType.UINT;

import dev.sluice.DeviceBuffer;
import dev.sluice.type.ElementType;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * A reduction or a scan of what a macro VALUE gives: tile by tile, and then over the tiles' totals.
 */
final class Scan {
  private final Job job;
  private final Combination combination;
  private final Code code;
  private final long count;

  /** The code has the combination, and defines VALUE. */
  Scan(Job job, Combination combination, Code code, long count) {
    this.job = job;
    this.combination = combination;
    this.code = code;
    this.count = count;
  }

  static Scan of(Job job, Expression values, Operator operator, ElementType<?> type, long count) {
    Combination combination = Combination.of(type, operator);
    Code code = new Code();
    combination.addTo(code);
    new Formula(job, code, values, count).value("VALUE", type);
    return new Scan(job, combination, code, count);
  }

  /** Takes a spare buffer of the combination's own type. */
  static Scan of(Job job, Combination combination, DeviceBuffer<?> spare) {
    Code code = new Code();
    combination.addTo(code);
    code.input("global const T *", "in", spare)
        .define("VALUE(at)", "in[at]")
        .define("VALUE_IN_QUAD(quad, lane)", "in[4 * (quad) + lane]");
    return new Scan(
        job, combination, code, spare.size() * spare.type().bytes() / combination.bytes());
  }

  static void reduce(Job job, Expression values, Operator operator, DeviceBuffer<?> target) {
    Job.requireSize("the target", target, 1);
    DeviceBuffer<?> out = job.target(target, true);
    of(job, values, operator, out.type(), Expression.count(values)).reduceInto(out);
  }

  static void scan(
      Job job, Expression values, Operator operator, DeviceBuffer<?> target, boolean inclusive) {
    DeviceBuffer<?> out = job.target(target, true);
    of(job, values, operator, out.type(), out.size()).into(out, inclusive);
  }

  private void reduceInto(DeviceBuffer<?> target) {
    boolean commutes = combination.operator().isBuiltIn();
    Tiling.Built built =
        commutes
            ? Tiling.widest(
                job,
                code,
                combination.bytes() <= 8 ? 16 : 4,
                2L * combination.bytes(),
                "tiles.cl",
                "prefix.cl",
                "reduce.cl")
            : build("tiles.cl", "prefix.cl", "scan.cl");
    Tiling tiling = built.tiling();
    long groups = commutes ? tiling.striding(count, job.cl.device()) : tiling.tiles(count);
    DeviceBuffer<?> totals = groups == 1 ? target : combination.spare(job, groups);
    job.add(
        built
            .program()
            .kernel("totals")
            .args(code.arguments(count, totals))
            .over(groups * tiling.group()));
    if (groups > 1) {
      of(job, combination, totals).reduceInto(target);
    }
  }

  void into(DeviceBuffer<?> target, boolean inclusive) {
    Tiling.Built built = build("tiles.cl", "prefix.cl", "scan.cl");
    finish(
        built, built.tiling().tiles(count) == 1 ? target : ends(built), List.of(target, inclusive));
  }

  /**
   * The first half of a scan that counts its results.
   *
   * @param total gets their number
   * @param store adds the second half, given the arguments for OUTPUTS
   */
  record Counted(DeviceBuffer<int[]> total, Consumer<List<Object>> store) {}

  /** Starts a scan whose T starts with a uint that counts results, which a shipped file stores. */
  Counted count(List<String> files) {
    Job.requireCountable(count);
    Tiling.Built built =
        build(
            Stream.of(List.of("tiles.cl", "prefix.cl"), files, List.of("scan.cl"))
                .flatMap(List::stream)
                .toArray(String[]::new));
    DeviceBuffer<?> ends = ends(built);
    return new Counted(
        ends.as(UINT).slice((built.tiling().tiles(count) - 1) * combination.bytes() / 4, 1),
        outputs -> finish(built, ends, outputs));
  }

  private Tiling.Built build(String... files) {
    // An odd number of elements for each work-item avoids bank conflicts.
    int items = Math.min(15, 60 / combination.bytes() | 1);
    return Tiling.widest(job, code, items, (items + 2L) * combination.bytes(), files);
  }

  /** Returns the combination of all up to the end of each tile. */
  private DeviceBuffer<?> ends(Tiling.Built built) {
    long tiles = built.tiling().tiles(count);
    DeviceBuffer<?> ends = combination.spare(job, tiles);
    job.add(
        built
            .tiling()
            .over(built.program().kernel("totals").args(code.arguments(count, ends)), count));
    if (tiles > 1) {
      of(job, combination, ends).into(ends, true);
    }
    return ends;
  }

  private void finish(Tiling.Built built, DeviceBuffer<?> ends, List<Object> outputs) {
    Object[] own = Stream.concat(Stream.of(count, ends), outputs.stream()).toArray();
    job.add(built.tiling().over(built.program().kernel("scan").args(code.arguments(own)), count));
  }
}
