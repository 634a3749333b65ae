package dev.sluice.internal.compiler.transform.fusion;

import static dev.sluice.internal.compiler.ast.Type.Scalar.BOOL;
import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.facts.index.Index;
import dev.sluice.internal.compiler.facts.index.Series;
import dev.sluice.internal.compiler.facts.nest.CarriedStates;
import dev.sluice.internal.compiler.facts.nest.FlatLoop;
import dev.sluice.internal.compiler.facts.nest.Recurrence;
import dev.sluice.internal.compiler.facts.nest.Scope;
import dev.sluice.internal.compiler.facts.nest.Site;
import dev.sluice.internal.compiler.facts.step.Steps;
import dev.sluice.internal.compiler.ir.DeviceModel;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Effects;
import dev.sluice.internal.compiler.ir.MemoryAccess;
import dev.sluice.internal.compiler.ir.Storage;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.rewrite.Generated;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.transform.sweep.StepLoop;
import dev.sluice.internal.compiler.transform.sweep.Sweep;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Makes one loop of a stage, the <em>driver</em>, and of the stages that feed it. Its {@link Steps}
 * depend on nothing but their numbers, apart from what reductions gather. Channels become rings, or
 * vanish. No two arguments of a stage may overlap.
 *
 * <pre>
 * feed:  loop (%i = 0) { write c = load @x[%i] }              loop (%n = 0) {
 * slope: loop (%i = 0, %last = 0) {                             %now = load @x[%n]
 *          %now = read c                                 =>     if %n > 0: %last = load @x[%n - 1]
 *          store @y[%i] = %now - %last }                        store @y[%n] = %now - %last }
 * </pre>
 */
public final class Fusion {

  private static final long LONG_RUN = 16;

  /** A buffer of a feeder that is also one of the driver. */
  public record Alias(int stage, int parameter, int driverParameter) {}

  /**
   * What to make a loop of.
   *
   * @param kept the layers that earlier kernels compute
   * @param layer the one that this computes, in the place of the driver's effects
   */
  public record Plan(
      Member driver, Steps steps, List<Alias> aliases, List<Layer> kept, @Nullable Layer layer) {
    public Plan(Member driver, Steps steps, List<Alias> aliases) {
      this(driver, steps, aliases, List.of(), null);
    }

    public Plan with(Steps others) {
      return new Plan(driver, others, aliases, kept, layer);
    }

    /** Returns the plans of some layers, and then its own with them. */
    public List<Plan> after(List<Layer> layers) {
      List<Effect> effects = driver.loop().form.effects();
      for (Storage loaded : Effects.storages(Effects.all(effects, MemoryAccess.Load.class))) {
        if (!loaded.isOwn()
            && Effects.storages(Effects.all(effects, MemoryAccess.Store.class)).contains(loaded)) {
          throw new Obstacle(
              loaded.at(), "it both loads from and stores to '" + loaded.name() + "'");
        }
      }
      List<Plan> plans = new ArrayList<>();
      for (Layer own : layers) {
        plans.add(
            new Plan(
                own.member(),
                new Steps(own.member().loop(), own.scope()),
                List.of(),
                layers.subList(0, plans.size()),
                own));
      }
      plans.add(new Plan(driver, steps, aliases, layers, null));
      return plans;
    }
  }

  public final Plan plan;
  public final StepLoop loop;

  /** A condition by which a step takes one of several runs that it computes. */
  public final Optional<Index> choiceOfRuns;

  private final List<Member> members;
  private final FlatLoop flat;
  private final Steps steps;
  private final List<StepLoop.Sum> sums = new ArrayList<>();

  private final DeviceModel device;
  private final Member driver;
  private final List<Member.End> ends = new ArrayList<>();
  private final double work;
  private final double cost;
  private final double finishCost;
  private final boolean keepsPace;
  private final List<Index> conditions;
  private final Map<Recurrence, Member> recurrences = new LinkedHashMap<>();

  /** The effects of a step or of the finish, and the loads among them. */
  private record Code(
      List<Effect> effects, List<Value> results, List<Origins.Origin> origins, double cost) {
    <T> List<T> all(Class<T> kind) {
      return origins.stream().filter(kind::isInstance).map(kind::cast).toList();
    }
  }

  /**
   * Throws an {@link Obstacle} if some state cannot be computed again, or if two steps may touch
   * the same bytes.
   */
  public Fusion(Plan plan, DeviceModel device) {
    this.plan = plan;
    this.device = device;
    driver = plan.driver;
    steps = plan.steps;
    members = driver.withFeeders();
    flat = driver.loop();
    work = members.stream().mapToDouble(member -> member.loop().work()).sum();
    for (Member member : members) {
      member.loop().traffic.keySet().stream()
          .filter(
              port ->
                  port.writes()
                      ? member.equals(driver) && plan.layer == null
                      : !member.feeds().containsKey(port))
          .forEach(port -> ends.add(new Member.End(member, port)));
    }
    plan.kept.forEach(layer -> ends.add(layer.end(false)));
    Stream.ofNullable(plan.layer).forEach(layer -> ends.add(layer.end(true)));
    Value number = StepLoop.numberOf(steps.count());
    Recomputation code =
        new Recomputation(
            new IndexValues(Series.position(steps.count()), number, work), setting(), new InStep());
    Code main = body(code);
    Code last = finish();
    long phase =
        new Conflicts(driver, steps, code)
            .phase(main.all(Origins.Fetch.class), last.all(Origins.Fetch.class));
    RingUses uses =
        new RingUses(
            plan, main.all(Origins.Receipt.class), last.all(Origins.Receipt.class), device);

    cost = main.cost;
    finishCost = last.cost;
    loop =
        new StepLoop(
            members.stream().map(Member::stage).toList(),
            members.stream().map(member -> member.loop().inputs).toList(),
            List.of(),
            number,
            steps.count(),
            phase,
            steady(main.effects),
            sums,
            steady(last.effects),
            ends.stream().map(uses::of).toList(),
            (long) cost,
            plan.layer == null ? flat.verbatim() : Optional.empty());
    keepsPace = keepsPace(main.all(Origins.Fetch.class));

    conditions = code.conditions();
    choiceOfRuns = code.choicesOfRuns.stream().findFirst();
  }

  /**
   * A design calls a buffer volatile to do without a board's cache. These accesses are not the
   * source's own any more, and no other step or stage meets them, so a GPU's cache may serve them.
   */
  private static List<Effect> steady(List<Effect> effects) {
    return Effects.rewrite(
        effects,
        effect ->
            List.of(
                effect instanceof MemoryAccess access
                        && access.storage() instanceof Storage.Argument own
                        && own.isVolatile()
                    ? access.to(
                        new MemoryAccess.Place(
                            new Storage.Argument(own.stage(), own.index(), own.parameter(), true),
                            access.offset(),
                            access.place().alignment()))
                    : effect));
  }

  private Setting setting() {
    long source =
        members.stream().mapToLong(member -> Effects.size(member.loop().form.effects())).sum();
    return new Setting(members, ends, plan.kept, plan.aliases, source);
  }

  private final class InStep implements Progress {
    private final Index passed = steps.end().plus(1);

    @Override
    public Index done(Site site) {
      return steps.done(site, passed);
    }

    @Override
    public Index done(Scope scope) {
      return scope.equals(steps.scope) ? passed : Index.of(scope.total);
    }
  }

  private Code body(Recomputation code) {
    List<Effect> stores = new ArrayList<>();
    for (Steps.Part part : steps.parts()) {
      stores.addAll(
          stores(
              code,
              code.at(driver, part.site().scope(), part.instance()),
              part.site(),
              code.indexes.of(part.when(), BOOL)));
    }
    Recomputation.Instance now = code.at(driver, steps.scope, steps.end());
    Layer layer = plan.layer;
    for (Index instance : layer == null ? List.<Index>of() : steps.instances()) {
      MemoryAccess.Place place = code.element(requireNonNull(layer).end(true), instance);
      stores.addAll(
          element(
              code.indexes.of(steps.exists(instance), BOOL),
              place,
              code.at(driver, steps.scope, instance),
              layer.pieces(),
              layer.bytes()));
    }
    Code result =
        scheduled(
            code, stores, steps.reductions.stream().map(sum -> now.of(sum.gathered())).toList());
    for (int i = 0; i < result.results.size(); i++) {
      Steps.Reduction sum = steps.reductions.get(i);
      sums.add(
          new StepLoop.Sum(sum.operator(), result.results.get(i), sum.state().variable().twin()));
    }
    return result;
  }

  private Code finish() {
    Recomputation code =
        new Recomputation(
            new IndexValues(Series.position(1), Value.of(0), 0), setting(), Progress.ALL);
    Recomputation.Instance outside = code.at(driver, flat.nest.root, Index.ZERO);
    Recomputation.Instance last = code.at(driver, steps.scope, Index.of(steps.scope.total - 1));
    for (int i = 0; i < sums.size(); i++) {
      CarriedStates.State state = steps.reductions.get(i).state();
      last.give(
          state.next(),
          sums.get(i).operator().apply(outside.of(state.first()), sums.get(i).total()));
    }
    return scheduled(
        code,
        steps.finish.stream()
            .flatMap(site -> stores(code, outside, site, Value.TRUE).stream())
            .toList(),
        List.of());
  }

  /** All loads come before all stores, as one step may load and then store the same element. */
  private Code scheduled(Recomputation code, List<? extends Effect> stores, List<Value> results) {
    recurrences.putAll(code.recurrences);
    List<Value> wanted = Generated.concat(Effects.uses(stores), results);
    Schedule schedule = new Schedule(code.definitions, wanted);
    List<Effect> last =
        stores.stream().map(store -> store.map(schedule.of(store.guard()), schedule::of)).toList();
    List<Value> values = results.stream().map(schedule::of).toList();
    return new Code(
        Generated.concat(schedule.effects, last),
        values,
        code.origins(wanted),
        schedule.cost + stores.size());
  }

  private List<? extends Effect> stores(
      Recomputation code, Recomputation.Instance now, Site site, Value stands) {
    Value happens = stands.and(now.of(site.guard()));
    if (happens.is(0)) {
      return List.of();
    }
    if (site.effect() instanceof MemoryAccess.Store store) {
      return List.of(
          new MemoryAccess.Store(
              happens, now.place(store.place()), now.of(store.value()), store.at()));
    }
    if (site.effect() instanceof Effect.Report report) {
      return List.of(
          new Effect.Report(
              happens,
              now.storage(report.records()),
              report.fields().stream().map(now::of).toList()));
    }
    Effect.Transfer write = (Effect.Transfer) site.effect();
    MemoryAccess.Place place =
        code.element(new Member.End(driver, write.port()), now.position(site));
    return element(happens, place, now, write.pieces(), write.port().bytes());
  }

  private List<MemoryAccess.Store> element(
      Value happens,
      MemoryAccess.Place place,
      Recomputation.Instance now,
      List<Effect.Piece> generic,
      long bytes) {
    List<Effect.Piece> pieces =
        generic.stream()
            .map(piece -> new Effect.Piece(piece.offset(), now.of(piece.value())))
            .toList();
    return (device.runsInLockStep() ? WholeElements.of(pieces, bytes) : pieces)
        .stream()
            .map(
                piece ->
                    new MemoryAccess.Store(
                        happens, place.plus(piece.offset()), piece.value(), Position.GENERATED))
            .toList();
  }

  private boolean keepsPace(List<Origins.Fetch> fetches) {
    return !loop.hasFinish()
        && steps.count() == steps.scope.total
        && flat.traffic.values().stream()
            .flatMap(traffic -> traffic.sites.stream())
            .allMatch(site -> steps.scope.isWithin(site.scope()))
        && fetches.stream()
            .filter(fetch -> fetch.member().equals(driver))
            .allMatch(
                fetch ->
                    fetch.site().scope().equals(steps.scope)
                        && fetch.instance().equals(steps.scope.instance));
  }

  /**
   * Returns whether each step is one iteration of the driver, and loads only what that iteration
   * does. Then other stages may write its buffers, as far as their channels order that.
   */
  public boolean keepsPace() {
    return keepsPace;
  }

  /** Returns the layers that would take the costly parts out of its runs. */
  public List<Layer> layersBeforeRuns() {
    return Distribution.beforeRuns(recurrences).stream().toList();
  }

  /** Returns the values that a step computes, roughly. */
  public long cost() {
    return (long) cost;
  }

  /** Returns the values that all steps compute, roughly. */
  public double totalCost() {
    return cost * (double) steps.count();
  }

  public long stepCount() {
    return steps.count();
  }

  /** Returns how many of its steps can run side by side. */
  public long phase() {
    return loop.phase();
  }

  /** Blames its longest run for a cost, or else gives a reason. */
  public Obstacle obstacle(String otherwise) {
    return recurrences.keySet().stream()
        .filter(run -> !run.onlyKeeps() && run.steps().value().most() >= LONG_RUN)
        .max(Comparator.comparingLong(run -> run.steps().value().most()))
        .map(run -> Recurrence.obstacle(run.values()))
        .orElseGet(() -> new Obstacle(flat.form.kernel().at(), otherwise));
  }

  public boolean hasLoops() {
    return !Effects.all(loop.body(), Effect.Loop.class).isEmpty();
  }

  public boolean movesAlongRings() {
    return loop.rings().stream().anyMatch(Sweep.Ring::movesAlong);
  }

  public long storedBytes() {
    return Effects.all(loop.body(), MemoryAccess.Store.class).stream()
        .mapToLong(MemoryAccess.Store::extent)
        .sum();
  }

  /** Returns the conditions by which its steps differ. */
  public List<Index> conditions() {
    return conditions;
  }

  /** Returns the values that the finish computes, roughly. */
  public long finishCost() {
    return (long) finishCost;
  }

  /** Returns the values that the stages compute as they are written, roughly. */
  public double work() {
    return work;
  }
}
