package dev.sluice.internal.compiler.facts.nest;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.facts.Inputs;
import dev.sluice.internal.compiler.facts.Work;
import dev.sluice.internal.compiler.facts.index.Effort;
import dev.sluice.internal.compiler.facts.index.Index;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Effects;
import dev.sluice.internal.compiler.ir.Input;
import dev.sluice.internal.compiler.ir.MemoryAccess;
import dev.sluice.internal.compiler.ir.NormalForm;
import dev.sluice.internal.compiler.ir.Op;
import dev.sluice.internal.compiler.ir.Port;
import dev.sluice.internal.compiler.ir.Storage;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.language.Space;
import dev.sluice.internal.compiler.source.Position;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * A stage, for one launch, as counted loops in which control tells each element's place in its
 * channel. So a value of any instance can be traced back to what was loaded or read. It works out
 * only what it is asked for, and any answer may be an {@link Obstacle}. Not thread-safe.
 */
public final class FlatLoop {
  /** How often a loop is taken to run where nobody knows. */
  public static final long LOOP_COST = 1024;

  /** This takes some seconds. */
  private static final long MOST_EFFORT = 12_000_000;

  public final NormalForm form;
  public final Inputs inputs;
  public final LoopNest nest;
  public final CarriedStates states;
  public final Evolution evolution;
  public final Dataflow dataflow;
  public final Map<Port, Traffic> traffic = new LinkedHashMap<>();

  private final Map<Scope, Recurrences> recurrences = new HashMap<>();
  private final Map<Value, Boolean> fixed = new HashMap<>();

  /** Takes how often an endless loop runs before it waits for good, if that is known. */
  public FlatLoop(
      NormalForm form,
      Inputs inputs,
      Streams streams,
      Function<Effect.Loop, OptionalLong> endless) {
    this.form = form;
    this.inputs = inputs;
    List<Effect> effects = Work.possible(form, inputs);
    Trips trips = new Trips(effects, inputs, streams, endless);
    nest = new LoopNest(effects, trips);
    states = new CarriedStates(nest, inputs);
    evolution = new Evolution(nest, states, inputs, streams);
    dataflow = new Dataflow(nest, states, evolution);
    trips.verify(nest, evolution);
    for (Site site : nest.sites) {
      if (site.effect() instanceof Effect.Transfer call) {
        traffic.put(call.port(), evolution.traffic(call.port()));
      }
    }
  }

  /** Takes a stage that has nothing but its launch to go by. */
  public FlatLoop(NormalForm form, Inputs inputs) {
    this(form, inputs, Streams.UNKNOWN, loop -> OptionalLong.empty());
  }

  /** Runs some analysis, and takes the limits of its arithmetic for an {@link Obstacle}. */
  public static <T> T within(Position at, Supplier<T> analysis) {
    try {
      return Effort.within(MOST_EFFORT, analysis);
    } catch (ArithmeticException e) {
      throw new Obstacle(at, "its counters follow no simple pattern");
    }
  }

  /** Returns whether it holds more than counters from one iteration to the next. */
  public boolean hasState() {
    return !Effects.arrays(form.effects()).isEmpty()
        || states.all().stream()
            .anyMatch(state -> state.step().isEmpty() && !isControl(state.variable()));
  }

  public Recurrences recurrences(Scope scope) {
    return recurrences.computeIfAbsent(scope, key -> new Recurrences(this, scope));
  }

  public boolean isControl(Value value) {
    return value.isInteger() && evolution.of(value, nest.home(value)).isPresent();
  }

  /**
   * Returns whether some control takes no argument and no element as it is. Its closed form then
   * changes little from launch to launch.
   */
  public boolean isFixed(Value value) {
    Boolean known = fixed.get(value);
    if (known == null) {
      Site site = nest.definition(value);
      known =
          states.of(value) instanceof CarriedStates.State state
              ? state.step().isEmpty() || isFixed(state.first())
              : (site != null && site.effect() instanceof Effect.Transfer read)
                  ? value.equals(read.moved())
                  : (!(value.input() instanceof Input.Argument)
                      && states.inputs(value).stream().allMatch(this::isFixed));
      fixed.put(value, known);
    }
    return known;
  }

  public Traffic traffic(Port port) {
    return requireNonNull(traffic.get(port));
  }

  /** Returns the elements that the whole stage moves on a port. */
  public long moved(Port port) {
    return traffic.containsKey(port) ? traffic(port).total() : 0;
  }

  /**
   * Returns whether all that it does is to write to channels, so that their readers can compute
   * what they need.
   */
  public boolean onlySends() {
    return nest.sites.stream().noneMatch(site -> site.effect().isVisibleStore());
  }

  /** Returns the values that it computes in a launch, roughly. */
  public double work() {
    List<Value> used = new ArrayList<>();
    double sum = 0;
    for (Site site : nest.sites) {
      used.addAll(site.effect().uses());
      boolean isScope = nest.scopeAt(site) != null;
      used.addAll(isScope ? ((Effect.Loop) site.effect()).usesAtEnd() : List.of());
      sum += (double) site.scope().total * (isScope ? 1 : cost(site.effect()));
    }
    return sum
        + Value.closure(used).stream().mapToDouble(value -> (double) nest.home(value).total).sum();
  }

  /** Returns what an effect counts for, where nobody knows how often its loops run. */
  public static long cost(Effect effect) {
    return 1 + LOOP_COST * Effects.all(List.of(effect), Effect.Loop.class).size();
  }

  /**
   * The bytes of a buffer from one on.
   *
   * @param parameter the buffer's position among the kernel's parameters
   */
  public record Sent(int parameter, long offset) {}

  /**
   * Returns the bytes that it sends, if it does nothing else and sends them as they lie, as in
   * {@code write_channel_intel(c, x[i])}.
   */
  public Optional<Sent> verbatim() {
    Port port = traffic.keySet().stream().findFirst().orElse(null);
    if (port == null || !port.writes() || traffic.size() > 1 || !onlySends()) {
      return Optional.empty();
    }
    Set<Optional<Sent>> found = new HashSet<>();
    for (Site site : traffic(port).sites) {
      for (Effect.Piece piece : ((Effect.Transfer) site.effect()).pieces()) {
        Index place = traffic(port).position(site).times(port.bytes()).plus(piece.offset());
        for (Value part :
            piece.value().op instanceof Op.Vector
                ? piece.value().operands
                : List.of(piece.value())) {
          found.add(sent(part, site, place));
          place = place.plus(Storage.bytes(part.type));
        }
      }
    }
    return found.size() == 1 ? found.iterator().next() : Optional.empty();
  }

  private Optional<Sent> sent(Value part, Site write, Index place) {
    Site site = nest.definition(part);
    return site != null
            && site.guard().is(1)
            && site.effect() instanceof MemoryAccess.Load load
            && load.storage() instanceof Storage.Argument buffer
            && buffer.space() == Space.GLOBAL
        ? evolution
            .of(load.offset(), write.scope())
            .map(address -> address.minus(place))
            .filter(Index::isConstant)
            .map(start -> new Sent(buffer.index(), start.constant()))
        : Optional.empty();
  }
}
