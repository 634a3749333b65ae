package dev.sluice.internal.compiler.ir;

import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.source.Position;
import java.util.List;
import java.util.function.UnaryOperator;

/** A load or a store. */
public sealed interface MemoryAccess extends Effect {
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

  Place place();

  Value value();

  Position at();

  /** Returns the same access at another place. */
  MemoryAccess to(Place other);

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
  default boolean isApartFrom(MemoryAccess other) {
    long distance = other.offset().addend() - offset().addend();
    return !storage().equals(other.storage())
        || (offset().base().equals(other.offset().base())
            && (distance >= extent() || -distance >= other.extent()));
  }

  /** Defines a variable as what lies at a place. */
  record Load(Value guard, Place place, Value value, Position at) implements MemoryAccess {
    @Override
    public void accept(EffectVisitor visitor) {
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
  record Store(Value guard, Place place, Value value, Position at) implements MemoryAccess {
    @Override
    public void accept(EffectVisitor visitor) {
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
}
