package dev.sluice.algorithms;

import static dev.sluice.type.ElementType.UCHAR;
import static dev.sluice.type.ElementType.UINT;
import static java.util.Objects.requireNonNull;

import dev.sluice.DeviceBuffer;
import dev.sluice.type.ElementType;
import java.util.List;

/** The scans that keep only some results, in new buffers. Each waits for their number. */
final class Selections {
  private static final Combination COUNTING = Combination.of(UINT, Operator.SUM);

  private Selections() {}

  static <A> DeviceBuffer<A> compact(Job job, DeviceBuffer<A> source, Expression condition) {
    Code code = new Code();
    new Formula(job, code, condition, source.size()).flag("VALUE", source.type());
    return elements(job, code, source, List.of("compact.cl"));
  }

  static <A> DeviceBuffer<A> unique(Job job, DeviceBuffer<A> keys) {
    Code code = withKeys(job, keys).define("VALUE(at)", "STARTS_RUN(at)");
    return elements(job, code, keys, List.of("keys.cl", "compact.cl"));
  }

  private static <A> DeviceBuffer<A> elements(
      Job job, Code code, DeviceBuffer<A> source, List<String> files) {
    COUNTING.addTo(code);
    code.add(Kernels.opaque(source.type()))
        .input("global const sluice_V *", "in", job.source(source, false).as(UCHAR))
        .define("OUT", "sluice_V")
        .define("ELEMENT(at)", "in[at]")
        .define("PUT(out, at, value)", "out[at] = value");
    return job.result(
        new Scan(job, COUNTING, code, source.size())
            .select(
                files, size -> job.spare(source.type(), size), kept -> List.of(kept.as(UCHAR))));
  }

  static <A> DeviceBuffer<A> compact(
      Job job, Expression values, Expression condition, ElementType<A> type) {
    long count = Expression.count(values, condition);
    Code code = new Code().output(type);
    new Formula(job, code, condition, count).flag("VALUE", type);
    new Formula(job, code, values, count).value("ELEMENT", type);
    COUNTING.addTo(code);
    return job.result(
        new Scan(job, COUNTING, code, count)
            .select(List.of("compact.cl"), size -> job.spare(type, size), List::of));
  }

  static <K, V> Groups<K, V> reduceByKey(
      Job job, DeviceBuffer<K> keys, Expression values, Operator operator, ElementType<V> type) {
    Combination combination =
        new Combination(type, requireNonNull(operator, "the operator is null"), true);
    Code code = withKeys(job, keys).output(type);
    combination.addTo(code);
    new Formula(job, code, values, keys.size()).value("ELEMENT", type);
    Groups<K, V> groups =
        new Scan(job, combination, code, keys.size())
            .select(
                List.of("keys.cl", "by_key.cl"),
                size -> new Groups<>(job.spare(keys.type(), size), job.spare(type, size)),
                made -> List.of(made.keys().as(Kernels.word(keys.type().bytes())), made.values()));
    return new Groups<>(job.result(groups.keys()), job.result(groups.values()));
  }

  private static Code withKeys(Job job, DeviceBuffer<?> keys) {
    Code code = new Code();
    ElementType<?> word = Keys.define(code, keys.type(), SortOrder.ASCENDING);
    return code.input("global const K *", "keys", job.source(keys, false).as(word));
  }
}
