package dev.sluice.internal.compiler.transform.chunk;

import static dev.sluice.internal.compiler.ast.Type.Scalar.BOOL;
import static dev.sluice.internal.compiler.ast.Type.Scalar.LONG;
import static dev.sluice.internal.compiler.ast.Type.Scalar.UINT;
import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.facts.ResumePoints;
import dev.sluice.internal.compiler.facts.Slice;
import dev.sluice.internal.compiler.facts.chunk.ChunkedLoop;
import dev.sluice.internal.compiler.ir.Builder;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Effects;
import dev.sluice.internal.compiler.ir.Kernel;
import dev.sluice.internal.compiler.ir.MemoryAccess;
import dev.sluice.internal.compiler.ir.Port;
import dev.sluice.internal.compiler.ir.Storage;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.language.Operator;
import dev.sluice.internal.compiler.rewrite.Generated;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Makes the kernel that runs a loop's control alone, in one work-item. It notes the control's state
 * every so many ticks, and ends before the first tick for which a ring has too little, which leaves
 * the loop, or which stores where an earlier one has. When the plan is full, it drops every other
 * entry.
 */
public final class Planner extends Resumption {
  public static final String NAME = "sluice_plan";

  /**
   * The most bits that stand for the places of each stored buffer. Places that are so far apart
   * count as one, which only ends a batch early.
   */
  public static final long PLACES = 1L << 28;

  /**
   * A planner, and all that its plans depend on beside its parameters.
   *
   * @param buffers those whose places it marks, each in its own part of the bits
   * @param words of the job
   * @param variables of the stage's state, for each resume point from which a plan may start
   */
  public record Result(
      Kernel kernel,
      List<Storage> buffers,
      List<Object> words,
      Map<Integer, List<Value>> variables) {}

  private final ChunkLayout layout;
  private final ChunkedLoop facts;
  private final List<Storage> buffers;
  private final Map<Port, Builder.Register> moved = new LinkedHashMap<>();
  private final Map<Port, Value> limits = new HashMap<>();

  /**
   * The place of each store earlier in the tick. A tick belongs to one chunk, so it may store there
   * again.
   */
  private final Map<MemoryAccess.Store, Builder.Register> marks = new LinkedHashMap<>();

  private final Builder.Register ticks = out.register("ticks", LONG);
  private final Builder.Register due = out.register("due", LONG);
  private final Builder.Register entries = out.register("entries", LONG);
  private final Builder.Register fuel = out.register("fuel", job.get(out, Job.FUEL));
  private final Builder.Register spacing = out.register("spacing", job.get(out, Job.SPACING));

  private Planner(ChunkLayout layout, List<Effect> control) {
    super(layout.stage, new ResumePoints(control, Effect.Loop.class::isInstance));
    this.layout = layout;
    facts = layout.facts;
    buffers = Effects.storages(facts.stores.planned);
  }

  public static Result of(ChunkLayout layout) {
    ChunkedLoop facts = layout.facts;
    Effect.Loop loop = facts.loop;
    List<Effect> control =
        Slice.of(
            List.of(
                new Effect.Loop(
                    Value.TRUE,
                    loop.carried(),
                    controlOf(facts, loop.body()),
                    facts.control.part(loop.again()),
                    List.of(),
                    loop.at())),
            effect -> !(effect instanceof MemoryAccess.Load),
            facts.variables().stream().filter(layout.entry::has).toList());
    return new Planner(layout, control).result(control);
  }

  private static List<Effect> controlOf(ChunkedLoop facts, List<Effect> body) {
    List<Effect> kept = new ArrayList<>();
    for (Effect effect : body) {
      Value guard = facts.control.part(effect.guard());
      if (effect instanceof Effect.Loop loop && !facts.control.isInUnplannedLoop(loop)) {
        kept.add(loop.withBody(controlOf(facts, loop.body())).withGuard(guard));
      } else if (effect instanceof Effect.Transfer transfer
          && !transfer.polls()
          && !facts.scannedPorts.contains(transfer.port())) {
        kept.add(transfer.withPieces(List.of()).withGuard(guard));
      } else if (effect instanceof MemoryAccess.Store store
          && facts.stores.planned.contains(store)) {
        kept.add(
            new MemoryAccess.Store(
                guard, store.place(), Value.of(store.value().type, 0), store.at()));
      } else if (effect instanceof MemoryAccess.Load load && !facts.control.isData(load.value())) {
        kept.add(load.withGuard(guard));
      }
    }
    return kept;
  }

  private Result result(List<Effect> control) {
    List<Object> words =
        new ArrayList<>(List.of(Job.SITE, Job.FUEL, Job.TICKS, Job.SPACING, Job.ENTRIES));
    for (Port port :
        facts.ports.stream().filter(own -> !facts.scannedPorts.contains(own)).toList()) {
      Object limit = Job.End.LIMIT.of(stage.ports.indexOf(port));
      words.add(limit);
      limits.put(port, job.get(out, limit));
      moved.put(port, out.register("moved", UINT));
    }
    Effects.all(control, MemoryAccess.Store.class).stream()
        .filter(store -> facts.byRows)
        .forEach(
            store -> marks.computeIfAbsent(store, key -> out.register("stored", Value.of(-1))));
    List<Value> settings = layout.settings(control);
    loadSettings(settings);
    out.block(
        () -> {
          resumeAt(job.get(out, Job.SITE), control);
          job.set(out, Job.LEAVES, 1);
        });
    job.set(out, Job.TICKS, ticks.get().plus(-1));
    job.set(out, Job.SPACING, spacing.get());
    job.set(out, Job.ENTRIES, entries.get());
    return new Result(
        new Kernel(NAME, 0, out.effects()),
        buffers,
        words,
        facts.tickPoints.stream()
            .collect(
                Collectors.toMap(
                    point -> point, point -> Generated.concat(planned(point), settings))));
  }

  private List<Value> planned(int point) {
    return facts.points.live(point).stream().filter(layout.entry::has).toList();
  }

  @Override
  Optional<MemoryAccess.Place> saved(Value variable) {
    return stage.state.has(variable)
        ? Optional.of(stage.trueState().place(variable))
        : Optional.empty();
  }

  private void end(Value condition, Runnable note) {
    out.when(
        condition,
        () -> {
          note.run();
          out.exit();
        });
  }

  @Override
  void startIteration(Effect.Loop loop, int point) {
    if (!facts.tickPoints.contains(point)) {
      end(fuel.getAndAdd(-1).apply(Operator.LESS, 1), () -> {});
      return;
    }
    marks.values().forEach(mark -> mark.set(-1));
    Value tick = ticks.getAndAdd(1);
    out.when(
        tick.equalTo(due.get()),
        () -> {
          end(tick.apply(Operator.GREATER_EQUAL, job.get(out, Job.TICKS)), () -> {});
          out.when(entries.get().equalTo(job.get(out, Job.ENTRIES)), this::thin);
          Frame.At entry = entry(entries.getAndAdd(1));
          entry.set(out, Job.SITE, point);
          planned(point).forEach(variable -> entry.set(out, variable, value(variable)));
          moved.forEach((port, count) -> entry.set(out, stage.moved(port), count.get()));
          due.getAndAdd(spacing.get());
        });
  }

  private Frame.At entry(Value number) {
    return layout.entry.at(Role.PLAN.storage(), number.times(layout.entry.bytes()));
  }

  private void thin() {
    Value left = entries.get().apply(Operator.SHIFT_RIGHT, 1);
    entries.set(left);
    spacing.set(spacing.get().times(2));
    Function<Value, MemoryAccess.Place> word =
        offset -> MemoryAccess.Place.of(Role.PLAN.storage(), offset, UINT);
    out.count(
        Value.of(1),
        left,
        i ->
            out.count(
                Value.of(0),
                Value.of(layout.entry.bytes()),
                Value.of(Integer.BYTES),
                k ->
                    out.store(
                        word.apply(entry(i).start().plus(k)),
                        out.load(UINT, word.apply(entry(i.times(2)).start().plus(k))))));
  }

  @Override
  void transfer(Effect.Transfer transfer, int point) {
    Port port = transfer.port();
    end(
        requireNonNull(moved.get(port)).getAndAdd(1).equalTo(requireNonNull(limits.get(port))),
        () -> job.set(out, Job.SHORT, stage.ports.indexOf(port) + 1L));
  }

  @Override
  void perform(Effect effect) {
    if (effect instanceof MemoryAccess.Store store) {
      instead(store, () -> mark(store));
    } else {
      super.perform(effect);
    }
  }

  /**
   * A store marks its places. A place is as large as the buffer's stores and their alignments
   * allow.
   */
  private void mark(MemoryAccess.Store store) {
    int shift =
        facts.stores.planned.stream()
            .filter(other -> other.storage().equals(store.storage()))
            .mapToInt(
                other ->
                    Math.min(
                        Integer.numberOfTrailingZeros(other.extent()),
                        other.offset().trailingZeros))
            .min()
            .orElseThrow();
    Value offset = value(store.offset());
    Value places = Role.PLACES.value();
    Value isNew =
        Value.all(
            marks.entrySet().stream()
                .filter(
                    mark ->
                        mark.getKey().storage().equals(store.storage())
                            && mark.getKey().extent() == store.extent())
                .map(mark -> mark.getValue().get().equalTo(offset).not())
                .toList());
    out.when(
        isNew,
        () ->
            IntStream.range(0, store.extent() >> shift)
                .forEach(
                    part -> {
                      Value bit =
                          offset
                              .apply(Operator.SHIFT_RIGHT, shift)
                              .plus(part)
                              .and(places.plus(-1))
                              .plus(places.times(buffers.indexOf(store.storage())));
                      MemoryAccess.Place word =
                          MemoryAccess.Place.of(
                              Role.MARKS.storage(),
                              bit.apply(Operator.SHIFT_RIGHT, 5).times(Integer.BYTES),
                              UINT);
                      Value mask = Value.of(UINT, 1).apply(Operator.SHIFT_LEFT, bit.as(UINT));
                      Value held = out.load(UINT, word);
                      end(held.and(mask).as(BOOL), () -> job.set(out, Job.REPEATS, 1));
                      out.store(word, held.or(mask));
                    }));
    Optional.ofNullable(marks.get(store)).ifPresent(mark -> mark.set(offset));
  }
}
