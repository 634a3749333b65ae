package dev.sluice.type;

import static java.lang.annotation.ElementType.FIELD;
import static java.lang.annotation.ElementType.RECORD_COMPONENT;
import static java.lang.annotation.ElementType.TYPE;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Annotations that describe how a record maps to an OpenCL struct; see {@link ElementType#of}. A
 * component without annotations becomes the signed scalar that matches its Java type, with that
 * scalar's natural alignment.
 */
public final class Struct {
  private Struct() {}

  /** Names a component's OpenCL type, such as {@code uint}, {@code half} or {@code float3}. */
  @Retention(RetentionPolicy.RUNTIME)
  @Target({RECORD_COMPONENT, FIELD})
  public @interface As {
    /** Returns the name of a scalar or vector type. */
    String value();
  }

  /**
   * Gives the length of an array component. For an array of several dimensions, give the total
   * number of elements.
   */
  @Retention(RetentionPolicy.RUNTIME)
  @Target({RECORD_COMPONENT, FIELD})
  public @interface Length {
    /** Returns the number of elements, each of which may be a vector or a struct. */
    int value();
  }

  /** Stands for {@code __attribute__((packed))} on a struct or on a field. */
  @Retention(RetentionPolicy.RUNTIME)
  @Target({TYPE, RECORD_COMPONENT, FIELD})
  public @interface Packed {}

  /** Stands for {@code __attribute__((aligned(n)))} on a struct or on a field. */
  @Retention(RetentionPolicy.RUNTIME)
  @Target({TYPE, RECORD_COMPONENT, FIELD})
  public @interface Aligned {
    /** Returns the alignment in bytes, which is a power of two. */
    int value();
  }
}
