package dev.sluice.internal.compiler.group;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.ast.Layout;
import dev.sluice.internal.compiler.ast.Operator;
import dev.sluice.internal.compiler.ast.Space;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.emit.Arrangement;
import dev.sluice.internal.compiler.emit.Code;
import dev.sluice.internal.compiler.emit.EffectWriter;
import dev.sluice.internal.compiler.emit.Headers;
import dev.sluice.internal.compiler.emit.Parameters;
import dev.sluice.internal.compiler.emit.Scheduling;
import dev.sluice.internal.compiler.emit.Sweep;
import dev.sluice.internal.compiler.ir.Bounds;
import dev.sluice.internal.compiler.ir.Counter;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Graph;
import dev.sluice.internal.compiler.ir.Inputs;
import dev.sluice.internal.compiler.ir.Interval;
import dev.sluice.internal.compiler.ir.NormalForm;
import dev.sluice.internal.compiler.ir.Port;
import dev.sluice.internal.compiler.ir.Shape;
import dev.sluice.internal.compiler.ir.Slice;
import dev.sluice.internal.compiler.ir.Storage;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.rewrite.Generated;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.runtime.launch.Argument;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * The kernel that runs a stage's work-groups side by side. The serial form runs each work-item in
 * turn up to the group's next meeting. So between two meetings, a channel gets first all elements
 * of the first work-item, then those of the second. All groups must move equally many.
 */
public final class WorkGroups implements Sweep {
  /** Some drivers keep a little local memory for themselves. */
  private static final long RESERVED_LOCAL = 128;

  private final Graph graph = new Graph();
  private final Set<Storage> scratch = new LinkedHashSet<>();
  private final Parameters parameters = new Parameters(graph);
  private final NormalForm form;
  private final Inputs inputs;
  private final long items;
  private final long groups;
  private final Map<Port, Position> ports = new LinkedHashMap<>();
  private final Map<Port, Long> perGroup;
  private final Value member = graph.input(Type.Scalar.UINT, Shape.ITEM);
  private final List<Effect> effects;
  private final String text;

  /** Effects with their transfers made accesses, and what all work-items together move in them. */
  private record Placed(List<Effect> effects, Map<Port, Long> moved) {}

  /**
   * Throws an {@link Obstacle} if the launch does not tell each element's place. The caller holds
   * the lock of the form's graph.
   */
  public WorkGroups(
      int stage, NormalForm form, Inputs inputs, long groups, boolean onCpu, long localBytes) {
    this.form = form;
    this.inputs = inputs;
    this.groups = groups;
    items = form.shape().groupItems();
    parameters.number(OfLaunch.FROM, Type.Scalar.LONG, "sluice_from");
    Map<Value, Value> variables = new HashMap<>();
    List<Effect> own =
        Effect.map(
            Effect.map(
                form.effects(),
                graph.substitution(
                    value ->
                        value.kind == Value.Kind.VARIABLE
                            ? variables.computeIfAbsent(
                                value, key -> graph.variable(key.type, key.text, key.at))
                            : null)),
            bounds(new Interval(0, items - 1)).folding(graph));
    checkMemory(own);
    boolean fits =
        NormalForm.storages(own).stream()
                .filter(WorkGroups::isDeclaredLocal)
                .mapToLong(WorkGroups::bytes)
                .sum()
            <= localBytes - RESERVED_LOCAL;
    own =
        fits
            ? own
            : Effect.rewrite(
                own,
                effect ->
                    List.of(
                        effect instanceof Effect.Access access && isDeclaredLocal(access.storage())
                            ? inScratch(access)
                            : effect));
    perGroup = place(own, port -> graph.wide(0)).moved;
    Value group = graph.convert(Type.Scalar.LONG, graph.input(Type.Scalar.ULONG, Shape.GROUP));
    effects =
        Scheduling.storesLast(
            place(
                    own,
                    port ->
                        graph.binary(
                            Operator.MULTIPLY,
                            group,
                            parameters.known(Type.Scalar.LONG, perGroup.getOrDefault(port, 0L))))
                .effects,
            false);
    text = kernel(stage, onCpu);
  }

  private Function<Value, @Nullable Interval> known(Interval members) {
    return value ->
        value.kind != Value.Kind.INPUT
            ? null
            : value.text.equals(Shape.ITEM)
                ? members
                : value.text.equals(Shape.GROUP)
                    ? new Interval(0, groups - 1)
                    : inputs.apply(value);
  }

  private Bounds bounds(Interval members) {
    return new Bounds(known(members));
  }

  private static boolean isDeclaredLocal(Storage storage) {
    return storage.space() == Space.LOCAL && storage.size() > 0;
  }

  private static long bytes(Storage storage) {
    return Layout.roundUp(storage.size(), Layout.LARGEST_ALIGNMENT);
  }

  /** An FPGA has more local memory than a GPU, whose groups then keep it in global memory. */
  private Effect inScratch(Effect.Access access) {
    Storage local = access.storage();
    Storage moved =
        new Storage(local.name(), Space.GLOBAL, local.cell(), local.size(), local.source());
    scratch.add(moved);
    return new Effect.Access(
        access.stores(), access.guard(), moved, access.offset(), access.value(), access.at());
  }

  private void checkMemory(List<Effect> own) {
    List<Storage> storages = NormalForm.storages(own);
    if (storages.stream()
            .filter(Storage::isOwn)
            .mapToLong(storage -> Arrangement.of(storage, own).bytes())
            .sum()
        > 16 << 10) {
      throw new Obstacle(
          form.kernel().at(), "its arrays are too large for a work-group of this device");
    }
    for (Effect.Access store : Effect.all(own, Effect.Access.class)) {
      if (store.stores()
          && store.storage().space() == Space.GLOBAL
          && !store.storage().isRecord()) {
        boolean loaded =
            Effect.all(own, Effect.Access.class).stream()
                .anyMatch(
                    load ->
                        !load.stores()
                            && load.storage().equals(store.storage())
                            && !load.offset().equals(store.offset()));
        Set<String> from =
            Value.leaves(Effect.uses(Slice.of(own, effect -> false, List.of(store.offset()))))
                .stream()
                .map(leaf -> leaf.text)
                .collect(Collectors.toCollection(HashSet::new));
        store.offset().leaves().forEach(leaf -> from.add(leaf.text));
        if (loaded || (groups > 1 && !from.contains(Shape.GROUP))) {
          throw new Obstacle(
              store.at(),
              "its work-groups may use the same element of '"
                  + store.storage().source().name()
                  + "'");
        }
      }
    }
  }

  /** Places a body's transfers, given the position at which it starts on each port. */
  private Placed place(List<Effect> body, Function<Port, Value> start) {
    List<Effect> placed = new ArrayList<>();
    Map<Port, Long> moved = new LinkedHashMap<>();
    Function<Port, Value> next =
        port ->
            graph.add(
                start.apply(port),
                parameters.known(Type.Scalar.LONG, moved.getOrDefault(port, 0L)));
    List<Effect> stretch = new ArrayList<>();
    for (Effect effect : body) {
      boolean moves =
          effect instanceof Effect.Loop loop && !loop.all(Effect.Transfer.class).isEmpty();
      boolean meets =
          effect instanceof Effect.Meeting
              || (effect instanceof Effect.Loop loop && !loop.all(Effect.Meeting.class).isEmpty());
      if (!meets) {
        stretch.add(effect);
        continue;
      }
      if (!effect.guard().is(1) && !Effect.all(body, Effect.Transfer.class).isEmpty()) {
        throw new Obstacle(
            form.kernel().at(),
            "the launch does not tell which of its barriers and loops a work-item reaches");
      }
      placeStretch(stretch, next, moved, placed);
      if (!(effect instanceof Effect.Meeting meeting) || meeting.barrier()) {
        placed.add(moves ? placeLoop((Effect.Loop) effect, next, moved) : effect);
      }
    }
    placeStretch(stretch, next, moved, placed);
    return new Placed(placed, moved);
  }

  private Effect placeLoop(Effect.Loop loop, Function<Port, Value> start, Map<Port, Long> moved) {
    long trips =
        Counter.trips(graph, loop, known(new Interval(0, items - 1)))
            .orElseThrow(
                () -> new Obstacle(loop.at(), "the launch does not tell how often this loop runs"));
    Map<Port, Long> each = place(loop.body(), port -> graph.wide(0)).moved;
    Value round = graph.variable(Type.Scalar.LONG, "round", Position.GENERATED);
    List<Effect> body =
        place(
                loop.body(),
                port ->
                    graph.add(
                        start.apply(port),
                        graph.binary(
                            Operator.MULTIPLY,
                            round,
                            parameters.known(Type.Scalar.LONG, each.getOrDefault(port, 0L)))))
            .effects;
    each.forEach((port, count) -> moved.merge(port, count * trips, Long::sum));
    return new Effect.Loop(
        loop.guard(),
        Generated.concat(
            loop.carried(),
            List.of(new Effect.Carried(round, graph.wide(0), graph.with(Operator.ADD, round, 1)))),
        body,
        loop.again(),
        loop.results(),
        loop.at());
  }

  /** Places the effects between two meetings, and takes them from the list. */
  private void placeStretch(
      List<Effect> stretch,
      Function<Port, Value> start,
      Map<Port, Long> moved,
      List<Effect> placed) {
    Map<Port, List<Effect.Transfer>> transfers =
        Effect.all(stretch, Effect.Transfer.class).stream()
            .collect(
                Collectors.groupingBy(
                    Effect.Transfer::port, LinkedHashMap::new, Collectors.toList()));
    Map<Port, Interval> members = new HashMap<>();
    transfers.forEach((port, own) -> members.put(port, members(own)));
    Map<Port, Integer> done = new HashMap<>();
    for (Effect effect : stretch) {
      if (!(effect instanceof Effect.Transfer transfer)) {
        placed.add(effect);
        continue;
      }
      Port port = transfer.port();
      ports.putIfAbsent(port, transfer.at());
      Value rank =
          graph.with(
              Operator.SUBTRACT,
              graph.convert(Type.Scalar.LONG, member),
              requireNonNull(members.get(port)).least());
      Value position =
          graph.with(
              Operator.ADD,
              graph.add(
                  start.apply(port),
                  graph.with(Operator.MULTIPLY, rank, requireNonNull(transfers.get(port)).size())),
              done.merge(port, 1, Integer::sum) - 1);
      transfer
          .pieces()
          .forEach(
              piece ->
                  placed.add(
                      parameters.element(port, transfer.guard(), position, piece, transfer.at())));
    }
    transfers.forEach(
        (port, own) ->
            moved.merge(
                port,
                own.size()
                    * (requireNonNull(members.get(port)).most() - members.get(port).least() + 1),
                Long::sum));
    stretch.clear();
  }

  /**
   * Returns the work-items that make some transfers. They must be neighbours, and the same for all
   * transfers.
   */
  private Interval members(List<Effect.Transfer> transfers) {
    Value guard = transfers.get(0).guard();
    List<Interval> results =
        LongStream.range(0, items)
            .mapToObj(item -> guard.is(1) ? Interval.of(1) : bounds(Interval.of(item)).of(guard))
            .toList();
    int first = Math.max(0, results.indexOf(Interval.of(1)));
    int last = results.lastIndexOf(Interval.of(1));
    if (transfers.stream().anyMatch(transfer -> !transfer.guard().equals(guard))
        || !results.stream().allMatch(Interval::isPoint)
        || results.subList(first, last + 1).contains(Interval.of(0))) {
      throw new Obstacle(
          transfers.get(0).at(), "the launch does not tell which work-items make this call");
    }
    return new Interval(first, last);
  }

  private String kernel(int stage, boolean onCpu) {
    EffectWriter writer = new EffectWriter(onCpu);
    Code code = writer.code;
    Headers.usedParameters(form.kernel(), effects)
        .forEach(index -> parameters.given(stage, form.kernel(), index, ""));
    parameters.start(code);
    code.line(
        "ulong %s = sluice_from + get_group_id(0);\nuint %s = get_local_id(0);",
        Shape.GROUP, Shape.ITEM);
    for (Value input : Value.leaves(Effect.uses(effects))) {
      if (inputs.apply(input) != null && parameters.argument(input) == null) {
        code.line(
            "%s %s = %s;",
            Code.type(input.type),
            input.text,
            parameters.known(input.type, requireNonNull(inputs.apply(input)).least()));
      }
    }
    for (Storage storage : NormalForm.storages(effects)) {
      if (storage.isOwn()) {
        Arrangement array = Arrangement.of(storage, effects);
        code.line(
            "%s %s_cells[%s] __attribute__((aligned(16))) = {0};",
            Code.stored(storage.cell()), storage.name(), array.window() + array.slack());
        writer.declare(array, "private", storage.name() + "_cells", "0", 1);
      } else if (scratch.contains(storage)) {
        parameters.pointer(OfLaunch.PARTIALS, "sluice_scratch");
        code.line(
            "global char *%s = sluice_scratch + get_group_id(0) * %sL + %s;",
            storage.name(),
            partialBytes(),
            scratch.stream()
                .takeWhile(other -> !other.equals(storage))
                .mapToLong(WorkGroups::bytes)
                .sum());
      } else if (isDeclaredLocal(storage)) {
        code.line(
            "local char %s[%s] __attribute__((aligned(%s)));",
            storage.name(),
            storage.size(),
            Math.max(
                16, Layout.required(storage.source().type(), storage.source().at()).alignment()));
      }
    }
    writer.write(effects, List.of());
    // PoCL miscompiles some loops that follow the last barrier.
    code.line(onCpu ? "barrier(CLK_LOCAL_MEM_FENCE);" : "");
    return code.function(
        "__attribute__((reqd_work_group_size(" + items + ", 1, 1)))\n" + parameters.head(KERNEL));
  }

  /**
   * Returns whether a group reads all that it needs before it writes, so that nobody can wait for a
   * part of one.
   */
  public boolean readsFirst() {
    List<Boolean> writes =
        form.all(Effect.Transfer.class).stream().map(transfer -> transfer.port().writes()).toList();
    return !writes.contains(true)
        || (writes.lastIndexOf(false) < writes.indexOf(true)
            && form.all(Effect.Loop.class).stream()
                .allMatch(
                    loop ->
                        loop.all(Effect.Transfer.class).stream()
                                .map(transfer -> transfer.port().writes())
                                .distinct()
                                .count()
                            < 2));
  }

  @Override
  public String text() {
    return text;
  }

  @Override
  public List<Effect> effects() {
    return effects;
  }

  @Override
  public List<Argument> arguments() {
    return parameters.arguments();
  }

  @Override
  public long steps() {
    return groups;
  }

  @Override
  public boolean finishes() {
    return false;
  }

  @Override
  public long groupItems() {
    return items;
  }

  @Override
  public long cost() {
    return items
        * (Value.closure(Effect.uses(effects)).size()
            + 64L * Effect.all(effects, Effect.Loop.class).size());
  }

  @Override
  public long partialBytes() {
    return scratch.stream().mapToLong(WorkGroups::bytes).sum();
  }

  @Override
  public Interval steady() {
    return new Interval(0, -1);
  }

  @Override
  public Map<Port, Position> ports() {
    return ports;
  }

  @Override
  public long moved(Port port, long steps) {
    return steps * perGroup.getOrDefault(port, 0L);
  }

  @Override
  public long history(Port port) {
    return 0;
  }

  @Override
  public long mostMoved(Port port) {
    return moved(port, 1);
  }
}
