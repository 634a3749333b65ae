package dev.sluice.internal.compiler.opencl2;

import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.rewrite.Library;
import dev.sluice.internal.compiler.rewrite.ShippedStruct;
import java.util.Map;

/**
 * What the host and the passes know of enqueue.cl: its structs, and the numbers that it gets from
 * here.
 */
public final class ChildQueue {
  /** In the place of a block's number: the record is a marker. */
  public static final int MARKER = -1;

  /** In the place of a block's number: the record sets a user event. */
  public static final int SET_EVENT = -2;

  /** A failure: a record found no room. */
  public static final int FULL = 1;

  /** A failure: a child gave up retrying a pipe call. */
  public static final int GAVE_UP = 2;

  private ChildQueue() {}

  public static Map<String, String> macros() {
    return Map.of("SET_EVENT", "(" + SET_EVENT + ")", "QUEUE_FULL", String.valueOf(FULL));
  }

  /** Returns a struct of enqueue.cl. */
  public static ShippedStruct struct(String name) {
    return ShippedStruct.of(Parsed.UNIT, name);
  }

  /** Parses the file when the first struct is asked for. */
  private static final class Parsed {
    static final Unit UNIT =
        Library.shipped("enqueue.cl", Map.of("BASES", "1", "sluice_item", "int"));
  }
}
