package dev.sluice.internal.compiler.ir;

import static dev.sluice.internal.compiler.ast.Type.Scalar.UINT;

import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.source.Position;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * Writes effects one after the other. Each gets the conditions of the {@link #when} calls around it
 * as its guard. Not thread-safe.
 */
public final class Builder {
  private List<Effect> effects = new ArrayList<>();
  private Value guard = Value.TRUE;

  /** A number of one work-item that effects may change. */
  public final class Register {
    private final MemoryAccess.Place place;
    private final Type type;

    private Register(String name, Type type) {
      this.type = type;
      place = new MemoryAccess.Place(Storage.Array.register(name, type), Value.of(0), 1);
    }

    public Value get() {
      return load(type, place);
    }

    public void set(Value value) {
      store(place, value.as(type));
    }

    public void set(long number) {
      set(Value.of(type, number));
    }

    /** Adds to it, and returns what it was before. */
    public Value getAndAdd(Value more) {
      Value before = get();
      set(before.plus(more.as(type)));
      return before;
    }

    public Value getAndAdd(long more) {
      return getAndAdd(Value.of(type, more));
    }
  }

  /** Returns what has been written. */
  public List<Effect> effects() {
    return effects;
  }

  /** Returns a register that starts as zero. */
  public Register register(String name, Type type) {
    return new Register(name, type);
  }

  public Register register(String name, Value first) {
    Register register = register(name, first.type);
    register.set(first);
    return register;
  }

  /** The conditions stay in their order, so that the back end finds those that effects share. */
  private Value guarded(Value condition) {
    List<Value> given = guard.conjuncts();
    return guard.is(1)
        ? condition
        : condition.conjuncts().stream()
            .filter(part -> !given.contains(part))
            .reduce(guard, Value::and);
  }

  public void add(Effect effect) {
    effects.add(guard.is(1) ? effect : effect.withGuard(guarded(effect.guard())));
  }

  public void addAll(List<? extends Effect> more) {
    more.forEach(this::add);
  }

  /** Writes effects that happen only where a condition holds. */
  public void when(Value condition, Runnable body) {
    Value outer = guard;
    guard = guarded(condition);
    if (!guard.is(0)) {
      body.run();
    }
    guard = outer;
  }

  /**
   * Does so, and returns a value that they give. The variables in it are zeros where the condition
   * fails.
   */
  public Value when(Value condition, Type type, Supplier<Value> body) {
    Value[] result = {Value.of(type, 0)};
    when(condition, () -> result[0] = body.get());
    return result[0];
  }

  public Value load(Type type, MemoryAccess.Place place) {
    Value variable = Value.variable(type, place.storage().name());
    add(new MemoryAccess.Load(Value.TRUE, place, variable, Position.GENERATED));
    return variable;
  }

  public void store(MemoryAccess.Place place, Value value) {
    add(new MemoryAccess.Store(Value.TRUE, place, value, Position.GENERATED));
  }

  /** Returns what the place held before. */
  public Value atomic(Effect.Atomic.Kind kind, MemoryAccess.Place place, Value operand) {
    Value before = Value.variable(UINT, "before");
    add(new Effect.Atomic(Value.TRUE, kind, place, operand.as(UINT), before));
    return before;
  }

  public void barrier() {
    add(new Effect.Barrier(Value.TRUE, true, Position.GENERATED));
  }

  /** Returns the effects that some code writes, as a body of their own. */
  public List<Effect> nested(Runnable body) {
    List<Effect> outer = effects;
    Value outerGuard = guard;
    effects = new ArrayList<>();
    guard = Value.TRUE;
    body.run();
    List<Effect> inner = effects;
    effects = outer;
    guard = outerGuard;
    return inner;
  }

  /** Writes a loop that runs its body once, and again while that gives true. */
  public void repeat(Supplier<Value> body) {
    Value[] again = {Value.FALSE};
    List<Effect> inner = nested(() -> again[0] = body.get());
    add(new Effect.Loop(Value.TRUE, List.of(), inner, again[0], List.of(), Position.GENERATED));
  }

  /** Writes {@code for (i = from; i < to; i += step)}. */
  public void count(Value from, Value to, Value step, Consumer<Value> body) {
    when(
        from.lessThan(to),
        () -> {
          Value counter = Value.variable(from.type, "i");
          Value next = counter.plus(step);
          add(
              new Effect.Loop(
                  Value.TRUE,
                  List.of(new Effect.Carried(counter, from, next)),
                  nested(() -> body.accept(counter)),
                  next.lessThan(to),
                  List.of(),
                  Position.GENERATED));
        });
  }

  public void count(Value from, Value to, Consumer<Value> body) {
    count(from, to, Value.of(from.type, 1), body);
  }

  /** Writes effects that {@link #exit} can leave. */
  public void block(Runnable body) {
    add(new Effect.Block(Value.TRUE, nested(body)));
  }

  public void exit() {
    add(new Effect.Exit(Value.TRUE));
  }
}
