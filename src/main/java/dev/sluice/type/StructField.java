package dev.sluice.type;

/** A field of a struct, with its offset on the device. Immutable. */
public final class StructField {
  private final String name;
  private final ElementType<?> type;
  private final int length;
  private final int offset;

  StructField(String name, ElementType<?> type, int length, int offset) {
    this.name = name;
    this.type = type;
    this.length = length;
    this.offset = offset;
  }

  /** Returns the name of the record's component. */
  public String name() {
    return name;
  }

  /** Returns its type, or that of its elements if it is an array. */
  public ElementType<?> type() {
    return type;
  }

  /** Returns the number of elements, which is 1 unless it is an array. */
  public int length() {
    return length;
  }

  /** Returns its offset from the start of the struct, in bytes. */
  public int offset() {
    return offset;
  }

  /** Returns its declaration, such as "float3 corners[4]". */
  @Override
  public String toString() {
    return type + " " + name + (length == 1 ? "" : "[" + length + "]");
  }
}
