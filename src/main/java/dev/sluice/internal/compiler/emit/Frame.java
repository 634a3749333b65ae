package dev.sluice.internal.compiler.emit;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.ast.Layout;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ir.Storage;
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
   * @param pointer to the bytes of the first of so many interleaved frames
   * @param lane which of them it is
   */
  public record At(Frame frame, String pointer, int lanes, String lane) {
    private String address(Object key, long bytes) {
      return pointer
          + " + "
          + frame.offset(key) * lanes
          + (lanes == 1 ? "" : " + " + lane + " * " + bytes);
    }

    /** Returns a number or a variable as something to read or assign. */
    public String slot(Object key) {
      Type type = requireNonNull(frame.types.get(key));
      return "(*(global " + Code.stored(type) + " *)(" + address(key, Storage.bytes(type)) + "))";
    }

    /** Returns the address of an array's buffer. */
    public String buffer(Arrangement array) {
      return address(array, (long) array.grain() * Storage.bytes(array.storage().cell()));
    }

    /** Returns where an array's window starts. */
    public String start(Arrangement array) {
      return array.slack() == 0 ? "0" : slot(array.start());
    }
  }

  private final Map<Object, Long> offsets = new HashMap<>();
  private final Map<Object, Type> types = new HashMap<>();
  private long bytes;
  private int alignment = 1;

  /** Adds a number or a variable, unless it is there. */
  public void add(Object key, Type type) {
    if (types.putIfAbsent(key, type) == null) {
      reserve(key, Storage.bytes(type), Storage.bytes(type));
    }
  }

  public void add(Arrangement array) {
    if (array.slack() > 0) {
      add(array.start(), Type.Scalar.INT);
    }
    reserve(array, array.bytes(), Layout.LARGEST_ALIGNMENT);
  }

  /** Makes a key another name for a slot. */
  public void alias(Object key, Object known) {
    offsets.put(key, offset(known));
    types.put(key, requireNonNull(types.get(known)));
  }

  private void reserve(Object key, long size, int own) {
    alignment = Math.max(alignment, own);
    offsets.put(key, Layout.roundUp(bytes, own));
    bytes = offset(key) + size;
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

  public At at(String pointer) {
    return new At(this, pointer, 1, "0");
  }

  /** Reads an integer from the host's copy of a frame. */
  public long get(ByteBuffer frame, Object key) {
    return Storage.bytes(requireNonNull(types.get(key))) == 8
        ? frame.getLong((int) offset(key))
        : Integer.toUnsignedLong(frame.getInt((int) offset(key)));
  }

  public void put(ByteBuffer frame, Object key, long value) {
    if (Storage.bytes(requireNonNull(types.get(key))) == 8) {
      frame.putLong((int) offset(key), value);
    } else {
      frame.putInt((int) offset(key), (int) value);
    }
  }
}
