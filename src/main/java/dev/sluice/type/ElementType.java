package dev.sluice.type;

import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The type of a buffer's elements or a pipe's packets. Immutable.
 *
 * <p>A Java array holds the components of vectors one after another, so a {@code float[12]} is
 * three {@code float4} or four {@code float3}. Sluice adds and removes the padding of
 * three-component vectors. An unsigned value is stored in the signed Java type with the same bits.
 * A {@code half} is converted from and to {@code float}.
 *
 * @param <A> the Java array type that holds such elements
 */
public final class ElementType<A> {
  private static final Map<String, ElementType<?>> BY_NAME = new HashMap<>();

  /** {@code char}. */
  public static final ElementType<byte[]> CHAR = scalar("char", byte[].class, 1);

  /** {@code uchar}. */
  public static final ElementType<byte[]> UCHAR = scalar("uchar", byte[].class, 1);

  /** {@code short}. */
  public static final ElementType<short[]> SHORT = scalar("short", short[].class, 2);

  /** {@code ushort}. */
  public static final ElementType<short[]> USHORT = scalar("ushort", short[].class, 2);

  /** {@code int}. */
  public static final ElementType<int[]> INT = scalar("int", int[].class, 4);

  /** {@code uint}. */
  public static final ElementType<int[]> UINT = scalar("uint", int[].class, 4);

  /** {@code long}. */
  public static final ElementType<long[]> LONG = scalar("long", long[].class, 8);

  /** {@code ulong}. */
  public static final ElementType<long[]> ULONG = scalar("ulong", long[].class, 8);

  /** {@code half}. */
  public static final ElementType<float[]> HALF = scalar("half", float[].class, 2);

  /** {@code float}. */
  public static final ElementType<float[]> FLOAT = scalar("float", float[].class, 4);

  /** {@code double}. */
  public static final ElementType<double[]> DOUBLE = scalar("double", double[].class, 8);

  /** {@code char2}. */
  public static final ElementType<byte[]> CHAR2 = CHAR.vector(2);

  /** {@code char3}. */
  public static final ElementType<byte[]> CHAR3 = CHAR.vector(3);

  /** {@code char4}. */
  public static final ElementType<byte[]> CHAR4 = CHAR.vector(4);

  /** {@code char8}. */
  public static final ElementType<byte[]> CHAR8 = CHAR.vector(8);

  /** {@code char16}. */
  public static final ElementType<byte[]> CHAR16 = CHAR.vector(16);

  /** {@code uchar2}. */
  public static final ElementType<byte[]> UCHAR2 = UCHAR.vector(2);

  /** {@code uchar3}. */
  public static final ElementType<byte[]> UCHAR3 = UCHAR.vector(3);

  /** {@code uchar4}. */
  public static final ElementType<byte[]> UCHAR4 = UCHAR.vector(4);

  /** {@code uchar8}. */
  public static final ElementType<byte[]> UCHAR8 = UCHAR.vector(8);

  /** {@code uchar16}. */
  public static final ElementType<byte[]> UCHAR16 = UCHAR.vector(16);

  /** {@code short2}. */
  public static final ElementType<short[]> SHORT2 = SHORT.vector(2);

  /** {@code short3}. */
  public static final ElementType<short[]> SHORT3 = SHORT.vector(3);

  /** {@code short4}. */
  public static final ElementType<short[]> SHORT4 = SHORT.vector(4);

  /** {@code short8}. */
  public static final ElementType<short[]> SHORT8 = SHORT.vector(8);

  /** {@code short16}. */
  public static final ElementType<short[]> SHORT16 = SHORT.vector(16);

  /** {@code ushort2}. */
  public static final ElementType<short[]> USHORT2 = USHORT.vector(2);

  /** {@code ushort3}. */
  public static final ElementType<short[]> USHORT3 = USHORT.vector(3);

  /** {@code ushort4}. */
  public static final ElementType<short[]> USHORT4 = USHORT.vector(4);

  /** {@code ushort8}. */
  public static final ElementType<short[]> USHORT8 = USHORT.vector(8);

  /** {@code ushort16}. */
  public static final ElementType<short[]> USHORT16 = USHORT.vector(16);

  /** {@code int2}. */
  public static final ElementType<int[]> INT2 = INT.vector(2);

  /** {@code int3}. */
  public static final ElementType<int[]> INT3 = INT.vector(3);

  /** {@code int4}. */
  public static final ElementType<int[]> INT4 = INT.vector(4);

  /** {@code int8}. */
  public static final ElementType<int[]> INT8 = INT.vector(8);

  /** {@code int16}. */
  public static final ElementType<int[]> INT16 = INT.vector(16);

  /** {@code uint2}. */
  public static final ElementType<int[]> UINT2 = UINT.vector(2);

  /** {@code uint3}. */
  public static final ElementType<int[]> UINT3 = UINT.vector(3);

  /** {@code uint4}. */
  public static final ElementType<int[]> UINT4 = UINT.vector(4);

  /** {@code uint8}. */
  public static final ElementType<int[]> UINT8 = UINT.vector(8);

  /** {@code uint16}. */
  public static final ElementType<int[]> UINT16 = UINT.vector(16);

  /** {@code long2}. */
  public static final ElementType<long[]> LONG2 = LONG.vector(2);

  /** {@code long3}. */
  public static final ElementType<long[]> LONG3 = LONG.vector(3);

  /** {@code long4}. */
  public static final ElementType<long[]> LONG4 = LONG.vector(4);

  /** {@code long8}. */
  public static final ElementType<long[]> LONG8 = LONG.vector(8);

  /** {@code long16}. */
  public static final ElementType<long[]> LONG16 = LONG.vector(16);

  /** {@code ulong2}. */
  public static final ElementType<long[]> ULONG2 = ULONG.vector(2);

  /** {@code ulong3}. */
  public static final ElementType<long[]> ULONG3 = ULONG.vector(3);

  /** {@code ulong4}. */
  public static final ElementType<long[]> ULONG4 = ULONG.vector(4);

  /** {@code ulong8}. */
  public static final ElementType<long[]> ULONG8 = ULONG.vector(8);

  /** {@code ulong16}. */
  public static final ElementType<long[]> ULONG16 = ULONG.vector(16);

  /** {@code half2}. */
  public static final ElementType<float[]> HALF2 = HALF.vector(2);

  /** {@code half3}. */
  public static final ElementType<float[]> HALF3 = HALF.vector(3);

  /** {@code half4}. */
  public static final ElementType<float[]> HALF4 = HALF.vector(4);

  /** {@code half8}. */
  public static final ElementType<float[]> HALF8 = HALF.vector(8);

  /** {@code half16}. */
  public static final ElementType<float[]> HALF16 = HALF.vector(16);

  /** {@code float2}. */
  public static final ElementType<float[]> FLOAT2 = FLOAT.vector(2);

  /** {@code float3}. */
  public static final ElementType<float[]> FLOAT3 = FLOAT.vector(3);

  /** {@code float4}. */
  public static final ElementType<float[]> FLOAT4 = FLOAT.vector(4);

  /** {@code float8}. */
  public static final ElementType<float[]> FLOAT8 = FLOAT.vector(8);

  /** {@code float16}. */
  public static final ElementType<float[]> FLOAT16 = FLOAT.vector(16);

  /** {@code double2}. */
  public static final ElementType<double[]> DOUBLE2 = DOUBLE.vector(2);

  /** {@code double3}. */
  public static final ElementType<double[]> DOUBLE3 = DOUBLE.vector(3);

  /** {@code double4}. */
  public static final ElementType<double[]> DOUBLE4 = DOUBLE.vector(4);

  /** {@code double8}. */
  public static final ElementType<double[]> DOUBLE8 = DOUBLE.vector(8);

  /** {@code double16}. */
  public static final ElementType<double[]> DOUBLE16 = DOUBLE.vector(16);

  private static final ClassValue<ElementType<?>> STRUCTS =
      new ClassValue<>() {
        @Override
        protected ElementType<?> computeValue(Class<?> record) {
          return new ElementType<>(record.arrayType(), new RecordLayout(record));
        }
      };

  private final String name;
  private final @Nullable RecordLayout struct;
  private final Class<A> arrayType;
  private final int bytes;
  private final int width;
  private final ElementType<A> component;

  private ElementType(
      String name, Class<A> arrayType, int bytes, int width, @Nullable ElementType<A> component) {
    this.name = name;
    this.arrayType = arrayType;
    this.bytes = bytes;
    this.width = width;
    this.component = component == null ? this : component;
    struct = null;
  }

  private ElementType(Class<A> arrayType, RecordLayout struct) {
    this.arrayType = arrayType;
    this.struct = struct;
    name = arrayType.getComponentType().getSimpleName();
    bytes = struct.bytes;
    width = 1;
    component = this;
  }

  /**
   * Returns the struct type for a record. The record's components become the fields, laid out by
   * OpenCL's rules. A component is a number, a boolean (one byte), another record, or an array as
   * {@link Struct} describes. When you pass the struct to a kernel, Sluice compares it with the
   * kernel's struct, field by field.
   */
  @SuppressWarnings("unchecked") // Each record's entry was made with its own array class.
  public static <R extends Record> ElementType<R[]> of(Class<R> record) {
    return (ElementType<R[]>) STRUCTS.get(record);
  }

  private static <A> ElementType<A> scalar(String name, Class<A> arrayType, int bytes) {
    return listed(new ElementType<>(name, arrayType, bytes, 1, null));
  }

  private ElementType<A> vector(int lanes) {
    return listed(
        new ElementType<>(name + lanes, arrayType, bytes * (lanes == 3 ? 4 : lanes), lanes, this));
  }

  private static <A> ElementType<A> listed(ElementType<A> type) {
    BY_NAME.put(type.name, type);
    return type;
  }

  /**
   * Returns the type with this OpenCL name, such as {@code uint} or {@code float4}, if there is
   * one.
   */
  public static Optional<ElementType<?>> named(String name) {
    return Optional.ofNullable(BY_NAME.get(name));
  }

  /** Returns the OpenCL name. */
  public String name() {
    return name;
  }

  /** Returns the class of the Java arrays that hold such elements. */
  public Class<A> arrayType() {
    return arrayType;
  }

  /** Returns the size of one element on the device, padding included. */
  public int bytes() {
    return bytes;
  }

  /**
   * Returns how many entries of a Java array make one element: the number of components for a
   * vector, and otherwise 1.
   */
  public int width() {
    return width;
  }

  /** Returns the type of a vector's components, or this type if it is not a vector. */
  public ElementType<A> component() {
    return component;
  }

  /** Returns the alignment of an element, in bytes. */
  public int alignment() {
    return struct == null ? bytes : struct.alignment;
  }

  /** Returns the fields of a struct in order, or an empty list for any other type. */
  public List<StructField> fields() {
    return struct == null ? List.of() : Collections.unmodifiableList(struct.fields);
  }

  /**
   * Returns the OpenCL C that declares a struct and the structs inside it, or an empty string for
   * any other type. If OpenCL reserves the name of a field, an underscore is appended to it.
   */
  public String declaration() {
    return String.join("", typedefs());
  }

  Set<String> typedefs() {
    return struct == null ? Set.of() : struct.typedefs;
  }

  /** Returns the OpenCL name. */
  @Override
  public String toString() {
    return name;
  }
}
