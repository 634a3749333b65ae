package dev.sluice.internal.compiler.rewrite;

import dev.sluice.internal.compiler.ast.Layout;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.source.Position;

/**
 * A struct that the host shares with the OpenCL C that Sluice ships. The host takes its layout from
 * there, so it is written once.
 */
public record ShippedStruct(Type type) {
  /** Returns the struct of a typedef. */
  public static ShippedStruct of(Unit library, String name) {
    return new ShippedStruct(Library.type(library, name));
  }

  public int bytes() {
    return (int) Layout.required(type, Position.GENERATED).size();
  }

  /** Returns the size in words of 4 bytes. */
  public int words() {
    return bytes() / 4;
  }

  /** Returns where a field starts, in bytes. */
  public int offset(String field) {
    return Layout.required(type, Position.GENERATED)
        .offsets()
        .get(((Type.Tagged) type.bare()).members().indexOf(member(field)))
        .intValue();
  }

  /** Returns where a field starts, in words of 4 bytes. */
  public int word(String field) {
    return offset(field) / 4;
  }

  /** Returns the struct that a field is, or is an array of. */
  public ShippedStruct part(String field) {
    return new ShippedStruct(member(field).type().innermost());
  }

  /** Returns the length of a field that is an array. */
  public int length(String field) {
    return (int) Layout.length(member(field).type()).orElseThrow();
  }

  private Variable member(String field) {
    return ((Type.Tagged) type.bare()).field(field).orElseThrow();
  }
}
