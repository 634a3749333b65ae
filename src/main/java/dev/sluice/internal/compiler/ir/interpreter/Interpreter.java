package dev.sluice.internal.compiler.ir.interpreter;

import static dev.sluice.internal.compiler.ast.Type.Scalar.UINT;
import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.EffectVisitor;
import dev.sluice.internal.compiler.ir.MemoryAccess;
import dev.sluice.internal.compiler.ir.Op;
import dev.sluice.internal.compiler.ir.Port;
import dev.sluice.internal.compiler.ir.Storage;
import dev.sluice.internal.compiler.ir.Value;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Runs effects as one work-item. It throws an {@link IllegalStateException} at an access that is
 * out of bounds or misaligned.
 */
public final class Interpreter implements EffectVisitor {
  /** Why a work-item has stopped. */
  public enum Stop {
    ENDED,
    /** It goes on after the barrier. */
    AT_BARRIER,
    /** It tries the read again when it goes on. */
    CHANNEL_EMPTY,
    OUT_OF_STEPS
  }

  /** A list of effects that is being run, and the loop or block that it belongs to. */
  private static final class Activation {
    final @Nullable Effect owner;
    final List<Effect> effects;
    int next;

    Activation(@Nullable Effect owner, List<Effect> effects) {
      this.owner = owner;
      this.effects = effects;
    }
  }

  private final Environment environment;
  private final Map<Value, long[]> variables = new HashMap<>();
  private final Map<Storage, long[][]> arrays = new HashMap<>();
  private final Deque<Activation> stack = new ArrayDeque<>();
  private final Evaluator values;
  private @Nullable Stop stop;

  public Interpreter(List<Effect> effects, Environment environment) {
    this.environment = environment;
    Map<Value, long[]> set = variables;
    values =
        new Evaluator(
            leaf ->
                leaf.op instanceof Op.Given given
                    ? environment.input(given.input())
                    : requireNonNull(set.get(leaf), leaf::toString));
    stack.push(new Activation(null, effects));
  }

  /** Goes on for at most so many effects and iterations. */
  public Stop run(long steps) {
    stop = null;
    for (long left = steps; stop == null && left > 0 && !stack.isEmpty(); left--) {
      Activation top = stack.element();
      if (top.next == top.effects.size()) {
        finish(stack.pop());
        continue;
      }
      Effect effect = top.effects.get(top.next++);
      if (values.scalar(effect.guard()) != 0) {
        effect.accept(this);
      } else {
        effect.gives().forEach(this::zero);
      }
    }
    return stop != null ? stop : stack.isEmpty() ? Stop.ENDED : Stop.OUT_OF_STEPS;
  }

  private void zero(Value variable) {
    variables.put(variable, new long[variable.type.lanes()]);
  }

  /** All states change at once. */
  private void iterate(Effect.Loop loop, Function<Effect.Carried, Value> source) {
    List<long[]> states = loop.carried().stream().map(source).map(values::of).toList();
    IntStream.range(0, states.size())
        .forEach(i -> variables.put(loop.carried().get(i).variable(), states.get(i)));
    values.forget();
    stack.push(new Activation(loop, loop.body()));
  }

  private void finish(Activation ended) {
    if (ended.owner instanceof Effect.Loop loop) {
      if (values.scalar(loop.again()) != 0) {
        iterate(loop, Effect.Carried::next);
      } else {
        loop.results()
            .forEach(result -> variables.put(result.variable(), values.of(result.last())));
      }
    }
  }

  private long[][] cells(Storage.Array array) {
    return arrays.computeIfAbsent(array, key -> new long[(int) array.size()][array.cell().lanes()]);
  }

  private int offset(MemoryAccess.Place place, long extent, long size) {
    long offset = values.scalar(place.offset());
    if (offset < 0
        || offset > size - extent
        || (!place.storage().isOwn() && offset % place.alignment() != 0)) {
      throw new IllegalStateException(
          "an access at "
              + offset
              + " of "
              + size
              + " in '"
              + place.storage().name()
              + "' is out of bounds or not aligned to "
              + place.alignment());
    }
    return (int) offset;
  }

  private long[] read(MemoryAccess.Place place, Type type) {
    if (place.storage() instanceof Storage.Array array) {
      return cells(array)[offset(place, 1, array.size())];
    }
    ByteBuffer memory = environment.memory(place.storage());
    return Evaluator.read(memory, offset(place, Storage.bytes(type), memory.capacity()), type);
  }

  private void write(MemoryAccess.Place place, Type type, long[] value) {
    if (place.storage() instanceof Storage.Array array) {
      cells(array)[offset(place, 1, array.size())] = value;
    } else {
      ByteBuffer memory = environment.memory(place.storage());
      Evaluator.write(memory, offset(place, Storage.bytes(type), memory.capacity()), type, value);
    }
  }

  @Override
  public void load(MemoryAccess.Load load) {
    variables.put(load.value(), read(load.place(), load.value().type));
  }

  @Override
  public void store(MemoryAccess.Store store) {
    write(store.place(), store.value().type, values.of(store.value()));
  }

  @Override
  public void atomic(Effect.Atomic atomic) {
    long before = read(atomic.place(), UINT)[0];
    long operand = values.scalar(atomic.operand());
    long after =
        switch (atomic.kind()) {
          case ADD -> before + operand;
          case MIN -> Math.min(before, operand);
          case XCHG -> operand;
        };
    write(atomic.place(), UINT, new long[] {after});
    variables.put(atomic.before(), new long[] {before});
  }

  @Override
  public void transfer(Effect.Transfer transfer) {
    Port port = transfer.port();
    Deque<byte[]> channel =
        environment.channel(port.channel(), port.indexes().stream().map(values::scalar).toList());
    boolean moves = port.writes() || !channel.isEmpty();
    if (!moves && transfer.moved() == null) {
      stack.element().next--;
      stop = Stop.CHANNEL_EMPTY;
      return;
    }
    ByteBuffer element =
        ByteBuffer.wrap(moves && !port.writes() ? channel.remove() : new byte[(int) port.bytes()]);
    for (Effect.Piece piece : transfer.pieces()) {
      if (port.writes()) {
        Evaluator.write(
            element, (int) piece.offset(), piece.value().type, values.of(piece.value()));
      } else {
        variables.put(
            piece.value(), Evaluator.read(element, (int) piece.offset(), piece.value().type));
      }
    }
    if (port.writes()) {
      channel.add(element.array());
    }
    if (transfer.moved() != null) {
      variables.put(transfer.moved(), new long[] {moves ? 1 : 0});
    }
  }

  @Override
  public void move(Effect.Move move) {
    long[][] cells = cells(move.array());
    System.arraycopy(
        cells,
        (int) (move.from() + move.distance()),
        cells,
        (int) move.from(),
        (int) (move.to() - move.from()));
  }

  @Override
  public void fill(Effect.Fill fill) {
    Arrays.fill(cells(fill.array()), (int) fill.from(), (int) fill.to(), values.of(fill.value()));
  }

  @Override
  public void barrier(Effect.Barrier barrier) {
    stop = Stop.AT_BARRIER;
  }

  @Override
  public void check(Effect.Check check) {}

  @Override
  public void report(Effect.Report report) {
    environment.report(report.fields().stream().map(values::scalar).toList());
  }

  @Override
  public void loop(Effect.Loop loop) {
    iterate(loop, Effect.Carried::first);
  }

  @Override
  public void block(Effect.Block block) {
    stack.push(new Activation(block, block.body()));
  }

  @Override
  public void exit(Effect.Exit exit) {
    while (!(stack.element().owner instanceof Effect.Block)) {
      stack.pop();
    }
    stack.pop();
  }
}
