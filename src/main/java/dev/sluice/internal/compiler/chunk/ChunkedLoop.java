package dev.sluice.internal.compiler.chunk;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.ast.Operator;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.emit.Arrangement;
import dev.sluice.internal.compiler.emit.Code;
import dev.sluice.internal.compiler.emit.Frame;
import dev.sluice.internal.compiler.emit.Scheduling;
import dev.sluice.internal.compiler.emit.Sites;
import dev.sluice.internal.compiler.ir.Bounds;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Fold;
import dev.sluice.internal.compiler.ir.Graph;
import dev.sluice.internal.compiler.ir.Interval;
import dev.sluice.internal.compiler.ir.Linear;
import dev.sluice.internal.compiler.ir.NormalForm;
import dev.sluice.internal.compiler.ir.Slice;
import dev.sluice.internal.compiler.ir.Storage;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.source.Position;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A loop, with the loops in it, that can be cut into chunks. Its iterations are counted in ticks:
 * one for each iteration of a loop that holds no other whose trips are planned, or one for each of
 * its own. Immutable.
 */
public final class ChunkedLoop {
  private static final int MOST = 16;

  public final StageLayout layout;
  public final Position at;

  /** The loop as the stepper has it. */
  public final Effect.Loop source;

  /** The state of one chunk, and one entry of the plan. */
  public final Frame chunk = new Frame();

  public final Frame entry = new Frame();

  /** Whether a quiet run must come before the one that stores and sends. */
  public final boolean runsTwice;

  /** The ports that it uses, and those of them whose counts depend on data. */
  public final List<Integer> ports;

  public final List<Integer> scannedPorts;

  /** Whether a tick is a whole iteration of the outer loop, with the loops in it. */
  public final boolean byRows;

  /** The values that a tick computes, roughly. */
  public final long cost;

  final Effect.Loop loop;
  final Control control;
  final Sites sites;
  final List<Integer> tickSites;
  final List<Accumulator> accumulators = new ArrayList<>();

  /** The arrays that it changes, and the stores whose places the planner checks. */
  final List<Arrangement> arrays;

  final List<Effect.Access> checkedStores = new ArrayList<>();

  private final boolean direct;
  private final List<Integer> stepperSites = new ArrayList<>();

  /**
   * Returns a stage's outermost loops that can be cut, each followed by those in it that change
   * fewer arrays, such as the loop that uses a tile once it is loaded. It adds to {@code obstacles}
   * why the others cannot.
   */
  public static List<ChunkedLoop> of(StageLayout layout, List<Obstacle> obstacles) {
    List<ChunkedLoop> regions = new ArrayList<>();
    find(layout, layout.effects, Integer.MAX_VALUE, regions, obstacles);
    return regions.subList(0, Math.min(MOST, regions.size()));
  }

  private static void find(
      StageLayout layout,
      List<Effect> effects,
      int arraysAround,
      List<ChunkedLoop> regions,
      List<Obstacle> obstacles) {
    for (Effect effect : arraysAround == 0 ? List.<Effect>of() : effects) {
      if (effect instanceof Effect.Loop loop
          && loop.all(Effect.class).stream()
              .anyMatch(inner -> inner instanceof Effect.Transfer || isOutsideStore(inner))) {
        try {
          ChunkedLoop fine = new ChunkedLoop(layout, loop, false);
          ChunkedLoop rows =
              fine.ownSite(layout.sites.number(loop)) > 0 || fine.steersByUpdates()
                  ? null
                  : new ChunkedLoop(layout, loop, true);
          if (fine.arrays.size() < arraysAround) {
            regions.addAll(
                rows != null && rows.guessedVariables().isEmpty()
                    ? List.of(rows, fine)
                    : List.of(fine));
          }
          find(layout, loop.body(), Math.min(arraysAround, fine.arrays.size()), regions, obstacles);
        } catch (Obstacle e) {
          obstacles.add(e);
          find(layout, loop.body(), arraysAround, regions, obstacles);
        }
      }
    }
  }

  static boolean isOutsideStore(Effect effect) {
    return effect instanceof Effect.Access access && access.stores() && !access.storage().isOwn();
  }

  private ChunkedLoop(StageLayout layout, Effect.Loop source, boolean byRows) {
    this.byRows = byRows;
    this.layout = layout;
    this.source = source;
    at = source.at();
    Graph graph = layout.form.graph();
    loop =
        new Effect.Loop(
            graph.truth(true),
            source.carried(),
            Scheduling.storesLast(bounded(graph, source), true),
            source.again(),
            source.results(),
            at);
    control = new Control(loop);
    sites =
        new Sites(
            List.of(loop),
            effect -> effect instanceof Effect.Loop && !control.isInUnplannedLoop(effect));
    List<Effect.Loop> loops = Effect.all(List.of(loop), Effect.Loop.class);
    List<Effect.Loop> originals = Effect.all(List.of(source), Effect.Loop.class);
    IntStream.range(0, loops.size())
        .filter(i -> !control.isInUnplannedLoop(loops.get(i)))
        .forEach(i -> stepperSites.add(layout.sites.number(originals.get(i))));
    tickSites =
        byRows
            ? List.of(1)
            : sites.all().stream()
                .filter(
                    site ->
                        ((Effect.Loop) site.effect())
                            .all(Effect.Loop.class).stream().allMatch(control::isInUnplannedLoop))
                .map(Sites.Site::number)
                .toList();
    ports = layout.portsOf(loop.body());
    List<Effect> unplanned =
        loop.all(Effect.Transfer.class).stream()
            .filter(transfer -> !control.isPlanned(transfer))
            .<Effect>map(transfer -> transfer)
            .toList();
    for (Effect.Transfer transfer : Effect.all(unplanned, Effect.Transfer.class)) {
      if (!transfer.port().writes()) {
        throw new Obstacle(
            transfer.at(),
            "the data decides when it reads '" + transfer.port().channel().name() + "'");
      }
    }
    scannedPorts = layout.portsOf(unplanned);
    loop.carried().stream()
        .filter(state -> control.isData(state.variable()))
        .flatMap(state -> Accumulator.of(graph, loop, state).stream())
        .filter(
            found ->
                tickSites.stream()
                    .allMatch(
                        site ->
                            sites.live(site).stream().filter(found.variables()::contains).count()
                                == 1))
        .forEach(accumulators::add);
    arrays =
        layout.arrays.values().stream()
            .filter(
                array ->
                    loop.all(Effect.class).stream()
                        .anyMatch(effect -> array.storage().equals(effect.changed())))
            .toList();
    boolean unsafeStores = false;
    for (Storage buffer :
        NormalForm.storages(
            loop.all(Effect.class).stream().filter(ChunkedLoop::isOutsideStore).toList())) {
      unsafeStores |= examineStores(graph, buffer);
    }
    runsTwice =
        unsafeStores
            || !scannedPorts.isEmpty()
            || !accumulators.isEmpty()
            || control.isData(loop.again());
    cost = (long) Value.closure(Effect.uses(List.of(loop))).size() + loop.all(Effect.class).size();
    layOut();
    direct =
        !runsTwice && guessed().isEmpty() && loops.stream().noneMatch(control::isInUnplannedLoop);
  }

  /**
   * A warm-up computes with values that the program never has, so an index that depends on data is
   * checked.
   */
  private static List<Effect> bounded(Graph graph, Effect.Loop source) {
    Control control = new Control(source);
    Set<Effect> risky = Collections.newSetFromMap(new IdentityHashMap<>());
    source.all(Effect.Access.class).stream()
        .filter(
            access ->
                !isOutsideStore(access)
                    && (control.isData(access.offset())
                        || !control.isPlanned(access)
                        || control.isData(source.again())))
        .forEach(risky::add);
    return Effect.rewrite(
        source.body(),
        effect -> {
          if (!(effect instanceof Effect.Access access)
              || !risky.contains(access)
              || (access.storage().isOwn() && access.offset().isConstant())) {
            return List.of(effect);
          }
          Storage storage = access.storage();
          Value size =
              storage.size() > 0
                  ? graph.wide(storage.size())
                  : graph.input(Type.Scalar.LONG, StageLayout.bytesOf(storage.name()));
          Value inside =
              graph.and(
                  graph.with(Operator.GREATER_EQUAL, access.offset(), 0),
                  graph.binary(
                      Operator.LESS_EQUAL,
                      access.offset(),
                      graph.with(Operator.SUBTRACT, size, access.extent())));
          return List.of(
              new Effect.Access(
                  access.stores(),
                  graph.and(access.guard(), inside),
                  storage,
                  access.offset(),
                  access.value(),
                  access.at()));
        });
  }

  /**
   * Makes sure that chunks cannot meet in a buffer. Returns whether its stores may be made only
   * once, and from the true state.
   */
  private boolean examineStores(Graph graph, Storage buffer) {
    List<Effect.Access> accesses =
        loop.all(Effect.Access.class).stream()
            .filter(access -> access.storage().equals(buffer))
            .toList();
    List<Effect.Access> stores = accesses.stream().filter(Effect.Access::stores).toList();
    if (buffer.isRecord()) {
      return !stores.stream().allMatch(control::isPlanned);
    }
    String name = "'" + buffer.source().name() + "'";
    for (Effect.Access load : accesses) {
      if (!load.stores() && !isUpdate(load)) {
        throw new Obstacle(load.at(), "it reads " + name + " where another iteration may write");
      }
    }
    if (stores.stream()
        .anyMatch(store -> control.isData(store.offset()) || control.isInUnplannedLoop(store))) {
      if (stores.size() < accesses.size() || !appends(graph, stores)) {
        throw new Obstacle(stores.get(0).at(), "the data decides where it writes " + name);
      }
      return true;
    }
    checkedStores.addAll(stores);
    return stores.size() < accesses.size() || !stores.stream().allMatch(control::isPlanned);
  }

  /**
   * Returns whether a load comes before a store to the same place in one iteration, and after none.
   */
  private boolean isUpdate(Effect.Access load) {
    List<Effect> body =
        Effect.all(List.of(loop), Effect.Loop.class).stream()
            .map(Effect.Loop::body)
            .filter(own -> own.contains(load))
            .findFirst()
            .orElseThrow();
    List<Effect.Access> stores =
        body.stream()
            .filter(ChunkedLoop::isOutsideStore)
            .map(Effect.Access.class::cast)
            .filter(store -> store.storage().equals(load.storage()))
            .toList();
    return stores.stream()
            .allMatch(store -> body.indexOf(store) > body.indexOf(load) || store.isApartFrom(load))
        && stores.stream()
            .anyMatch(
                store ->
                    store.offset().equals(load.offset())
                        && store.extent() >= load.extent()
                        && load.guard()
                            .conjuncts()
                            .containsAll(
                                control.part(layout.form.graph(), store.guard()).conjuncts()));
  }

  /**
   * Returns whether stores fill a buffer at a counter that moves on whenever they happen, as in
   * {@code y[count++] = x}.
   */
  private boolean appends(Graph graph, List<Effect.Access> stores) {
    Effect.Access first = stores.get(0);
    Map<Value, Long> factors = Linear.ofIndex(first.offset()).factors();
    Set<Value> inside = Sites.definedIn(loop);
    List<Value> varying =
        factors.keySet().stream()
            .filter(term -> !Collections.disjoint(term.leaves(), inside))
            .toList();
    Accumulator counter =
        accumulators.stream()
            .filter(
                found ->
                    found.fold() == Fold.ADD
                        && varying.equals(List.of(found.first()))
                        && found.variables().size() == 1)
            .findFirst()
            .orElse(null);
    if (counter == null
        || counter.first().type.scalar().bytes() < 4
        || !stores.stream()
            .allMatch(
                store ->
                    loop.body().contains(store)
                        && store.guard().equals(first.guard())
                        && Linear.ofIndex(store.offset()).factors().equals(factors))) {
      return false;
    }
    List<Value> conditions = first.guard().conjuncts();
    Value added =
        graph
            .substitution(
                value ->
                    conditions.contains(value)
                        ? graph.truth(true)
                        : value.type == Type.Scalar.BOOL && conditions.contains(graph.not(value))
                            ? graph.truth(false)
                            : null)
            .apply(counter.gathered());
    long from =
        stores.stream()
            .mapToLong(store -> Linear.ofIndex(store.offset()).constant())
            .min()
            .orElseThrow();
    long to =
        stores.stream()
            .mapToLong(store -> Linear.ofIndex(store.offset()).constant() + store.extent())
            .max()
            .orElseThrow();
    Interval ever = new Bounds(value -> null).of(counter.gathered());
    return added.isConstant()
        && ever.least() >= 0
        && ever.most() <= 1 << 20
        && to - from <= added.bits * Math.abs(requireNonNull(factors.get(counter.first())));
  }

  private void layOut() {
    Stream.of(chunk, entry).forEach(frame -> frame.add(Job.SITE, Type.Scalar.UINT));
    chunk.add(Job.FAILED, Type.Scalar.UINT);
    for (int port : ports) {
      chunk.add(Job.End.MOVED.of(port), Type.Scalar.UINT);
      if (!scannedPorts.contains(port)) {
        entry.add(Job.End.MOVED.of(port), Type.Scalar.UINT);
      }
    }
    for (Accumulator accumulator : accumulators) {
      chunk.add(accumulator.first(), accumulator.first().type);
      accumulator.variables().forEach(member -> chunk.alias(member, accumulator.first()));
    }
    for (Value variable : variables()) {
      chunk.add(variable, variable.type);
      if (!control.isData(variable)) {
        entry.add(variable, variable.type);
      }
    }
    arrays.forEach(chunk::add);
  }

  /**
   * Returns whether its state or its guards depend on a buffer that it updates. A run without
   * stores then sees stale values, unless each tick has its places to itself.
   */
  private boolean steersByUpdates() {
    List<Effect> stores =
        loop.all(Effect.class).stream().filter(ChunkedLoop::isOutsideStore).toList();
    List<Value> steering = new ArrayList<>(loop.usesAtEnd());
    loop.all(Effect.class).forEach(effect -> steering.add(effect.guard()));
    return !Collections.disjoint(
        NormalForm.storages(stores),
        NormalForm.storages(
            Slice.of(List.of(loop), effect -> effect instanceof Effect.Loop, steering)));
  }

  /** Returns the variables that are live at the start of some tick. */
  List<Value> variables() {
    return tickSites.stream().flatMap(site -> sites.live(site).stream()).distinct().toList();
  }

  boolean accumulates(Value variable) {
    return accumulators.stream().anyMatch(found -> found.variables().contains(variable));
  }

  /** Returns the variables that a warm-up must get right at a site. */
  List<Value> guessed(int site) {
    return sites.live(site).stream()
        .filter(variable -> control.isData(variable) && !accumulates(variable))
        .toList();
  }

  /**
   * Returns the state that a warm-up must get right, each part with its place in the source. A seam
   * reports the first part that differs.
   */
  public List<Obstacle> guessed() {
    return Stream.concat(
            guessedVariables().stream().map(variable -> kept(variable.text, variable.at)),
            arrays.stream()
                .map(array -> kept(array.storage().source().name(), array.storage().source().at())))
        .toList();
  }

  List<Value> guessedVariables() {
    return tickSites.stream().flatMap(site -> guessed(site).stream()).distinct().toList();
  }

  private static Obstacle kept(String name, Position at) {
    return new Obstacle(
        at,
        "'" + name + "' carries a value from one iteration to the next, and does not forget it");
  }

  /** Returns the ticks that its longest shift register takes to empty. */
  public long depth() {
    return loop.all(Effect.Move.class).stream()
        .mapToLong(move -> (move.to() - move.from()) / Math.abs(move.distance()))
        .max()
        .orElse(0);
  }

  /** Returns its own number for one of the stepper's sites, or 0 if no tick starts there. */
  public int ownSite(int stepperSite) {
    int own = stepperSites.indexOf(stepperSite) + 1;
    return tickSites.contains(own) ? own : 0;
  }

  public int stepperSite(int ownSite) {
    return stepperSites.get(ownSite - 1);
  }

  /** Takes from the stage's frame the variables that were set before the loop. */
  void loadSettings(Code code, List<Effect> using) {
    Set<Value> inside = Sites.definedIn(loop);
    Value.leaves(Effect.uses(using)).stream()
        .filter(leaf -> !inside.contains(leaf) && layout.state.has(leaf))
        .forEach(setting -> code.line("%s = %s;", setting, layout.trueState().slot(setting)));
  }

  /**
   * Returns whether each chunk is sure to be right at once, as there is nothing to guess and no
   * loop that may run away.
   */
  public boolean isDirect() {
    return direct;
  }

  /** Returns whether a scan must come between its two runs. */
  public boolean scans() {
    return !accumulators.isEmpty() || !scannedPorts.isEmpty();
  }

  /**
   * Returns whether an inner loop stores to a place that does not move with it, as in {@code y[row]
   * += x}.
   */
  public boolean updates() {
    return loop.all(Effect.Loop.class).stream()
        .anyMatch(
            inner ->
                inner.all(Effect.Access.class).stream()
                    .anyMatch(
                        store ->
                            isOutsideStore(store)
                                && !store.storage().isRecord()
                                && Collections.disjoint(
                                    store.offset().leaves(), Sites.definedIn(inner))));
  }

  public boolean hasArrays() {
    return !arrays.isEmpty();
  }

  /**
   * Returns whether it sends for ever without reading, so that it would fill a ring of any size.
   */
  public boolean isEndlessSource() {
    return source.again().is(1) && ports.stream().allMatch(port -> layout.ports.get(port).writes());
  }

  /** Returns whether another loop lies within this one. */
  public boolean holds(ChunkedLoop other) {
    return source.all(Effect.Loop.class).contains(other.source);
  }
}
