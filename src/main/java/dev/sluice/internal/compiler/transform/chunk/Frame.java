package dev.sluice.internal.compiler.transform.chunk;

import static dev.sluice.internal.compiler.ast.Type.Scalar.INT;
import static dev.sluice.internal.compiler.ast.Type.Scalar.LONG;
import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.ast.Layout;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ir.Builder;
import dev.sluice.internal.compiler.ir.MemoryAccess;
import dev.sluice.internal.compiler.ir.Storage;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.language.Operator;
import dev.sluice.internal.compiler.transform.Window;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;

/**
 * The layout of saved state: named numbers, variables and arrays. Both generated code and the host
 * take their offsets from here.
 */
public final class Frame {
  /**
   * A frame as code reaches it.
   *
   * @param start the place of the first of so many interleaved frames
   * @param lane which of them it is
   */
  record At(Frame frame, Storage storage, Value start, int lanes, Value lane) {
    private MemoryAccess.Place place(Object key, int bytes) {
      return new MemoryAccess.Place(
          storage, start.plus(lane.times(bytes)).plus(frame.offset(key) * lanes), bytes);
    }

    /** Returns the place of a number or a variable. */
    MemoryAccess.Place place(Object key) {
      return place(key, Storage.bytes(frame.type(key)));
    }

    Value get(Builder out, Object key) {
      return out.load(frame.type(key), place(key));
    }

    void set(Builder out, Object key, Value value) {
      out.store(place(key), value.as(frame.type(key)));
    }

    void set(Builder out, Object key, long number) {
      set(out, key, Value.of(frame.type(key), number));
    }

    /** Returns the place of a cell in a window's buffer. */
    MemoryAccess.Place cell(Window window, Value index) {
      int bytes = Storage.bytes(window.array().cell());
      int grain = window.grain();
      MemoryAccess.Place first = place(window, grain * bytes);
      if (1L << Math.min(30, index.base().trailingZeros) >= grain) {
        long within = Math.floorMod(index.addend(), grain);
        return new MemoryAccess.Place(
                storage,
                first.offset().plus(index.plus(-within).times((long) lanes * bytes)),
                first.alignment())
            .plus(within * bytes);
      }
      return new MemoryAccess.Place(
          storage,
          first
              .offset()
              .plus(
                  (lanes == 1
                          ? index
                          : index
                              .apply(Operator.AND, -grain)
                              .times(lanes)
                              .plus(index.apply(Operator.AND, grain - 1)))
                      .times(bytes)),
          bytes);
    }

    /** Returns where a window starts. */
    Value start(Builder out, Window window) {
      return window.slack() == 0
          ? Value.of(0)
          : get(out, window.start()).apply(Operator.AND, -window.grain()).as(LONG);
    }
  }

  private final Map<Object, Long> offsets = new HashMap<>();
  private final Map<Object, Type> types = new HashMap<>();
  private long bytes;
  private int alignment = 1;

  /** Adds a number or a variable, unless it is there. */
  void add(Object key, Type type) {
    if (types.putIfAbsent(key, type) == null) {
      reserve(key, Storage.bytes(type), Storage.bytes(type));
    }
  }

  void add(Window window) {
    if (window.slack() > 0) {
      add(window.start(), INT);
    }
    reserve(window, window.bytes(), Layout.LARGEST_ALIGNMENT);
  }

  /** Makes a key another name for a slot. */
  void alias(Object key, Object known) {
    offsets.put(key, offset(known));
    types.put(key, type(known));
  }

  private void reserve(Object key, long size, int own) {
    alignment = Math.max(alignment, own);
    offsets.put(key, Layout.roundUp(bytes, own));
    bytes = offset(key) + size;
  }

  private Type type(Object key) {
    return requireNonNull(types.get(key));
  }

  public boolean has(Object key) {
    return offsets.containsKey(key);
  }

  public long offset(Object key) {
    return requireNonNull(offsets.get(key));
  }

  /** Returns its size so far, as a multiple of any alignment that it needs. */
  public long bytes() {
    return Layout.roundUp(bytes, alignment);
  }

  At at(Storage storage, Value start) {
    return new At(this, storage, start, 1, Value.of(0));
  }

  /** Reads an integer from the host's copy of a frame. */
  public long get(ByteBuffer frame, Object key) {
    return Storage.bytes(type(key)) == 8
        ? frame.getLong((int) offset(key))
        : Integer.toUnsignedLong(frame.getInt((int) offset(key)));
  }

  public void put(ByteBuffer frame, Object key, long value) {
    if (Storage.bytes(type(key)) == 8) {
      frame.putLong((int) offset(key), value);
    } else {
      frame.putInt((int) offset(key), (int) value);
    }
  }
}
