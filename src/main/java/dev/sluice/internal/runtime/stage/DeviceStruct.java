package dev.sluice.internal.runtime.stage;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.rewrite.ShippedStruct;
import java.util.HashMap;
import java.util.Map;

/** The host's copy of a struct from scheduler.cl, all of whose fields are ulongs. */
public final class DeviceStruct {
  final long[] values;
  private final Map<String, Integer> places;

  /** Finds the places of a struct's fields, with those of nested structs under their own names. */
  static Map<String, Integer> places(Type struct) {
    Map<String, Integer> places = new HashMap<>();
    ShippedStruct layout = new ShippedStruct(struct);
    for (Variable field : ((Type.Tagged) struct.bare()).members()) {
      int word = layout.offset(field.name()) / Long.BYTES;
      places.put(field.name(), word);
      if (field.type().isStruct()) {
        places(field.type()).forEach((name, inner) -> places.put(name, word + inner));
      }
    }
    places.put("", layout.bytes() / Long.BYTES);
    return places;
  }

  DeviceStruct(Map<String, Integer> places) {
    this.places = places;
    values = new long[place("")];
  }

  private int place(String field) {
    return requireNonNull(places.get(field));
  }

  public long get(String field) {
    return values[place(field)];
  }

  public void set(String field, long value) {
    set(field, 0, value);
  }

  void set(String field, int index, long value) {
    values[place(field) + index] = value;
  }

  void add(String field, long amount) {
    values[place(field)] += amount;
  }

  /** Returns a count, and sets it to zero. */
  long take(String field) {
    long value = get(field);
    set(field, 0);
    return value;
  }
}
