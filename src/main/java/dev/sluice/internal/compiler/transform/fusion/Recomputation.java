package dev.sluice.internal.compiler.transform.fusion;

import static dev.sluice.internal.compiler.ast.Type.Scalar.BOOL;
import static dev.sluice.internal.compiler.ast.Type.Scalar.LONG;
import static dev.sluice.internal.compiler.ast.Type.Scalar.UINT;
import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.facts.index.DigitSums;
import dev.sluice.internal.compiler.facts.index.Index;
import dev.sluice.internal.compiler.facts.index.Replacement;
import dev.sluice.internal.compiler.facts.index.Search;
import dev.sluice.internal.compiler.facts.index.Series;
import dev.sluice.internal.compiler.facts.nest.CarriedStates;
import dev.sluice.internal.compiler.facts.nest.Dataflow;
import dev.sluice.internal.compiler.facts.nest.FlatLoop;
import dev.sluice.internal.compiler.facts.nest.Recurrence;
import dev.sluice.internal.compiler.facts.nest.Scope;
import dev.sluice.internal.compiler.facts.nest.Site;
import dev.sluice.internal.compiler.facts.nest.Source;
import dev.sluice.internal.compiler.ir.Builder;
import dev.sluice.internal.compiler.ir.Copier;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Effects;
import dev.sluice.internal.compiler.ir.Input;
import dev.sluice.internal.compiler.ir.MemoryAccess;
import dev.sluice.internal.compiler.ir.Op;
import dev.sluice.internal.compiler.ir.Storage;
import dev.sluice.internal.compiler.ir.Substitution;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.rewrite.Generated;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.transform.sweep.Sweep;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Computes what a stage's values are in some instance, from that instance's number alone. A delayed
 * value is the same computation for an earlier number, and a value from a fused channel is its
 * writer's computation for the instance that writes it.
 *
 * <p>A number may be none of an instance where its value is not chosen. A load happens only in the
 * instances in which its stage has it, so that does no harm. Not thread-safe.
 */
final class Recomputation {

  private static final int MOST_TERMS = 24;
  private static final long LEAST_VALUES = 4000;
  private static final long MOST_GROWTH = 24;

  final Definitions definitions = new Definitions();
  final IndexValues indexes;

  final Origins origins = new Origins();

  /** The conditions that choose one among several runs, which are all computed. */
  final Set<Index> choicesOfRuns = new LinkedHashSet<>();

  /** The recurrences that it has met, with their stages. */
  final Map<Recurrence, Member> recurrences = new LinkedHashMap<>();

  private final List<Member> members;
  private final List<Member.End> rings;
  private final List<Fusion.Alias> aliases;
  private final Progress progress;
  private final Map<List<Object>, Layer> kept = new HashMap<>();

  private final Runs runs;
  private final Map<List<Object>, Instance> instances = new HashMap<>();
  private final Map<Index, Index> decided = new HashMap<>();
  private final Arms arms = new Arms(this);
  private final Map<Index, Index> tidied = new HashMap<>();
  private final Set<List<Object>> entered = new HashSet<>();
  private long valuesLeft;

  /**
   * In a step of a run: what the step before has carried, and whether this is an earlier instance.
   */
  record Binding(Recurrence recurrence, List<Value> before, boolean isEarlier) {}

  Recomputation(IndexValues indexes, Setting setting, Progress progress) {
    this.indexes = indexes;
    this.progress = progress;
    members = setting.members();
    rings = setting.rings();
    aliases = setting.aliases();
    // Code that is much larger than its source takes long to make, and does not pay.
    valuesLeft = LEAST_VALUES + MOST_GROWTH * setting.source();
    runs = new Runs(definitions, indexes, setting.source());
    setting
        .kept()
        .forEach(
            layer ->
                layer
                    .pieces()
                    .forEach(piece -> kept.put(List.of(layer.member(), piece.value()), layer)));
  }

  /**
   * Returns a stage's storage as the kernel has it. A buffer that the driver has too is that one.
   */
  Storage storage(Member member, Storage storage) {
    if (!(storage instanceof Storage.Argument own)) {
      return storage;
    }
    for (Fusion.Alias alias : aliases) {
      if (alias.stage() == member.stage() && alias.parameter() == own.index()) {
        int index = alias.driverParameter();
        return new Storage.Argument(
            0, index, members.get(0).loop().form.kernel().parameters().get(index));
      }
    }
    return new Storage.Argument(members.indexOf(member), own.index(), own.parameter());
  }

  /** Returns what is loaded for some values. */
  List<Origins.Origin> origins(List<Value> values) {
    return origins.of(definitions.closure(values));
  }

  boolean isKept(Member member, Value value) {
    return kept.containsKey(List.of(member, value));
  }

  /** Returns where an element lies in a ring. */
  MemoryAccess.Place element(Member.End end, Index position) {
    return Sweep.element(rings.indexOf(end), end.port(), indexes.of(position, LONG));
  }

  Instance at(Member member, Scope scope, Index number) {
    return at(member, scope, number, List.of());
  }

  Instance at(Member member, Scope scope, Index number, List<Binding> bindings) {
    Index own = scope.total == 1 ? Index.ZERO : tidy(number);
    return instances.computeIfAbsent(
        List.of(member, scope, own, bindings), key -> new Instance(member, scope, own, bindings));
  }

  private Index tidy(Index number) {
    return DigitSums.isPlain(number) || number.allTerms().size() > MOST_TERMS
        ? number
        : tidied.computeIfAbsent(number, DigitSums::of);
  }

  /** Returns the conditions that it has met, and could not decide. */
  List<Index> conditions() {
    return decided.values().stream().filter(condition -> !condition.isConstant()).toList();
  }

  Index decided(Index condition) {
    return condition.isConstant() ? condition : decided.computeIfAbsent(condition, Search::decided);
  }

  /** One instance of a scope of a stage. */
  final class Instance {
    private final Member member;
    private final FlatLoop loop;
    private final Scope scope;
    private final Index number;
    private final List<Binding> bindings;
    private final Replacement here;
    private final Map<Value, Value> given = new HashMap<>();
    private final Substitution values = new Substitution(this::replaced);

    private Instance(Member member, Scope scope, Index number, List<Binding> bindings) {
      this.member = member;
      this.scope = scope;
      this.number = number;
      this.bindings = bindings;
      loop = member.loop();
      if (number.allTerms().size() > MOST_TERMS) {
        throw tooMuch();
      }
      here = new Replacement(Series.position(scope.total), number);
    }

    private Obstacle tooMuch() {
      return new Obstacle(loop.form.kernel().at(), "it takes too much to compute its state again");
    }

    Value of(Value value) {
      return values.apply(value);
    }

    /** Says what a value is, before anything asks for it. */
    void give(Value value, Value result) {
      given.put(value, result);
    }

    Optional<Index> control(Value value) {
      return loop.evolution.of(value, scope).map(here);
    }

    private Index exists(Site site) {
      return isAmong(member.equals(members.get(0)) ? progress.done(site) : Index.of(scope.total));
    }

    private Index isAmong(Index count) {
      return decided(
          number.atLeast(0).and(number.lessThan(count)).and(number.lessThan(scope.total)));
    }

    /** Returns a condition that holds wherever a site happens. */
    Index mayHappen(Site site) {
      return exists(site).and(here.apply(loop.evolution.mayHold(site.guard(), scope)));
    }

    Value happens(Site site) {
      return indexes
          .of(exists(site), BOOL)
          .and(
              site.effect() instanceof Effect.Transfer poll && poll.moved() != null
                  ? of(poll.moved())
                  : of(site.guard()));
    }

    Storage storage(Storage storage) {
      return Recomputation.this.storage(member, storage);
    }

    MemoryAccess.Place place(MemoryAccess.Place place) {
      long bits =
          control(place.offset())
              .map(
                  offset ->
                      offset.factors().values().stream().reduce(offset.constant(), (a, b) -> a | b))
              .orElse(1L);
      int alignment = (int) Long.lowestOneBit(bits | place.storage().alignment());
      return new MemoryAccess.Place(
          storage(place.storage()), of(place.offset()), Math.max(alignment, place.alignment()));
    }

    /** Returns the position of a call's element in its channel. */
    Index position(Site site) {
      return here.apply(loop.traffic(((Effect.Transfer) site.effect()).port()).position(site));
    }

    private Value loadedFrom(Layer layer, Value value) {
      Index exists =
          isAmong(member.equals(members.get(0)) ? progress.done(scope) : Index.of(scope.total));
      long offset =
          layer.pieces().stream()
              .filter(piece -> piece.value().equals(value))
              .findFirst()
              .orElseThrow()
              .offset();
      MemoryAccess.Place place = element(layer.end(false), number).plus(offset);
      return origins.noted(
          definitions.load(
              indexes.of(exists, BOOL),
              place,
              Value.variable(value.type, "kept"),
              Position.GENERATED),
          new Origins.Receipt(layer.end(false), number, exists));
    }

    private @Nullable Value replaced(Value value) {
      if (--valuesLeft < 0) {
        throw tooMuch();
      }
      if (value.op instanceof Op.Given input) {
        return input.input() instanceof Input.Argument own
            ? new Input.Argument(members.indexOf(member), own.index(), own.name(), own.type())
                .value()
            : Sweep.known(value.type, loop.inputs.of(input.input()).orElseThrow());
      }
      if (given.containsKey(value) || (value.operands.isEmpty() && !value.isVariable())) {
        return given.getOrDefault(value, value);
      }
      Scope home = loop.nest.home(value);
      List<Binding> own =
          bindings.stream().filter(binding -> binding.recurrence.values().contains(value)).toList();
      if (!home.equals(scope) || own.size() < bindings.size()) {
        return at(member, home, number.quotient(scope.per(home)), own).of(value);
      }
      Index index = control(value).orElse(null);
      if (index != null) {
        index = value.type == BOOL ? decided(index) : index;
        if (value.type == BOOL
            ? index.isConstant() || loop.isFixed(value)
            : home.entry != null && loop.isFixed(value)) {
          return indexes.of(value.type == BOOL ? index : tidy(index), value.type);
        }
      } else if (isKept(member, value) && own.isEmpty()) {
        return loadedFrom(requireNonNull(kept.get(List.of(member, value))), value);
      } else if (home.entry != null) {
        Recurrence recurrence = loop.recurrences(scope).carrying(value);
        Binding binding =
            own.stream().filter(any -> any.recurrence.equals(recurrence)).findFirst().orElse(null);
        if (recurrence != null && (binding == null || binding.isEarlier)) {
          return (binding == null ? run(recurrence) : binding.before)
              .get(recurrence.carried().indexOf(value));
        }
      }
      return value.isVariable() ? variable(value) : null;
    }

    private List<Value> run(Recurrence recurrence) {
      recurrences.put(recurrence, member);
      return once(
          recurrence.values().stream().filter(Value::isVariable).findFirst().orElseThrow(),
          recurrence,
          () ->
              runs.at(
                  recurrence,
                  number,
                  bindings,
                  (step, before) ->
                      at(
                              member,
                              scope,
                              step,
                              Generated.concat(
                                  bindings, List.of(new Binding(recurrence, before, false))))
                          .values
                          .all(recurrence.carried())));
    }

    /** What needs itself here lies on a cycle that has no runs. */
    private <T> T once(Value variable, Object question, Supplier<T> answer) {
      List<Object> key = List.of(member, question, bindings);
      if (!entered.add(key)) {
        throw Obstacle.carrying(variable.declaration().name(), variable.declaration().at());
      }
      T result = answer.get();
      entered.remove(key);
      return result;
    }

    private Value variable(Value variable) {
      Dataflow.Flow flow = loop.dataflow.of(variable).orElse(null);
      if (flow != null) {
        return once(variable, variable, () -> arms.chosen(arms(variable, flow), variable.type));
      }
      CarriedStates.Origin origin = loop.states.of(variable);
      if (origin instanceof CarriedStates.Copy copy) {
        return at(member, copy.scope(), copy.instance(scope, number), bindings).of(copy.value());
      }
      if (origin instanceof CarriedStates.State counter) {
        return once(variable, variable, () -> of(counter.first()))
            .plus(
                indexes.of(
                    number.remainder(counter.span()).times(counter.step().orElseThrow()),
                    variable.type));
      }
      Site site = requireNonNull(loop.nest.definition(variable));
      if (site.effect() instanceof Effect.Transfer read) {
        return once(variable, variable, () -> received(site, read, variable));
      }
      if (site.effect() instanceof MemoryAccess.Load load) {
        return origins.noted(
            definitions.load(happens(site), place(load.place()), variable, load.at()),
            fetch(site, control(load.offset())));
      }
      Set<Value> outside = Set.copyOf(Effects.usesFromOutside(site.effect()));
      Value happens = happens(site);
      Copier copier =
          new Copier(new Builder(), value -> outside.contains(value) ? of(value) : null);
      for (Effect copy : copier.copied(List.of(site.effect().withGuard(Value.TRUE)))) {
        definitions.loop(Effects.rewrite(List.of(copy), this::relocated).get(0).withGuard(happens));
      }
      site.effect().gives().forEach(own -> given.put(own, copier.value(own)));
      site.effect()
          .gives()
          .forEach(own -> origins.noted(copier.value(own), fetch(site, Optional.empty())));
      return copier.value(variable);
    }

    private List<Effect> relocated(Effect effect) {
      return List.of(
          effect instanceof MemoryAccess.Load load
              ? load.to(
                  new MemoryAccess.Place(
                      storage(load.storage()), load.offset(), load.place().alignment()))
              : effect);
    }

    private Origins.Fetch fetch(Site site, Optional<Index> place) {
      return new Origins.Fetch(member, site, number, mayHappen(site), place);
    }

    private Value received(Site site, Effect.Transfer read, Value variable) {
      long offset = read.offsetOf(variable);
      Member.End feed = member.feeds().get(read.port());
      if (feed == null) {
        Member.End end = new Member.End(member, read.port());
        return origins.noted(
            definitions.load(
                happens(site), element(end, position(site)).plus(offset), variable, read.at()),
            new Origins.Receipt(end, position(site), mayHappen(site)));
      }
      return arms.chosen(
          feed.member().loop().traffic(feed.port()).writers(position(site), offset).stream()
              .map(source -> new Arms.Arm(feed.member(), source, List.of()))
              .toList(),
          variable.type);
    }

    List<Arms.Arm> arms(Value variable, Dataflow.Flow flow) {
      UnaryOperator<Index> moved = flow.cell().map(this::withCell).orElse(here);
      return flow.sources().stream()
          .map(source -> new Arms.Arm(member, source.map(moved), beyond(variable, source)))
          .toList();
    }

    /** The cell is kept within its array, as its root says. */
    private UnaryOperator<Index> withCell(Dataflow.DataCell cell) {
      long size = cell.root().count();
      Value clamped = of(cell.value()).as(UINT).min(Value.of(UINT, size - 1));
      return new Replacement(
          Map.of(
              Series.position(scope.total),
              number,
              cell.root(),
              indexes.root(clamped, size).index()));
    }

    /** Returns the bindings that hold at a source of a variable. */
    private List<Binding> beyond(Value variable, Source source) {
      return bindings.stream()
          .filter(binding -> loop.recurrences(binding.recurrence.scope()).follows(variable, source))
          .map(
              binding ->
                  binding.recurrence.scope().equals(scope)
                          && !source.instance().equals(scope.instance)
                      ? new Binding(binding.recurrence, binding.before, true)
                      : binding)
          .toList();
    }
  }
}
