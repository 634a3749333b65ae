package dev.sluice.internal.compiler.transform.sweep;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.ast.Operator;
import dev.sluice.internal.compiler.facts.nest.CarriedStates;
import dev.sluice.internal.compiler.facts.nest.FlatLoop;
import dev.sluice.internal.compiler.facts.nest.LoopNest;
import dev.sluice.internal.compiler.facts.nest.ReachingStores;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Effects;
import dev.sluice.internal.compiler.ir.Input;
import dev.sluice.internal.compiler.ir.Op;
import dev.sluice.internal.compiler.ir.Port;
import dev.sluice.internal.compiler.ir.Storage;
import dev.sluice.internal.compiler.ir.Substitution;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.source.Position;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Computes what a stage's values are in some iteration, from that iteration's number alone. A
 * delayed value is the same computation for an earlier number, and a value from a fused channel is
 * its writer's computation for the iteration that writes it.
 */
final class Recomputation {
  private static final long MOST_VALUES = 60_000;

  /** The loads and the inner loops that the values need, in an order in which they can run. */
  final List<Effect> effects = new ArrayList<>();

  /** The elements that each ring must keep after they are read. */
  final Map<Port, Long> history = new HashMap<>();

  /** What the reductions come to in the driver's last iteration, for the code after the loop. */
  final Map<Value, Value> totals = new HashMap<>();

  private final IterationNumbers numbers;
  private final List<Member> members;
  private final Member driver;
  private final List<Port> rings;
  private final Value current;
  private final Map<List<Object>, Iteration> iterations = new HashMap<>();
  private final Map<Member, Map<Value, LoopNest.Step>> sources = new HashMap<>();
  private final Set<List<Object>> entered = new HashSet<>();
  private long work;

  /**
   * Starts with nothing computed.
   *
   * @param members the driver, and then the stages that are fused into it
   * @param current the number of the driver's iteration
   */
  Recomputation(IterationNumbers numbers, List<Member> members, List<Port> rings, Value current) {
    this.numbers = numbers;
    this.members = members;
    this.rings = rings;
    this.current = current;
    driver = members.get(0);
  }

  /**
   * Returns a stage's iteration, which lies at most so far before the driver's. Its number may be
   * outside the loop.
   */
  Iteration at(Member member, Value number, long delay) {
    return iterations.computeIfAbsent(
        List.of(member, number), key -> new Iteration(member, number, delay));
  }

  /** Returns in how many iterations of the driver something is computed. */
  long iterationsUsed() {
    return iterations.keySet().stream().filter(key -> key.get(0).equals(driver)).count();
  }

  /** Code before and after the nest has steps with the stride 0. */
  private LoopNest.@Nullable Step source(Member member, Value variable) {
    return sources
        .computeIfAbsent(
            member,
            key -> {
              LoopNest nest = member.loop().nest;
              Map<Value, LoopNest.Step> found = new HashMap<>();
              Stream.of(
                      nest.steps.stream(),
                      nest.before.stream().map(effect -> new LoopNest.Step(effect, 0, false)),
                      nest.after.stream().map(effect -> new LoopNest.Step(effect, 0, true)))
                  .flatMap(steps -> steps)
                  .forEach(step -> step.effect().gives().forEach(given -> found.put(given, step)));
              return found;
            })
        .get(variable);
  }

  private static Obstacle carrying(Value variable) {
    return Obstacle.carrying(variable.declaration().name(), variable.declaration().at());
  }

  /** Two writes of one value are equal, so only identity tells them apart. */
  @SuppressWarnings("ReferenceEquality")
  static int place(List<Effect.Transfer> transfers, Effect.Transfer transfer) {
    return IntStream.range(0, transfers.size())
        .filter(i -> transfers.get(i) == transfer)
        .findFirst()
        .orElseThrow();
  }

  /** One iteration of one stage. */
  final class Iteration {
    private final Member member;
    private final FlatLoop loop;
    private final long total;
    private final Value number;
    private final long delay;
    private final Map<Value, Value> copies = new HashMap<>();
    private final Substitution values = new Substitution(this::replaced);

    private Iteration(Member member, Value number, long delay) {
      this.member = member;
      this.number = number;
      this.delay = delay;
      loop = member.loop();
      total = loop.nest.total;
    }

    Value of(Value value) {
      return values.apply(value);
    }

    /** Returns the condition under which a step happens. */
    Value happens(LoopNest.Step step) {
      boolean exists =
          step.stride() == 0 || (number.equals(current) && total >= driver.loop().nest.total);
      Value inside =
          exists
              ? Value.TRUE
              : number.apply(Operator.GREATER_EQUAL, 0).and(number.lessThan(numbers.known(total)));
      Value turn =
          step.stride() <= 1
              ? Value.TRUE
              : numbers
                  .within(number, step.stride(), total)
                  .equalTo(numbers.known(step.follows() ? step.stride() - 1 : 0));
      return inside.and(turn).and(of(step.effect().guard()));
    }

    Storage storage(Storage storage) {
      return storage instanceof Storage.Argument own
          ? new Storage.Argument(members.indexOf(member), own.index(), own.parameter())
          : storage;
    }

    Effect.Place place(Effect.Place place) {
      return new Effect.Place(storage(place.storage()), of(place.offset()), place.alignment());
    }

    /** Returns the position of a transfer's element in its channel. */
    Value position(Effect.Transfer transfer) {
      FlatLoop.Traffic traffic = requireNonNull(loop.traffic.get(transfer.port()));
      return numbers
          .rank(number, traffic.box(), total)
          .times(traffic.transfers().size())
          .plus(Recomputation.place(traffic.transfers(), transfer));
    }

    private @Nullable Value replaced(Value value) {
      if (++work > MOST_VALUES) {
        throw new Obstacle(loop.form.kernel().at(), "it takes too much to compute its state again");
      }
      if (totals.containsKey(value) && member.equals(driver) && number.equals(current)) {
        return totals.get(value);
      }
      if (value.op instanceof Op.Given given) {
        return given.input() instanceof Input.Argument own
            ? new Input.Argument(members.indexOf(member), own.index(), own.name(), own.type())
                .value()
            : Sweep.known(value.type, loop.inputs.of(given.input()).orElseThrow());
      }
      if (loop.states.counters.containsKey(value)) {
        return numbers.sum(number, loop.states.counters.get(value), value.type, total);
      }
      if (!value.isVariable() || copies.containsKey(value)) {
        return copies.get(value);
      }
      if (loop.states.aliases.containsKey(value)) {
        return of(loop.states.aliases.get(value));
      }
      CarriedStates.State state = loop.states.delays.get(value);
      if (state != null) {
        Value starts =
            state.span() == total
                ? number.apply(Operator.LESS_EQUAL, 0)
                : numbers.within(number, state.span(), total).equalTo(0);
        return starts.select(of(state.first()), earlier(value, state.next(), 1));
      }
      LoopNest.Step step = source(member, value);
      if (step == null) {
        throw carrying(value);
      }
      Iteration home =
          step.stride() == 1 || step.follows()
              ? this
              : step.stride() == 0
                  ? at(member, Value.of(number.type, 0), 0)
                  : at(
                      member,
                      number.minus(numbers.within(number, step.stride(), total)),
                      delay + 1);
      return home.copies.containsKey(value) ? home.copies.get(value) : home.given(step, value);
    }

    private Value earlier(Value variable, Value value, long iterations) {
      return iterations == 0
          ? of(value)
          : earlier(variable, List.of(value), number.plus(-iterations), iterations).get(0);
    }

    private List<Value> earlier(Value variable, Collection<Value> some, Value when, long most) {
      if (!entered.add(List.of(member, variable))) {
        throw carrying(variable);
      }
      List<Value> result = some.stream().map(at(member, when, delay + most)::of).toList();
      entered.remove(List.of(member, variable));
      return result;
    }

    private Value stored(Effect.Load load) {
      ReachingStores.Source source = loop.taps.of(load);
      Value initial =
          source.initial() == null ? Value.of(load.value().type, 0) : of(source.initial());
      if (source instanceof ReachingStores.Delayed delayed) {
        return delayed.stored() == null
            ? initial
            : number
                .apply(Operator.GREATER_EQUAL, delayed.delay())
                .select(earlier(load.value(), delayed.stored(), delayed.delay()), initial);
      }
      ReachingStores.Buffered buffer = (ReachingStores.Buffered) source;
      IterationNumbers.Origin origin =
          numbers.origin(number, of(load.offset()).as(number.type), buffer);
      List<Value> stored =
          earlier(
              load.value(),
              buffer.stored().values(),
              origin.iteration(),
              buffer.period() + total - 1 - buffer.storing().most());
      return origin
          .exists()
          .select(chosen(origin.lane(), List.copyOf(buffer.stored().keySet()), stored), initial);
    }

    /** Returns the value of a lane. Where the values are loads of neighbours, that is one load. */
    private Value chosen(Value lane, List<Long> lanes, List<Value> stored) {
      List<Effect.Load> loads =
          effects.stream()
              .filter(effect -> effect instanceof Effect.Load load && stored.contains(load.value()))
              .map(Effect.Load.class::cast)
              .sorted(Comparator.comparing(load -> stored.indexOf(load.value())))
              .toList();
      Effect.Load first = loads.size() == stored.size() && loads.size() > 1 ? loads.get(0) : null;
      if (first != null
          && IntStream.range(0, loads.size())
              .allMatch(
                  i ->
                      loads.get(i).storage().equals(first.storage())
                          && loads.get(i).guard().equals(first.guard())
                          && loads
                              .get(i)
                              .offset()
                              .equals(first.offset().plus((long) i * first.extent()))
                          && lanes.get(i) == i)) {
        Value within = lane.min(Value.of(lane.type, lanes.size() - 1));
        return load(
            first.guard(),
            new Effect.Place(
                first.storage(),
                first.offset().plus(within.asIndex().times(first.extent())),
                first.place().plus(first.extent()).alignment()),
            first.value(),
            first.at());
      }
      Value result = stored.get(0);
      for (int i = 1; i < stored.size(); i++) {
        result = lane.equalTo(lanes.get(i)).select(stored.get(i), result);
      }
      return result;
    }

    private Value load(Value guard, Effect.Place place, Value like, Position at) {
      Value copy = like.twin();
      effects.add(new Effect.Load(guard, place, copy, at));
      return copy;
    }

    private Value given(LoopNest.Step step, Value variable) {
      if (step.effect() instanceof Effect.Loop inner) {
        Effects.defined(List.of(inner)).forEach(own -> copies.put(own, own.twin()));
        Value happens = happens(step);
        Effect copy = inLoop(inner).withGuard(happens);
        effects.add(copy);
      } else {
        copies.put(
            variable,
            step.effect() instanceof Effect.Transfer read
                ? read(step, read, variable)
                : loaded(step, (Effect.Load) step.effect()));
      }
      return requireNonNull(copies.get(variable));
    }

    /** A loop that is no level of the nest holds only loads and loops. */
    private Effect inLoop(Effect effect) {
      if (effect instanceof Effect.Load load) {
        if (load.storage().isOwn()) {
          throw Obstacle.carrying(load.storage().name(), load.storage().at());
        }
        return new Effect.Load(of(load.guard()), place(load.place()), of(load.value()), load.at());
      }
      return Effects.withBody(
          ((Effect.Loop) effect).map(of(effect.guard()), values),
          body -> body.stream().map(this::inLoop).toList());
    }

    private Value loaded(LoopNest.Step step, Effect.Load load) {
      if (load.storage().isOwn()) {
        return stored(load);
      }
      if (loop.stored.contains(load.storage())
          && step.stride() > 0
          && !(number.equals(current) && current.isVariable())) {
        throw carrying(load.value());
      }
      return load(happens(step), place(load.place()), load.value(), load.at());
    }

    private Value read(LoopNest.Step step, Effect.Transfer read, Value variable) {
      long offset =
          read.pieces().stream()
              .filter(own -> own.value().equals(variable))
              .findFirst()
              .orElseThrow()
              .offset();
      FlatLoop.Traffic traffic = requireNonNull(loop.traffic.get(read.port()));
      Member.Feed feed = member.feeds().get(read.port());
      if (feed == null) {
        history.merge(read.port(), Math.min(total, delay) * traffic.transfers().size(), Math::max);
        return load(
            happens(step),
            Sweep.element(rings.indexOf(read.port()), read.port(), position(read)).plus(offset),
            variable,
            read.at());
      }
      FlatLoop.Traffic written = requireNonNull(feed.writer().loop().traffic.get(feed.port()));
      int each = written.transfers().size();
      int place = Recomputation.place(traffic.transfers(), read);
      Value rank =
          numbers
              .rank(number, traffic.box(), total)
              .times(traffic.transfers().size() / each)
              .plus(place / each);
      return at(feed.writer(), numbers.unrank(rank, written.box()), 0)
          .of(
              written.transfers().get(place % each).pieces().stream()
                  .filter(own -> own.offset() == offset)
                  .findFirst()
                  .orElseThrow()
                  .value());
    }
  }
}
