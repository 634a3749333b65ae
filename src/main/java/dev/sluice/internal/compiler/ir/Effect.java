package dev.sluice.internal.compiler.ir;

import dev.sluice.internal.compiler.source.Position;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A step of the normal form. It happens only where its guard holds; there is no other branching.
 */
public sealed interface Effect {
  Value guard();

  /** Returns the values that it uses. Those of a loop's body are not among them. */
  List<Value> uses();

  /** Returns the variables that it defines. */
  default List<Value> gives() {
    return List.of();
  }

  /** A load into a variable, or a store of a value. */
  record Access(
      boolean stores, Value guard, Storage storage, Value offset, Value value, Position at)
      implements Effect {
    @Override
    public List<Value> uses() {
      return stores ? List.of(guard, offset, value) : List.of(guard, offset);
    }

    @Override
    public List<Value> gives() {
      return stores ? List.of() : List.of(value);
    }

    /** Returns whether two accesses are sure to touch different places. */
    public boolean isApartFrom(Access other) {
      long distance = other.offset.addend() - offset.addend();
      return !storage.equals(other.storage)
          || (Objects.equals(offset.base(), other.offset.base())
              && (distance >= extent() || -distance >= other.extent()));
    }

    /** Returns the cells or bytes that it touches. */
    public int extent() {
      return storage.isOwn() ? 1 : Storage.bytes(value.type);
    }
  }

  /** A number or a vector at some byte of a channel's element. */
  record Piece(long offset, Value value) {}

  /**
   * A read or a write of one element.
   *
   * @param moved says whether a call that does not block has succeeded
   */
  record Transfer(Value guard, Port port, List<Piece> pieces, @Nullable Value moved, Position at)
      implements Effect {
    private Stream<Value> values(boolean wanted) {
      return wanted ? pieces.stream().map(Piece::value) : Stream.empty();
    }

    @Override
    public List<Value> uses() {
      return Stream.concat(Stream.of(guard), values(port.writes())).toList();
    }

    @Override
    public List<Value> gives() {
      return Stream.concat(Stream.ofNullable(moved), values(!port.writes())).toList();
    }
  }

  /** Gives each cell of a range the value that lay {@code distance} cells further on. */
  record Move(Value guard, Storage storage, long from, long to, long distance) implements Effect {
    @Override
    public List<Value> uses() {
      return List.of(guard);
    }
  }

  /** Gives each cell of a range one value. */
  record Fill(Value guard, Storage storage, long from, long to, Value value) implements Effect {
    @Override
    public List<Value> uses() {
      return List.of(guard, value);
    }
  }

  /**
   * Where the work-items of a group wait for each other: at a barrier, or to keep in step on a
   * channel.
   */
  record Meeting(Value guard, boolean barrier, Position at) implements Effect {
    @Override
    public List<Value> uses() {
      return List.of(guard);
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
   * repeat the loop's own.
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

    public Loop withBody(List<Effect> changed) {
      return new Loop(guard, carried, changed, again, results, at);
    }

    /** Returns the effects of a class in its body, at any depth. */
    public <T extends Effect> List<T> all(Class<T> kind) {
      return Effect.all(body, kind);
    }

    @Override
    public boolean equals(@Nullable Object other) {
      return this == other;
    }

    @Override
    public int hashCode() {
      return again.number;
    }
  }

  /** Returns the storage that it changes, if any. */
  default @Nullable Storage changed() {
    return this instanceof Access access && access.stores
        ? access.storage
        : this instanceof Move move
            ? move.storage
            : this instanceof Fill fill ? fill.storage : null;
  }

  /** Returns this effect with each value that it uses or defines replaced, at any depth. */
  default Effect map(UnaryOperator<Value> change) {
    Value guard = change.apply(guard());
    if (this instanceof Access access) {
      return new Access(
          access.stores,
          guard,
          access.storage,
          change.apply(access.offset),
          change.apply(access.value),
          access.at);
    }
    if (this instanceof Transfer transfer) {
      return new Transfer(
          guard,
          transfer.port,
          transfer.pieces.stream()
              .map(piece -> new Piece(piece.offset, change.apply(piece.value)))
              .toList(),
          transfer.moved,
          transfer.at);
    }
    if (this instanceof Move move) {
      return new Move(guard, move.storage, move.from, move.to, move.distance);
    }
    if (this instanceof Fill fill) {
      return new Fill(guard, fill.storage, fill.from, fill.to, change.apply(fill.value));
    }
    if (this instanceof Meeting meeting) {
      return new Meeting(guard, meeting.barrier, meeting.at);
    }
    Loop loop = (Loop) this;
    return new Loop(
        guard,
        loop.carried.stream()
            .map(
                state ->
                    new Carried(
                        change.apply(state.variable),
                        change.apply(state.first),
                        change.apply(state.next)))
            .toList(),
        map(loop.body, change),
        change.apply(loop.again),
        loop.results.stream()
            .map(result -> new Result(change.apply(result.variable), change.apply(result.last)))
            .toList(),
        loop.at);
  }

  /**
   * Maps effects, and drops those whose guards turn out false. What they would give is then zero.
   */
  static List<Effect> map(List<Effect> effects, UnaryOperator<Value> change) {
    return effects.stream()
        .map(effect -> effect.map(change))
        .filter(effect -> !effect.guard().is(0))
        .toList();
  }

  /** Returns the effects of a class at any depth, each loop before its body. */
  static <T extends Effect> List<T> all(List<Effect> effects, Class<T> kind) {
    List<T> found = new ArrayList<>();
    for (Effect effect : effects) {
      if (kind.isInstance(effect)) {
        found.add(kind.cast(effect));
      }
      if (effect instanceof Loop loop) {
        found.addAll(loop.all(kind));
      }
    }
    return found;
  }

  /** Returns all values that effects use, at any depth. */
  static List<Value> uses(List<Effect> effects) {
    return all(effects, Effect.class).stream()
        .flatMap(
            effect ->
                Stream.concat(
                    effect.uses().stream(),
                    effect instanceof Loop loop ? loop.usesAtEnd().stream() : Stream.empty()))
        .toList();
  }

  /** Replaces each effect at any depth by what a rule gives for it. A loop's body goes first. */
  static List<Effect> rewrite(List<Effect> effects, Function<Effect, List<? extends Effect>> rule) {
    List<Effect> result = new ArrayList<>();
    effects.forEach(
        effect ->
            result.addAll(
                rule.apply(
                    effect instanceof Loop loop
                        ? loop.withBody(rewrite(loop.body, rule))
                        : effect)));
    return result;
  }
}
