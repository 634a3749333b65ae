package dev.sluice.internal.compiler.ir;

import dev.sluice.internal.compiler.ast.Space;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.bounds.BoundsChecks;

/**
 * Memory that a stage addresses. Its own arrays have cells of one type, and are addressed by cell.
 * All other storage is addressed by byte.
 *
 * @param name the name of its pointer or array in generated code
 * @param space NONE for one of the stage's own arrays, and PRIVATE for a struct that is passed by
 *     value
 * @param size its cells or bytes, or 0 where only a launch knows them
 * @param source the variable or parameter that it is, or is a part of
 */
public record Storage(String name, Space space, Type cell, long size, Variable source) {
  public boolean isOwn() {
    return space == Space.NONE;
  }

  /**
   * Returns whether it holds the records of checked mode. A store there notes a bad access, unless
   * one has been noted. So its order does not matter, but it must not be made on a guess.
   */
  public boolean isRecord() {
    return source.name().equals(BoundsChecks.RECORDS);
  }

  public boolean isTable() {
    return space == Space.CONSTANT && source.kind() == Variable.Kind.PROGRAM;
  }

  /** Returns the bytes that a value of a type takes in memory. */
  public static int bytes(Type type) {
    return type.scalar().bytes() * (type.lanes() == 3 ? 4 : type.lanes());
  }

  public boolean isVolatile() {
    return !isOwn() && source.type().pointee().has("volatile");
  }
}
