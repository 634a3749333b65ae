package dev.sluice.internal.compiler.ir;

import dev.sluice.internal.compiler.language.Operator;
import dev.sluice.internal.compiler.rewrite.Generated;
import dev.sluice.internal.compiler.source.Position;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A step of a work-item. Steps happen in their order, and each only where its guard holds. One that
 * does not happen defines its variables as zeros. A variable has one definition, and may be used by
 * what follows that in the same list, at any depth.
 */
public sealed interface Effect
    permits MemoryAccess,
        Effect.Atomic,
        Effect.Transfer,
        Effect.Move,
        Effect.Fill,
        Effect.Barrier,
        Effect.Check,
        Effect.Report,
        Effect.Loop,
        Effect.Block,
        Effect.Exit {
  void accept(EffectVisitor visitor);

  Value guard();

  /** Returns the values that it uses before it starts, its guard first. */
  default List<Value> uses() {
    return List.of(guard());
  }

  /** Returns the variables that it defines for what follows it. */
  default List<Value> gives() {
    return List.of();
  }

  /** Returns the effects within it. */
  default List<Effect> body() {
    return List.of();
  }

  /** Returns the storage that it changes, if any. */
  default @Nullable Storage changed() {
    return null;
  }

  /**
   * Returns it with another guard, and with each other value that it uses or defines replaced. The
   * effects of a body stay as they are.
   */
  Effect map(Value guard, UnaryOperator<Value> change);

  default Effect withGuard(Value guard) {
    return map(guard, UnaryOperator.identity());
  }

  /** Returns whether it leaves something in memory that others can see. */
  default boolean isVisibleStore() {
    return changed() != null && !changed().isOwn();
  }

  /** Changes a {@code uint} in one step, and defines a variable as what it was before. */
  record Atomic(Value guard, Kind kind, MemoryAccess.Place place, Value operand, Value before)
      implements Effect {
    /** The changes, by OpenCL's names. */
    public enum Kind {
      ADD,
      MIN,
      XCHG
    }

    @Override
    public void accept(EffectVisitor visitor) {
      visitor.atomic(this);
    }

    @Override
    public List<Value> uses() {
      return List.of(guard, place.offset(), operand);
    }

    @Override
    public List<Value> gives() {
      return List.of(before);
    }

    @Override
    public Storage changed() {
      return place.storage();
    }

    @Override
    public Atomic map(Value guard, UnaryOperator<Value> change) {
      return new Atomic(
          guard, kind, place.map(change), change.apply(operand), change.apply(before));
    }
  }

  /** A number or a vector at some byte of a channel's element. */
  record Piece(long offset, Value value) {}

  /**
   * A read or a write of one element of a channel. Its other bytes are padding.
   *
   * @param moved says whether a call that does not block has succeeded, and is null for one that
   *     blocks
   */
  record Transfer(Value guard, Port port, List<Piece> pieces, @Nullable Value moved, Position at)
      implements Effect {
    private Stream<Value> values(boolean wanted) {
      return wanted ? pieces.stream().map(Piece::value) : Stream.empty();
    }

    /** Returns the byte of the element at which one of its values lies. */
    public long offsetOf(Value value) {
      return pieces.stream()
          .filter(piece -> piece.value.equals(value))
          .findFirst()
          .orElseThrow()
          .offset;
    }

    public Value valueAt(long offset) {
      return pieces.stream()
          .filter(piece -> piece.offset == offset)
          .findFirst()
          .orElseThrow()
          .value;
    }

    public boolean polls() {
      return moved != null;
    }

    public Transfer withPieces(List<Piece> others) {
      return new Transfer(guard, port, others, moved, at);
    }

    @Override
    public void accept(EffectVisitor visitor) {
      visitor.transfer(this);
    }

    @Override
    public List<Value> uses() {
      return Stream.concat(Stream.of(guard), values(port.writes())).toList();
    }

    @Override
    public List<Value> gives() {
      return Stream.concat(Stream.ofNullable(moved), values(!port.writes())).toList();
    }

    @Override
    public Transfer map(Value guard, UnaryOperator<Value> change) {
      return new Transfer(
          guard,
          port,
          pieces.stream().map(piece -> new Piece(piece.offset, change.apply(piece.value))).toList(),
          moved == null ? null : change.apply(moved),
          at);
    }
  }

  /**
   * Gives each cell from one to before another the value that lay {@code distance} cells further
   * on.
   */
  record Move(Value guard, Storage.Array array, long from, long to, long distance)
      implements Effect {
    @Override
    public void accept(EffectVisitor visitor) {
      visitor.move(this);
    }

    @Override
    public Storage changed() {
      return array;
    }

    @Override
    public Move map(Value guard, UnaryOperator<Value> change) {
      return new Move(guard, array, from, to, distance);
    }
  }

  /** Gives each cell from one to before another one value. */
  record Fill(Value guard, Storage.Array array, long from, long to, Value value) implements Effect {
    /** Returns whether it is sure to replace all that its array holds. */
    public boolean isWhole() {
      return guard.is(1) && to - from == array.size();
    }

    @Override
    public void accept(EffectVisitor visitor) {
      visitor.fill(this);
    }

    @Override
    public List<Value> uses() {
      return List.of(guard, value);
    }

    @Override
    public Storage changed() {
      return array;
    }

    @Override
    public Fill map(Value guard, UnaryOperator<Value> change) {
      return new Fill(guard, array, from, to, change.apply(value));
    }
  }

  /**
   * Where the work-items of a group wait for each other.
   *
   * @param ordersMemory is false where they only keep in step on their channels
   */
  record Barrier(Value guard, boolean ordersMemory, Position at) implements Effect {
    @Override
    public void accept(EffectVisitor visitor) {
      visitor.barrier(this);
    }

    @Override
    public Barrier map(Value guard, UnaryOperator<Value> change) {
      return new Barrier(guard, ordersMemory, at);
    }
  }

  /**
   * Says that so many bytes or elements from an offset on should lie within a length. It does
   * nothing; checked mode turns it into a {@link Report}.
   *
   * @param unit how many of them are one element in a message
   * @param item the work-item's three global ids
   */
  record Check(
      Value guard,
      String name,
      Value offset,
      long extent,
      long unit,
      Value length,
      boolean writes,
      List<Value> item,
      Position at)
      implements Effect {
    public Value isTooLow() {
      return offset.apply(Operator.LESS, 0);
    }

    public Value isTooHigh() {
      return offset.apply(Operator.GREATER, length.plus(-extent));
    }

    @Override
    public void accept(EffectVisitor visitor) {
      visitor.check(this);
    }

    @Override
    public List<Value> uses() {
      return Generated.concat(List.of(guard, offset, length), item);
    }

    @Override
    public Check map(Value guard, UnaryOperator<Value> change) {
      return new Check(
          guard,
          name,
          change.apply(offset),
          extent,
          unit,
          change.apply(length),
          writes,
          item.stream().map(change).toList(),
          at);
    }
  }

  /**
   * Notes a bad access in a launch's record, unless one has been noted. So its order does not
   * matter, but it must not happen on a guess.
   */
  record Report(Value guard, Storage records, List<Value> fields) implements Effect {
    @Override
    public void accept(EffectVisitor visitor) {
      visitor.report(this);
    }

    @Override
    public List<Value> uses() {
      return Generated.concat(List.of(guard), fields);
    }

    @Override
    public Storage changed() {
      return records;
    }

    @Override
    public Report map(Value guard, UnaryOperator<Value> change) {
      return new Report(guard, records, fields.stream().map(change).toList());
    }
  }

  /**
   * A variable with one value in a loop's first iteration, and another in the iteration that
   * follows.
   */
  record Carried(Value variable, Value first, Value next) {}

  /** A variable that has after a loop what a value was in its last iteration. */
  record Result(Value variable, Value last) {}

  /**
   * Runs its body once, and again while {@code again} holds at its end. Guards in the body do not
   * repeat the loop's own. It equals only itself.
   */
  record Loop(
      Value guard,
      List<Carried> carried,
      List<Effect> body,
      Value again,
      List<Result> results,
      Position at)
      implements Effect {
    @Override
    public void accept(EffectVisitor visitor) {
      visitor.loop(this);
    }

    @Override
    public List<Value> uses() {
      return Stream.concat(Stream.of(guard), carried.stream().map(Carried::first)).toList();
    }

    /** Returns the values that it uses at the end of an iteration. */
    public List<Value> usesAtEnd() {
      return Stream.of(
              Stream.of(again),
              carried.stream().map(Carried::next),
              results.stream().map(Result::last))
          .flatMap(part -> part)
          .toList();
    }

    @Override
    public List<Value> gives() {
      return results.stream().map(Result::variable).toList();
    }

    public List<Value> states() {
      return carried.stream().map(Carried::variable).toList();
    }

    public Loop withBody(List<Effect> changed) {
      return new Loop(guard, carried, changed, again, results, at);
    }

    /** Returns the effects of a class in its body, at any depth. */
    public <T extends Effect> List<T> all(Class<T> kind) {
      return Effects.all(body, kind);
    }

    @Override
    public Loop map(Value guard, UnaryOperator<Value> change) {
      return new Loop(
          guard,
          carried.stream()
              .map(
                  state ->
                      new Carried(
                          change.apply(state.variable),
                          change.apply(state.first),
                          change.apply(state.next)))
              .toList(),
          body,
          change.apply(again),
          results.stream()
              .map(result -> new Result(change.apply(result.variable), change.apply(result.last)))
              .toList(),
          at);
    }

    @Override
    public boolean equals(@Nullable Object other) {
      return this == other;
    }

    @Override
    public int hashCode() {
      return System.identityHashCode(this);
    }
  }

  /** Runs its body, up to the first {@link Exit} that happens. */
  record Block(Value guard, List<Effect> body) implements Effect {
    @Override
    public void accept(EffectVisitor visitor) {
      visitor.block(this);
    }

    @Override
    public Block map(Value guard, UnaryOperator<Value> change) {
      return new Block(guard, body);
    }
  }

  /** Ends the innermost {@link Block} around it. */
  record Exit(Value guard) implements Effect {
    @Override
    public void accept(EffectVisitor visitor) {
      visitor.exit(this);
    }

    @Override
    public Exit map(Value guard, UnaryOperator<Value> change) {
      return new Exit(guard);
    }
  }
}
