package dev.sluice.internal.compiler.ir;

import dev.sluice.internal.compiler.ast.Layout;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.language.Space;
import dev.sluice.internal.compiler.source.Position;
import java.util.Locale;

/**
 * Memory that code addresses. An {@link Array} is addressed by cell. All other storage is
 * little-endian bytes, which any type may read or write.
 *
 * <p>A byte that is stored through one storage is reached through no other. Only the arguments of a
 * stage may break that rule, and a pass that relies on it says so.
 */
public sealed interface Storage extends Parameter {
  /** Returns its address space, and NONE for an array. */
  Space space();

  /** Returns its cells or bytes, or 0 where only a launch knows them. */
  default long size() {
    return 0;
  }

  /** Returns a power of two that divides its address. */
  default int alignment() {
    return 1;
  }

  default Position at() {
    return Position.GENERATED;
  }

  default boolean isVolatile() {
    return false;
  }

  @Override
  default boolean isPassed() {
    return this instanceof Argument || this instanceof Supplied;
  }

  /** Returns whether only one work-item can see it. */
  default boolean isOwn() {
    return this instanceof Array;
  }

  /** Returns the bytes that a value of a type takes in memory. */
  static int bytes(Type type) {
    return type.scalar().bytes() * (type.lanes() == 3 ? 4 : type.lanes());
  }

  /**
   * What a pointer argument of a stage's launch points to, or a struct that is passed by value.
   *
   * @param stage as for {@link Input.Argument}
   * @param isSteady whether nobody else changes what a kernel loads from it, or looks at what the
   *     kernel stores there, even if it is declared volatile
   */
  record Argument(int stage, int index, Variable parameter, boolean isSteady) implements Storage {
    /** The runtime gives a kernel no buffer that starts between such addresses. */
    private static final int BUFFER_ALIGNMENT = 16;

    public Argument(int stage, int index, Variable parameter) {
      this(stage, index, parameter, false);
    }

    public boolean isStruct() {
      return parameter.type().isStruct();
    }

    @Override
    public String name() {
      return parameter.name();
    }

    @Override
    public Space space() {
      return isStruct() ? Space.PRIVATE : parameter.type().pointee().space();
    }

    @Override
    public long size() {
      return isStruct() ? Layout.required(parameter.type(), at()).size() : 0;
    }

    @Override
    public int alignment() {
      return isStruct() ? 1 : BUFFER_ALIGNMENT;
    }

    @Override
    public Position at() {
      return parameter.at();
    }

    @Override
    public boolean isVolatile() {
      return !isSteady && parameter.type().pointee().has("volatile");
    }
  }

  /** A program-scope constant. */
  record Table(Variable variable, long size) implements Storage {
    @Override
    public String name() {
      return variable.name();
    }

    @Override
    public Space space() {
      return Space.CONSTANT;
    }

    @Override
    public Position at() {
      return variable.at();
    }
  }

  /**
   * Cells of one type that belong to one work-item, and start as zeros. One of a single cell serves
   * as a register.
   *
   * @param part tells apart the arrays that are made of one variable
   */
  record Array(Variable variable, String part, Type cell, long size) implements Storage {
    /** Returns a register that is different from all others. */
    public static Array register(String name, Type type) {
      return new Array(Variable.automatic(name, type), "", type, 1);
    }

    @Override
    public String name() {
      return variable.name();
    }

    @Override
    public Space space() {
      return Space.NONE;
    }

    @Override
    public Position at() {
      return variable.at();
    }
  }

  /** Local memory that a kernel declares. Its first content is unknown. */
  record Local(Variable variable, long size, int alignment) implements Storage {
    /** Returns local memory that is different from all other. */
    public static Local of(String name, long size) {
      return new Local(Variable.automatic(name, Type.Scalar.CHAR), size, Layout.LARGEST_ALIGNMENT);
    }

    @Override
    public String name() {
      return variable.name();
    }

    @Override
    public Space space() {
      return Space.LOCAL;
    }

    @Override
    public Position at() {
      return variable.at();
    }

    @Override
    public boolean isVolatile() {
      return variable.type().has("volatile");
    }
  }

  /**
   * Global memory that the host provides for a generated kernel. The pass that makes the kernel
   * defines the role.
   */
  record Supplied(Enum<?> role, int number) implements Storage {
    @Override
    public String name() {
      return role.name().toLowerCase(Locale.ROOT);
    }

    @Override
    public Space space() {
      return Space.GLOBAL;
    }

    @Override
    public int alignment() {
      return Layout.LARGEST_ALIGNMENT;
    }
  }
}
