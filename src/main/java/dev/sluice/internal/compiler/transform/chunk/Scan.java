package dev.sluice.internal.compiler.transform.chunk;

import static dev.sluice.internal.compiler.ast.Type.Scalar.LONG;

import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.facts.ReductionOperator;
import dev.sluice.internal.compiler.facts.chunk.Accumulator;
import dev.sluice.internal.compiler.facts.chunk.ChunkedLoop;
import dev.sluice.internal.compiler.ir.Builder;
import dev.sluice.internal.compiler.ir.DeviceModel;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Input;
import dev.sluice.internal.compiler.ir.Kernel;
import dev.sluice.internal.compiler.ir.MemoryAccess;
import dev.sluice.internal.compiler.ir.Port;
import dev.sluice.internal.compiler.ir.Storage;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.language.Operator;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * Makes the kernel in which one work-group gives each chunk's start state what all chunks before it
 * have gathered: their sums, and their places in the rings.
 */
public final class Scan {
  public static final String NAME = "sluice_scan";

  /** The most work-items of the group. */
  public static final int ITEMS = 256;

  private final Builder out = new Builder();
  private final ChunkLayout layout;
  private final DeviceModel device;
  private final Frame.At job;
  private final Value me;
  private final Value from;
  private final Value to;

  /** The sums take turns in it, as a device has little local memory. */
  private final Storage parts;

  /** A thread needs no others. */
  private Scan(ChunkLayout layout, DeviceModel device) {
    this.layout = layout;
    this.device = device;
    job = layout.stage.jobWords();
    me =
        device.runsInLockStep() ? new Input.WorkItem(BuiltIn.GET_LOCAL_ID, 0).value() : Value.of(0);
    Value members =
        device.runsInLockStep()
            ? new Input.WorkItem(BuiltIn.GET_LOCAL_SIZE, 0).value()
            : Value.of(1);
    Value chunks = job.get(out, Job.CHUNKS);
    Value span = chunks.plus(members).plus(-1).apply(Operator.DIVIDE, members);
    from = me.times(span);
    to = chunks.min(from.plus(span));
    long widest =
        layout.facts.accumulators.stream()
            .mapToLong(found -> Storage.bytes(found.first().type))
            .reduce(Long.BYTES, Math::max);
    parts = Storage.Local.of("parts", ITEMS * widest);
  }

  public static Kernel of(ChunkLayout layout, DeviceModel device) {
    return new Scan(layout, device).kernel();
  }

  private Kernel kernel() {
    ChunkedLoop facts = layout.facts;
    Value point = job.get(out, Job.SITE);
    for (Accumulator found : facts.accumulators) {
      Value first = found.operator().neutral(found.first().type);
      for (int tick : facts.tickPoints) {
        Value live =
            facts.points.live(tick).stream()
                .filter(found.variables()::contains)
                .findFirst()
                .orElseThrow();
        first = point.equalTo(tick).select(layout.stage.trueState().get(out, live), first);
      }
      scan(found.operator(), found.first(), first, (chunk, sum) -> {});
    }
    for (Port port : facts.scannedPorts) {
      Value limit = job.get(out, Job.End.LIMIT.of(layout.stage.ports.indexOf(port))).as(LONG);
      scan(
          ReductionOperator.ADD,
          layout.stage.moved(port),
          Value.of(0),
          (chunk, sum) ->
              out.when(
                  limit.lessThan(sum),
                  () -> out.atomic(Effect.Atomic.Kind.MIN, job.place(Job.FIRST_FULL), chunk)));
    }
    return new Kernel(NAME, 0, out.effects());
  }

  /** Shows each chunk, with the sum after it, to a test. */
  private void scan(
      ReductionOperator operator, Object key, Value first, BiConsumer<Value, Value> test) {
    Type type = first.type;
    Builder.Register sum = out.register("sum", operator.neutral(type));
    Consumer<Value> gather = part -> sum.set(operator.apply(sum.get(), part.as(type)));
    Function<Value, Value> gathered =
        chunk -> layout.state(Role.STATES_START.value(), chunk, device).get(out, key);
    Function<Value, MemoryAccess.Place> slot =
        member -> MemoryAccess.Place.of(parts, member.times(Storage.bytes(type)), type);
    if (device.runsInLockStep()) {
      out.count(from, to, chunk -> gather.accept(gathered.apply(chunk)));
      out.store(slot.apply(me), sum.get());
      out.barrier();
    }
    sum.set(first);
    out.count(Value.of(0), me, other -> gather.accept(out.load(type, slot.apply(other))));
    if (device.runsInLockStep()) {
      out.barrier();
    }
    out.count(
        from,
        to,
        chunk -> {
          layout.state(Value.of(0), chunk, device).set(out, key, sum.get());
          gather.accept(gathered.apply(chunk));
          test.accept(chunk, sum.get());
        });
  }
}
