package dev.sluice.internal.compiler.ir;

import dev.sluice.internal.compiler.ast.Operator;
import dev.sluice.internal.compiler.ast.Type;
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
public sealed interface Effect {
  /** One method for each kind of effect, so that the compiler finds a forgotten one. */
  interface Visitor {
    void load(Load load);

    void store(Store store);

    void atomic(Atomic atomic);

    void transfer(Transfer transfer);

    void move(Move move);

    void fill(Fill fill);

    void barrier(Barrier barrier);

    void check(Check check);

    void report(Report report);

    void loop(Loop loop);

    void block(Block block);

    void exit(Exit exit);
  }

  void accept(Visitor visitor);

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

  /**
   * Where an access goes. It must lie within its storage.
   *
   * @param offset a {@code long} that counts the cells of an array, and else bytes
   * @param alignment a power of two that divides the address, which may be more or less than the
   *     accessed type asks for
   */
  record Place(Storage storage, Value offset, int alignment) {
    /** Returns a place that has the alignment of a type. */
    public static Place of(Storage storage, Value offset, Type type) {
      return new Place(storage, offset, Storage.bytes(type));
    }

    public Place map(UnaryOperator<Value> change) {
      return new Place(storage, change.apply(offset), alignment);
    }

    /** Returns the place so many bytes further on. */
    public Place plus(long bytes) {
      return new Place(storage, offset.plus(bytes), (int) Long.lowestOneBit(bytes | alignment));
    }

    /** Returns its alignment, with what its storage and its offset tell. */
    public int knownAlignment() {
      return (int)
          Math.max(
              alignment, Math.min(storage.alignment(), 1L << Math.min(30, offset.trailingZeros)));
    }
  }

  /** A load or a store. */
  sealed interface Access extends Effect {
    Place place();

    Value value();

    Position at();

    /** Returns the same access at another place. */
    Access to(Place other);

    default Storage storage() {
      return place().storage();
    }

    default Value offset() {
      return place().offset();
    }

    /** Returns the cells or bytes that it touches. */
    default int extent() {
      return storage().isOwn() ? 1 : Storage.bytes(value().type);
    }

    /**
     * Returns whether two accesses are sure to touch different places, where different storages do
     * not overlap.
     */
    default boolean isApartFrom(Access other) {
      long distance = other.offset().addend() - offset().addend();
      return !storage().equals(other.storage())
          || (offset().base().equals(other.offset().base())
              && (distance >= extent() || -distance >= other.extent()));
    }
  }

  /** Defines a variable as what lies at a place. */
  record Load(Value guard, Place place, Value value, Position at) implements Access {
    @Override
    public void accept(Visitor visitor) {
      visitor.load(this);
    }

    @Override
    public List<Value> uses() {
      return List.of(guard, offset());
    }

    @Override
    public List<Value> gives() {
      return List.of(value);
    }

    @Override
    public Load map(Value guard, UnaryOperator<Value> change) {
      return new Load(guard, place.map(change), change.apply(value), at);
    }

    @Override
    public Load to(Place other) {
      return new Load(guard, other, value, at);
    }
  }

  /** Puts a value at a place. */
  record Store(Value guard, Place place, Value value, Position at) implements Access {
    @Override
    public void accept(Visitor visitor) {
      visitor.store(this);
    }

    @Override
    public List<Value> uses() {
      return List.of(guard, offset(), value);
    }

    @Override
    public Storage changed() {
      return storage();
    }

    @Override
    public Store map(Value guard, UnaryOperator<Value> change) {
      return new Store(guard, place.map(change), change.apply(value), at);
    }

    @Override
    public Store to(Place other) {
      return new Store(guard, other, value, at);
    }
  }

  /** Changes a {@code uint} in one step, and defines a variable as what it was before. */
  record Atomic(Value guard, Kind kind, Place place, Value operand, Value before)
      implements Effect {
    /** The changes, by OpenCL's names. */
    public enum Kind {
      ADD,
      MIN,
      XCHG
    }

    @Override
    public void accept(Visitor visitor) {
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
    public void accept(Visitor visitor) {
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
    public void accept(Visitor visitor) {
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
    public void accept(Visitor visitor) {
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
    public void accept(Visitor visitor) {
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
    public void accept(Visitor visitor) {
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
    public void accept(Visitor visitor) {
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
    public void accept(Visitor visitor) {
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
    public void accept(Visitor visitor) {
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
    public void accept(Visitor visitor) {
      visitor.exit(this);
    }

    @Override
    public Exit map(Value guard, UnaryOperator<Value> change) {
      return new Exit(guard);
    }
  }
}
