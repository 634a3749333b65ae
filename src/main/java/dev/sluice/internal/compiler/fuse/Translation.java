package dev.sluice.internal.compiler.fuse;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.ast.Operator;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.emit.Parameters;
import dev.sluice.internal.compiler.emit.Sites;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Graph;
import dev.sluice.internal.compiler.ir.NormalForm;
import dev.sluice.internal.compiler.ir.Port;
import dev.sluice.internal.compiler.ir.Storage;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.loop.FlatLoop;
import dev.sluice.internal.compiler.loop.Nest;
import dev.sluice.internal.compiler.loop.States;
import dev.sluice.internal.compiler.loop.Taps;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Computes what a stage's values are in some iteration, from that iteration's number alone. A
 * delayed value is the same computation for an earlier number, and a value from a fused channel is
 * its writer's computation for the iteration that writes it.
 */
final class Translation {
  private static final long MOST_OPERATIONS = 60_000;

  /** The loads and the inner loops that the values need, in an order in which they can run. */
  final List<Effect> effects = new ArrayList<>();

  /** The elements that each ring must keep after they are read. */
  final Map<Port, Long> history = new HashMap<>();

  /** What the reductions come to, for the code after the loop. */
  final Map<Value, Value> totals = new HashMap<>();

  private final Graph graph;
  private final Parameters parameters;
  private final Numbers numbers;
  private final Member driver;
  private final Value current;
  private final Map<List<Object>, Iteration> iterations = new HashMap<>();
  private final Map<Member, Map<Value, Nest.Step>> sources = new HashMap<>();
  private final Set<List<Object>> entered = new HashSet<>();

  /** {@code current} is the number of the driver's iteration. */
  Translation(Graph graph, Parameters parameters, Numbers numbers, Member driver, Value current) {
    this.graph = graph;
    this.parameters = parameters;
    this.numbers = numbers;
    this.driver = driver;
    this.current = current;
  }

  /**
   * Returns a stage's iteration, which lies at most so far before the driver's. Its number may be
   * outside the loop.
   */
  Iteration at(Member member, Value number, long delay) {
    return iterations.computeIfAbsent(
        List.of(member, number), key -> new Iteration(member, number, delay));
  }

  /** Returns in how many iterations of a stage something is computed. */
  long uses(Member member) {
    return iterations.keySet().stream().filter(key -> key.get(0).equals(member)).count();
  }

  private Nest.@Nullable Step source(Member member, Value variable) {
    return sources
        .computeIfAbsent(
            member,
            key -> {
              Nest nest = member.loop().nest;
              Map<Value, Nest.Step> found = new HashMap<>();
              Stream.concat(
                      nest.steps.stream(),
                      Stream.concat(nest.before.stream(), nest.after.stream())
                          .map(effect -> new Nest.Step(effect, 0, false)))
                  .forEach(step -> step.effect().gives().forEach(given -> found.put(given, step)));
              return found;
            })
        .get(variable);
  }

  /** One iteration of one stage. */
  final class Iteration {
    private final Member member;
    private final FlatLoop loop;
    private final long total;
    private final Value number;
    private final long delay;
    private final Map<Value, Value> copies = new HashMap<>();
    private final UnaryOperator<Value> values = graph.substitution(this::replaced);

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

    /** Returns the condition under which a step happens. One outside the nest has the stride 0. */
    Value happens(Nest.Step step) {
      boolean exists =
          step.stride() == 0 || (number.equals(current) && total >= driver.loop().nest.total);
      Value inside =
          exists
              ? graph.truth(true)
              : graph.and(
                  graph.with(Operator.GREATER_EQUAL, number, 0),
                  graph.binary(Operator.LESS, number, numbers.known(total)));
      Value turn =
          step.stride() <= 1
              ? graph.truth(true)
              : graph.binary(
                  Operator.EQUAL,
                  numbers.within(number, step.stride(), total),
                  numbers.known(step.follows() ? step.stride() - 1 : 0));
      return graph.all(List.of(inside, turn, of(step.effect().guard())));
    }

    Storage storage(Storage storage) {
      Routine kernel = loop.form.kernel();
      return storage.isTable()
          ? storage
          : new Storage(
              parameter(kernel.parameters().indexOf(storage.source())),
              storage.space(),
              storage.cell(),
              storage.size(),
              storage.source());
    }

    /** Returns the position of a transfer's element in its channel. */
    Value position(Effect.Transfer transfer) {
      FlatLoop.Traffic traffic = requireNonNull(loop.traffic.get(transfer.port()));
      return graph.with(
          Operator.ADD,
          graph.with(
              Operator.MULTIPLY,
              numbers.rank(number, traffic.box(), total),
              traffic.transfers().size()),
          place(traffic.transfers(), transfer));
    }

    private @Nullable Value replaced(Value value) {
      if (graph.operations() > MOST_OPERATIONS) {
        throw new Obstacle(loop.form.kernel().at(), "it takes too much to compute its state again");
      }
      if (totals.containsKey(value) && member.equals(driver) && number.equals(current)) {
        return totals.get(value);
      }
      if (value.kind == Value.Kind.INPUT) {
        return input(value);
      }
      if (loop.states.counters.containsKey(value)) {
        return numbers.sum(number, loop.states.counters.get(value), value.type, total);
      }
      if (value.kind != Value.Kind.VARIABLE || copies.containsKey(value)) {
        return copies.get(value);
      }
      if (loop.states.aliases.containsKey(value)) {
        return of(loop.states.aliases.get(value));
      }
      States.State state = loop.states.delays.get(value);
      if (state != null) {
        Value starts =
            state.span() == total
                ? graph.with(Operator.LESS_EQUAL, number, 0)
                : graph.with(Operator.EQUAL, numbers.within(number, state.span(), total), 0);
        return graph.select(starts, of(state.first()), earlier(value, state.next(), 1));
      }
      Nest.Step step = source(member, value);
      if (step == null) {
        throw carrying(value);
      }
      Iteration home =
          step.stride() == 0
              ? (loop.nest.after.contains(step.effect())
                  ? this
                  : at(member, graph.constant(number.type, 0), 0))
              : step.stride() == 1 || step.follows()
                  ? this
                  : at(
                      member,
                      graph.binary(
                          Operator.SUBTRACT, number, numbers.within(number, step.stride(), total)),
                      delay + 1);
      return home.copies.containsKey(value) ? home.copies.get(value) : home.given(step, value);
    }

    private String parameter(int index) {
      return parameters.given(member.stage(), loop.form.kernel(), index, "_" + member.stage());
    }

    private Value input(Value input) {
      Routine kernel = loop.form.kernel();
      OptionalInt index =
          IntStream.range(0, kernel.parameters().size())
              .filter(i -> NormalForm.parameterName(kernel, i).equals(input.text))
              .findFirst();
      return index.isPresent()
          ? graph.input(input.type, parameter(index.getAsInt()))
          : parameters.known(input.type, requireNonNull(loop.inputs.apply(input)).least());
    }

    private Obstacle carrying(Value variable) {
      return new Obstacle(
          variable.at, "'" + variable.text + "' carries a value from one iteration to the next");
    }

    private Value earlier(Value variable, Value value, long iterations) {
      return iterations == 0
          ? of(value)
          : earlier(
                  variable,
                  List.of(value),
                  graph.with(Operator.SUBTRACT, number, iterations),
                  iterations)
              .get(0);
    }

    private List<Value> earlier(Value variable, Collection<Value> some, Value when, long most) {
      if (!entered.add(List.of(member, variable))) {
        throw carrying(variable);
      }
      List<Value> result = some.stream().map(at(member, when, delay + most)::of).toList();
      entered.remove(List.of(member, variable));
      return result;
    }

    private Value tapped(Effect.Access load) {
      Taps.Tap tap = loop.taps.of(load);
      Value initial =
          tap.initial() == null ? graph.constant(load.value().type, 0) : of(tap.initial());
      if (tap instanceof Taps.Delayed delayed) {
        return delayed.stored() == null
            ? initial
            : graph.select(
                graph.with(Operator.GREATER_EQUAL, number, delayed.delay()),
                earlier(load.value(), delayed.stored(), delayed.delay()),
                initial);
      }
      Taps.Buffered buffer = (Taps.Buffered) tap;
      Numbers.Origin origin =
          numbers.origin(number, graph.convert(number.type, of(load.offset())), buffer);
      List<Value> stored =
          earlier(
              load.value(),
              buffer.stored().values(),
              origin.iteration(),
              buffer.period() + total - 1 - buffer.storing().most());
      return graph.select(
          origin.exists(),
          chosen(origin.lane(), List.copyOf(buffer.stored().keySet()), stored),
          initial);
    }

    /** Returns the value of a lane. Where the values are loads of neighbours, that is one load. */
    private Value chosen(Value lane, List<Long> lanes, List<Value> values) {
      List<Effect.Access> loads =
          Effect.all(effects, Effect.Access.class).stream()
              .filter(load -> values.contains(load.value()))
              .sorted(Comparator.comparing(load -> values.indexOf(load.value())))
              .toList();
      Effect.Access first = loads.size() == values.size() && loads.size() > 1 ? loads.get(0) : null;
      if (first != null
          && IntStream.range(0, loads.size())
              .allMatch(
                  i ->
                      loads.get(i).storage().equals(first.storage())
                          && loads.get(i).guard().equals(first.guard())
                          && loads
                              .get(i)
                              .offset()
                              .equals(
                                  graph.with(
                                      Operator.ADD, first.offset(), (long) i * first.extent()))
                          && lanes.get(i) == i)) {
        Value copy = graph.variable(first.value().type, first.value().text, first.at());
        Value within =
            graph.call(
                lane.type, "min", List.of(lane, graph.constant(lane.type, lanes.size() - 1)));
        effects.add(
            new Effect.Access(
                false,
                first.guard(),
                first.storage(),
                graph.add(
                    first.offset(),
                    graph.with(Operator.MULTIPLY, graph.index(within), first.extent())),
                copy,
                first.at()));
        return copy;
      }
      Value result = values.get(0);
      for (int i = 1; i < values.size(); i++) {
        result =
            graph.select(graph.with(Operator.EQUAL, lane, lanes.get(i)), values.get(i), result);
      }
      return result;
    }

    private Value given(Nest.Step step, Value variable) {
      if (step.effect() instanceof Effect.Loop inner) {
        Sites.definedIn(inner)
            .forEach(own -> copies.put(own, graph.variable(own.type, own.text, own.at)));
        Effect.Loop copy = (Effect.Loop) inner.map(this::of);
        effects.add(
            new Effect.Loop(
                happens(step),
                copy.carried(),
                Effect.rewrite(
                    copy.body(),
                    effect ->
                        List.of(effect instanceof Effect.Access load ? inLoop(load) : effect)),
                copy.again(),
                copy.results(),
                copy.at()));
      } else {
        copies.put(
            variable,
            step.effect() instanceof Effect.Transfer read
                ? read(step, read, variable)
                : load(step, (Effect.Access) step.effect()));
      }
      return requireNonNull(copies.get(variable));
    }

    private Effect inLoop(Effect.Access load) {
      if (load.storage().isOwn()) {
        throw Obstacle.carrying(load.storage().source(), "");
      }
      return new Effect.Access(
          false, load.guard(), storage(load.storage()), load.offset(), load.value(), load.at());
    }

    private Value load(Nest.Step step, Effect.Access load) {
      Value variable = load.value();
      if (load.storage().isOwn()) {
        return tapped(load);
      }
      if (loop.stored.contains(load.storage())
          && step.stride() > 0
          && (!number.equals(current)
              || !totals.isEmpty()
              || current.kind != Value.Kind.VARIABLE)) {
        throw carrying(variable);
      }
      Value copy = graph.variable(variable.type, variable.text, variable.at);
      effects.add(
          new Effect.Access(
              false, happens(step), storage(load.storage()), of(load.offset()), copy, load.at()));
      return copy;
    }

    private Value read(Nest.Step step, Effect.Transfer read, Value variable) {
      Effect.Piece piece =
          read.pieces().stream()
              .filter(own -> own.value().equals(variable))
              .findFirst()
              .orElseThrow();
      FlatLoop.Traffic traffic = requireNonNull(loop.traffic.get(read.port()));
      Member.Feed feed = member.feeds().get(read.port());
      if (feed == null) {
        Value copy = graph.variable(variable.type, variable.text, variable.at);
        effects.add(
            parameters.element(
                read.port(),
                happens(step),
                position(read),
                new Effect.Piece(piece.offset(), copy),
                read.at()));
        history.merge(read.port(), Math.min(total, delay) * traffic.transfers().size(), Math::max);
        return copy;
      }
      FlatLoop.Traffic written = requireNonNull(feed.writer().loop().traffic.get(feed.port()));
      int each = written.transfers().size();
      int place = place(traffic.transfers(), read);
      Value rank =
          graph.with(
              Operator.ADD,
              graph.with(
                  Operator.MULTIPLY,
                  numbers.rank(number, traffic.box(), total),
                  traffic.transfers().size() / each),
              place / each);
      return at(
              feed.writer(),
              numbers.unrank(rank, written.box(), feed.writer().loop().nest.total),
              0)
          .of(
              written.transfers().get(place % each).pieces().stream()
                  .filter(own -> own.offset() == piece.offset())
                  .findFirst()
                  .orElseThrow()
                  .value());
    }
  }

  /** Two writes of one value are equal, so only identity tells them apart. */
  @SuppressWarnings("ReferenceEquality")
  static int place(List<Effect.Transfer> transfers, Effect.Transfer transfer) {
    return IntStream.range(0, transfers.size())
        .filter(i -> transfers.get(i) == transfer)
        .findFirst()
        .orElseThrow();
  }
}
