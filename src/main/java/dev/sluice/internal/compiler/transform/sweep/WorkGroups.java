package dev.sluice.internal.compiler.transform.sweep;

import static dev.sluice.internal.compiler.ast.Type.Scalar.LONG;
import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Layout;
import dev.sluice.internal.compiler.facts.InductionVariable;
import dev.sluice.internal.compiler.facts.Inputs;
import dev.sluice.internal.compiler.facts.Interval;
import dev.sluice.internal.compiler.facts.Ranges;
import dev.sluice.internal.compiler.facts.Slice;
import dev.sluice.internal.compiler.ir.Builder;
import dev.sluice.internal.compiler.ir.Copier;
import dev.sluice.internal.compiler.ir.DeviceModel;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Effects;
import dev.sluice.internal.compiler.ir.Input;
import dev.sluice.internal.compiler.ir.Kernel;
import dev.sluice.internal.compiler.ir.MemoryAccess;
import dev.sluice.internal.compiler.ir.NormalForm;
import dev.sluice.internal.compiler.ir.Port;
import dev.sluice.internal.compiler.ir.Shape;
import dev.sluice.internal.compiler.ir.Storage;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.language.Space;
import dev.sluice.internal.compiler.rewrite.Generated;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.transform.Window;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * Makes the kernel that runs a stage's work-groups side by side. The serial form runs each
 * work-item in turn up to the group's next barrier. So between two barriers, a channel gets first
 * all elements of the first work-item, then those of the second. All groups must move equally many.
 * If a group is larger than the device allows, and its work-items share nothing, each real
 * work-item runs several.
 *
 * <pre>
 * write c = %a       =>   store @ring[$group * 512 + $member * 2] = %a
 * write c = %b            store @ring[$group * 512 + $member * 2 + 1] = %b
 * </pre>
 */
public final class WorkGroups {
  /** Some drivers keep a little local memory for themselves. */
  private static final long RESERVED_LOCAL = 128;

  private static final long MOST_PRIVATE_BYTES = 16 << 10;
  private static final long LOOP_COST = 64;
  private static final long ITEMS_OF_A_FOLDED_GROUP = 256;

  private final NormalForm form;
  private final Inputs inputs;
  private final long items;
  private final Map<Port, Position> ports = new LinkedHashMap<>();

  /** Effects with their transfers made accesses, and what all work-items together move in them. */
  private record Placed(List<Effect> effects, Map<Port, Long> moved) {}

  private WorkGroups(NormalForm form, Inputs inputs) {
    this.form = form;
    this.inputs = inputs;
    items = form.shape().groupItems();
  }

  /** Throws an {@link Obstacle} if the launch does not tell each element's place. */
  public static Sweep apply(int stage, NormalForm form, Inputs inputs, DeviceModel device) {
    return new WorkGroups(form, inputs).sweep(stage, device);
  }

  /**
   * Returns whether a group reads all that it needs before it writes, so that nobody can wait for a
   * part of one.
   */
  public static boolean readsFirst(NormalForm form) {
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

  private Function<Value, @Nullable Interval> allMembers() {
    return inputs.forMembers(form.shape(), new Interval(0, items - 1));
  }

  private Sweep sweep(int stage, DeviceModel device) {
    List<Effect> own = Copier.copy(form.effects(), new Ranges(allMembers())::decided);
    for (Effect.Transfer call : Effects.all(own, Effect.Transfer.class)) {
      if (call.moved() != null) {
        throw new Obstacle(call.at(), "it has a channel call that does not block");
      }
    }
    checkMemory(own);
    // An FPGA has more local memory than a GPU, whose groups then keep it in global memory.
    Map<Storage, Long> starts = new HashMap<>();
    long bytes = 0;
    for (Storage storage : Effects.storages(own)) {
      long size = localBytes(storage);
      if (size > 0) {
        starts.put(storage, bytes);
        bytes += Layout.roundUp(size, Layout.LARGEST_ALIGNMENT);
      }
    }
    long scratch = bytes <= device.localBytes() - RESERVED_LOCAL ? 0 : bytes;
    Value inLaunch = new Input.WorkItem(BuiltIn.GET_GROUP_ID, 0).value();
    List<Effect> moved =
        Effects.rewrite(
            own,
            effect ->
                List.of(
                    scratch > 0
                            && effect instanceof MemoryAccess access
                            && starts.containsKey(access.storage())
                        ? access.to(
                            new MemoryAccess.Place(
                                Sweep.Role.PARTIALS.storage(0),
                                inLaunch
                                    .times(scratch)
                                    .plus(starts.get(access.storage()))
                                    .plus(access.offset()),
                                access.place().alignment()))
                        : effect));
    Map<Port, Long> perGroup = place(moved, port -> Value.of(0)).moved;
    List<Effect> placed =
        place(
                moved,
                port ->
                    Shape.GROUP
                        .value()
                        .as(LONG)
                        .times(Sweep.known(LONG, perGroup.getOrDefault(port, 0L))))
            .effects;
    Value localId = new Input.WorkItem(BuiltIn.GET_LOCAL_ID, 0).value();
    long real =
        items <= device.groupItems()
            ? items
            : Math.min(ITEMS_OF_A_FOLDED_GROUP, device.groupItems());
    Builder out = new Builder();
    if (real == items) {
      out.addAll(forMember(placed, localId));
    } else {
      checkIndependent(own);
      out.count(
          localId.as(LONG),
          Value.of(items),
          Value.of(real),
          member -> out.addAll(forMember(placed, member)));
    }
    List<Effect> body = out.effects();
    List<Sweep.Ring> rings =
        ports.entrySet().stream()
            .map(
                port -> {
                  long each = perGroup.getOrDefault(port.getKey(), 0L);
                  return new Sweep.Ring(
                      stage, port.getKey(), port.getValue(), steps -> steps * each, each, 0, true);
                })
            .toList();
    return new Sweep(
        List.of(new Kernel(Sweep.KERNEL, real, body)),
        List.of(stage),
        rings,
        inputs.items() / items,
        inputs.items() / items,
        new Interval(0, -1),
        items
            * (Value.closure(Effects.uses(body)).size()
                + LOOP_COST * Effects.all(body, Effect.Loop.class).size()),
        scratch,
        Optional.empty());
  }

  /** Returns the local memory that a variable or an argument takes. */
  private long localBytes(Storage storage) {
    return storage.space() != Space.LOCAL
        ? 0
        : storage instanceof Storage.Argument argument
            ? inputs.arguments().getOrDefault(argument.index(), 0L)
            : storage.size();
  }

  private List<Effect> forMember(List<Effect> placed, Value member) {
    Value group = Sweep.Role.FROM.value().plus(new Input.WorkItem(BuiltIn.GET_GROUP_ID, 0).value());
    return Copier.copy(
        placed,
        value ->
            !(value.input() instanceof Input.OfLaunch given)
                ? null
                : given.equals(Shape.GROUP)
                    ? group.as(value.type)
                    : given.equals(Shape.MEMBER)
                        ? member.as(value.type)
                        : Sweep.known(value.type, inputs.of(given).orElseThrow()));
  }

  /** An array would have to be cleared for each of the work-items that one stands for. */
  private void checkIndependent(List<Effect> own) {
    if (Effects.all(own, Effect.Barrier.class).stream().anyMatch(Effect.Barrier::ordersMemory)
        || Effects.storages(own).stream()
            .anyMatch(storage -> storage.isOwn() || storage instanceof Storage.Local)) {
      throw new Obstacle(
          form.kernel().at(), "the device cannot run its work-groups of " + items + " work-items");
    }
  }

  private void checkMemory(List<Effect> own) {
    if (Window.allOf(own).values().stream().mapToLong(Window::bytes).sum() > MOST_PRIVATE_BYTES) {
      throw new Obstacle(
          form.kernel().at(), "its arrays are too large for a work-group of this device");
    }
    List<MemoryAccess.Load> loads = Effects.all(own, MemoryAccess.Load.class);
    for (MemoryAccess.Store store : Effects.all(own, MemoryAccess.Store.class)) {
      if (store.storage().space() == Space.GLOBAL) {
        boolean loaded =
            loads.stream()
                .anyMatch(
                    load ->
                        load.storage().equals(store.storage())
                            && !load.offset().equals(store.offset()));
        Set<Value> from =
            Value.leaves(
                Generated.concat(
                    Effects.uses(Slice.of(own, effect -> false, List.of(store.offset()))),
                    List.of(store.offset())));
        if (loaded || (inputs.items() > items && !from.contains(Shape.GROUP.value()))) {
          throw new Obstacle(
              store.at(),
              "its work-groups may use the same element of '" + store.storage().name() + "'");
        }
      }
    }
  }

  /** Places a body's transfers, given the position at which it starts on each port. */
  private Placed place(List<Effect> body, Function<Port, Value> start) {
    List<Effect> placed = new ArrayList<>();
    Map<Port, Long> moved = new LinkedHashMap<>();
    Function<Port, Value> next =
        port -> start.apply(port).plus(Sweep.known(LONG, moved.getOrDefault(port, 0L)));
    List<Effect> stretch = new ArrayList<>();
    for (Effect effect : body) {
      boolean moves =
          effect instanceof Effect.Loop loop && !loop.all(Effect.Transfer.class).isEmpty();
      if (!moves && Effects.all(List.of(effect), Effect.Barrier.class).isEmpty()) {
        stretch.add(effect);
        continue;
      }
      List<Port> used =
          Effects.all(body, Effect.Transfer.class).stream().map(Effect.Transfer::port).toList();
      // Whether a loop passes a barrier decides the order of two calls on one port.
      if ((!effect.guard().is(1) && !used.isEmpty())
          || (!alwaysMeets(effect) && Set.copyOf(used).size() < used.size())) {
        throw new Obstacle(
            form.kernel().at(),
            "the launch does not tell which of its barriers and loops a work-item reaches");
      }
      placeStretch(stretch, next, moved, placed);
      placed.addAll(
          moves
              ? List.of(placeLoop((Effect.Loop) effect, next, moved))
              : Effects.rewrite(
                  List.of(effect),
                  own ->
                      own instanceof Effect.Barrier barrier && !barrier.ordersMemory()
                          ? List.of()
                          : List.of(own)));
    }
    placeStretch(stretch, next, moved, placed);
    return new Placed(placed, moved);
  }

  private static boolean alwaysMeets(Effect effect) {
    return effect.guard().is(1)
        && (effect instanceof Effect.Barrier
            || effect.body().stream().anyMatch(WorkGroups::alwaysMeets));
  }

  private Effect placeLoop(Effect.Loop loop, Function<Port, Value> start, Map<Port, Long> moved) {
    long trips =
        InductionVariable.trips(loop, allMembers())
            .orElseThrow(
                () -> new Obstacle(loop.at(), "the launch does not tell how often this loop runs"));
    Map<Port, Long> each = place(loop.body(), port -> Value.of(0)).moved;
    Value round = Value.variable(LONG, "round");
    List<Effect> body =
        place(
                loop.body(),
                port ->
                    start
                        .apply(port)
                        .plus(round.times(Sweep.known(LONG, each.getOrDefault(port, 0L)))))
            .effects;
    each.forEach((port, count) -> moved.merge(port, count * trips, Long::sum));
    return new Effect.Loop(
        loop.guard(),
        Generated.concat(
            loop.carried(), List.of(new Effect.Carried(round, Value.of(0), round.plus(1)))),
        body,
        loop.again(),
        loop.results(),
        loop.at());
  }

  /** Places the effects between two barriers, and takes them from the list. */
  private void placeStretch(
      List<Effect> stretch,
      Function<Port, Value> start,
      Map<Port, Long> moved,
      List<Effect> placed) {
    Map<Port, List<Effect.Transfer>> transfers =
        Effects.all(stretch, Effect.Transfer.class).stream()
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
      Value rank = Shape.MEMBER.value().as(LONG).plus(-requireNonNull(members.get(port)).least());
      Value position =
          start
              .apply(port)
              .plus(rank.times(requireNonNull(transfers.get(port)).size()))
              .plus(done.merge(port, 1, Integer::sum) - 1);
      MemoryAccess.Place element =
          Sweep.element(List.copyOf(ports.keySet()).indexOf(port), port, position);
      for (Effect.Piece piece : transfer.pieces()) {
        MemoryAccess.Place place = element.plus(piece.offset());
        placed.add(
            port.writes()
                ? new MemoryAccess.Store(transfer.guard(), place, piece.value(), transfer.at())
                : new MemoryAccess.Load(transfer.guard(), place, piece.value(), transfer.at()));
      }
    }
    transfers.forEach(
        (port, own) ->
            moved.merge(port, own.size() * requireNonNull(members.get(port)).width(), Long::sum));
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
            .mapToObj(
                item ->
                    guard.is(1)
                        ? Interval.of(1)
                        : new Ranges(inputs.forMembers(form.shape(), Interval.of(item))).of(guard))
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
}
