package dev.sluice.algorithms;

import static dev.sluice.type.ElementType.UCHAR;
import static dev.sluice.type.ElementType.UINT;
import static java.util.Objects.requireNonNull;

import dev.sluice.DeviceBuffer;
import dev.sluice.error.UsageException;
import dev.sluice.type.ElementType;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/**
 * A scan that keeps only some results. Its first commands count them, and its last one stores them.
 */
final class Selection {
  private static final Combination COUNTING = Combination.of(UINT, Operator.SUM);

  /** A buffer of results: the type of its elements, and the one by which the kernel knows it. */
  private record Output(ElementType<?> type, ElementType<?> passedAs) {}

  private final Job job;
  private final List<Output> outputs;
  private final Scan.Counted counted;

  private Selection(Job job, Scan scan, List<String> files, Output... outputs) {
    this.job = job;
    this.outputs = List.of(outputs);
    counted = scan.count(files);
  }

  static Selection compact(Job job, DeviceBuffer<?> source, Expression condition) {
    Code code = new Code();
    new Formula(job, code, condition, source.size()).flag("VALUE", source.type());
    return elements(job, code, source, List.of("compact.cl"));
  }

  static Selection unique(Job job, DeviceBuffer<?> keys) {
    Code code = withKeys(job, keys).define("VALUE(at)", "STARTS_RUN(at)");
    return elements(job, code, keys, List.of("keys.cl", "compact.cl"));
  }

  private static Selection elements(
      Job job, Code code, DeviceBuffer<?> source, List<String> files) {
    COUNTING.addTo(code);
    code.add(Kernels.opaque(source.type()))
        .input("global const sluice_V *", "in", job.source(source, false).as(UCHAR))
        .define("OUT", "sluice_V")
        .define("ELEMENT(at)", "in[at]")
        .define("PUT(out, at, value)", "out[at] = value");
    return new Selection(
        job, new Scan(job, COUNTING, code, source.size()), files, new Output(source.type(), UCHAR));
  }

  static Selection compact(Job job, Expression values, Expression condition, ElementType<?> type) {
    long count = Expression.count(values, condition);
    Code code = new Code().output(type);
    new Formula(job, code, condition, count).flag("VALUE", type);
    new Formula(job, code, values, count).value("ELEMENT", type);
    COUNTING.addTo(code);
    return new Selection(
        job, new Scan(job, COUNTING, code, count), List.of("compact.cl"), new Output(type, type));
  }

  static Selection reduceByKey(
      Job job, DeviceBuffer<?> keys, Expression values, Operator operator, ElementType<?> type) {
    Combination combination =
        new Combination(type, requireNonNull(operator, "the operator is null"), true);
    Code code = withKeys(job, keys).output(type);
    combination.addTo(code);
    new Formula(job, code, values, keys.size()).value("ELEMENT", type);
    return new Selection(
        job,
        new Scan(job, combination, code, keys.size()),
        List.of("keys.cl", "by_key.cl"),
        new Output(keys.type(), Kernels.word(keys.type().bytes())),
        new Output(type, type));
  }

  private static Code withKeys(Job job, DeviceBuffer<?> keys) {
    Code code = new Code();
    ElementType<?> word = Keys.define(code, keys.type(), SortOrder.ASCENDING);
    return code.input("global const K *", "keys", job.source(keys, false).as(word));
  }

  /** Stores the results that fit the caller's buffers, and the number of all. */
  static void into(
      Job job,
      DeviceBuffer<int[]> count,
      List<DeviceBuffer<?>> targets,
      Supplier<Selection> start) {
    if (count.size() != 1 || count.type().width() != 1) {
      throw new UsageException("the count is a buffer of one int or uint, and not " + count);
    }
    DeviceBuffer<int[]> number = job.target(count, false).as(UINT);
    List<DeviceBuffer<?>> outs =
        targets.stream().<DeviceBuffer<?>>map(target -> job.target(target, false)).toList();
    Selection selection = start.get();
    selection.store(outs);
    job.add(job.cl.copy(selection.counted.total(), number));
  }

  /** Waits for the number of results, and stores them in new buffers of that size. */
  private List<DeviceBuffer<?>> inNewBuffers() {
    job.once().launch();
    long size = Integer.toUnsignedLong(counted.total().read()[0]);
    List<DeviceBuffer<?>> made =
        outputs.stream().<DeviceBuffer<?>>map(output -> job.spare(output.type, size)).toList();
    store(made);
    job.once().launch();
    made.forEach(job::result);
    return made;
  }

  <A> DeviceBuffer<A> toBuffer(ElementType<A> type) {
    return inNewBuffers().get(0).as(type);
  }

  <K, V> Groups<K, V> toGroups(ElementType<K> keys, ElementType<V> values) {
    List<DeviceBuffer<?>> made = inNewBuffers();
    return new Groups<>(made.get(0).as(keys), made.get(1).as(values));
  }

  private void store(List<DeviceBuffer<?>> targets) {
    long room = targets.get(0).size();
    List<Object> arguments = new ArrayList<>(List.of(room));
    for (int i = 0; i < outputs.size(); i++) {
      DeviceBuffer<?> target = targets.get(i);
      ElementType<?> wanted = outputs.get(i).type;
      Job.requireSize("the target of the values", target, room);
      if (target.type().bytes() != wanted.bytes() || target.type().width() != wanted.width()) {
        throw new UsageException("the results are of " + wanted + ", but the target is " + target);
      }
      arguments.add(target.as(outputs.get(i).passedAs));
    }
    counted.store().accept(arguments);
  }
}
