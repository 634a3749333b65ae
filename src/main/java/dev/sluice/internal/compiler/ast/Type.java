package dev.sluice.internal.compiler.ast;

import dev.sluice.internal.compiler.language.Space;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A type as the source wrote it, with its typedef names and qualifiers. {@link #bare} looks through
 * both.
 */
public sealed interface Type {
  /** The type of what Sluice cannot know, such as the result of a vendor's function. */
  @SuppressWarnings("ClassInitializationDeadlock") // DeepStack initialises it before any thread.
  Type UNKNOWN = new Opaque("<unknown>");

  /** Lets the driver take a variable's type from its initialiser. */
  @SuppressWarnings("ClassInitializationDeadlock")
  Type DEDUCED = new Opaque("__auto_type");

  /** OpenCL reserves {@code long long}, and drivers give it 64 or 128 bits. */
  @SuppressWarnings("ClassInitializationDeadlock")
  Type LONG_LONG = new Opaque("long long");

  @SuppressWarnings("ClassInitializationDeadlock")
  Type UNSIGNED_LONG_LONG = new Opaque("unsigned long long");

  /** The built-in scalars. Sizes are those of a device with 64-bit addresses. */
  enum Scalar implements Type {
    VOID(1),
    BOOL(1),
    CHAR(1),
    UCHAR(1),
    SHORT(2),
    USHORT(2),
    INT(4),
    UINT(4),
    LONG(8),
    PTRDIFF_T(8),
    INTPTR_T(8),
    ULONG(8),
    SIZE_T(8),
    UINTPTR_T(8),
    HALF(2),
    FLOAT(4),
    DOUBLE(8);

    private final int bytes;

    Scalar(int bytes) {
      this.bytes = bytes;
    }

    public int bytes() {
      return bytes;
    }

    public boolean isFloating() {
      return compareTo(HALF) >= 0;
    }

    public boolean isUnsigned() {
      return name().startsWith("U") || this == SIZE_T || this == BOOL;
    }

    public String spelling() {
      return name().toLowerCase(Locale.ROOT);
    }

    /** Returns the type that {@code size_t} or one of its kin stands for, and else this one. */
    public Scalar standard() {
      return bytes == 8 && !isFloating() ? integer(8, isUnsigned()) : this;
    }

    /** Returns the integer type of a size. */
    public static Scalar integer(int bytes, boolean unsigned) {
      return switch (bytes) {
        case 1 -> unsigned ? UCHAR : CHAR;
        case 2 -> unsigned ? USHORT : SHORT;
        case 4 -> unsigned ? UINT : INT;
        default -> unsigned ? ULONG : LONG;
      };
    }
  }

  /** A vector, such as {@code float4}. */
  record Vector(Scalar element, int width) implements Type {}

  /** A pointer. The address space is a qualifier of the target. */
  record Pointer(Type target) implements Type {}

  /** An array. Its length is missing where the source gives none. */
  record Array(Type element, @Nullable Expr length) implements Type {}

  /**
   * A type with an address space or with qualifiers such as {@code const} and {@code read_only}.
   */
  record Qualified(Type type, Space space, Set<String> qualifiers) implements Type {}

  /** A typedef name, unique in its unit. */
  record Alias(String name, Type target, List<Attribute> attributes) implements Type {
    /** It computes as {@code char} does, but is another type when an overload is chosen. */
    public static final Type SIGNED_CHAR = new Alias("signed char", Scalar.CHAR, List.of());
  }

  /** The type of a function. */
  record Signature(Type result, List<Variable> parameters, boolean variadic) implements Type {}

  /** The type of a block, as in {@code void (^)(void)}. */
  record Closure(Signature signature) implements Type {}

  /** A built-in type with no parts, such as {@code image2d_t} or {@code atomic_int}. */
  record Opaque(String name) implements Type {}

  /** An OpenCL 2.0 pipe, or an FPGA pipe. */
  record Pipe(Type packet) implements Type {}

  /** An Intel FPGA channel. */
  record Channel(Type element) implements Type {}

  /**
   * A struct, union or enum. It has an identity, and is completed later, so that it can point to
   * itself. The resolution of generic pointers changes copies of its own.
   */
  final class Tagged implements Type {
    private final String keyword;
    private final String tag;
    private @Nullable List<Variable> members;
    private List<Attribute> attributes = List.of();
    @Nullable Layout layout;
    private Scalar underlying = Scalar.UINT;

    public Tagged(String keyword, String tag) {
      this.keyword = keyword;
      this.tag = tag;
    }

    /** Gives the fields, or the constants of an enum. An anonymous member has an empty name. */
    public Tagged complete(List<Variable> members, List<Attribute> attributes) {
      this.members = List.copyOf(members);
      this.attributes = List.copyOf(attributes);
      if (isEnum()) {
        underlying = fitting(members, Attribute.find(attributes, "packed").isPresent() ? 1 : 4);
      }
      return this;
    }

    /**
     * Returns the narrowest integer that holds all constants, or VOID if only the driver knows one.
     * It is unsigned unless one is negative.
     */
    private static Scalar fitting(List<Variable> constants, int leastBytes) {
      long bits = 0;
      boolean signed = false;
      for (Variable constant : constants) {
        if (Constants.value(constant.ref()).isEmpty()) {
          return Scalar.VOID;
        }
        long value = Constants.value(constant.ref()).getAsLong();
        boolean negative = value < 0 && !constant.type().scalar().isUnsigned();
        signed |= negative;
        bits |= negative ? ~value : value;
      }
      int needed = 64 - Long.numberOfLeadingZeros(bits) + (signed ? 1 : 0);
      return Scalar.integer(
          Math.max(leastBytes, needed <= 8 ? 1 : needed <= 16 ? 2 : needed <= 32 ? 4 : 8), !signed);
    }

    public String keyword() {
      return keyword;
    }

    public String tag() {
      return tag;
    }

    public boolean isEnum() {
      return keyword.equals("enum");
    }

    public boolean isComplete() {
      return members != null;
    }

    public List<Variable> members() {
      return members == null ? List.of() : members;
    }

    public List<Attribute> attributes() {
      return attributes;
    }

    public Optional<Variable> field(String name) {
      int index = indexOf(name);
      if (index < 0) {
        return Optional.empty();
      }
      Variable member = members().get(index);
      return member.name().isEmpty()
          ? ((Tagged) member.type().bare()).field(name)
          : Optional.of(member);
    }

    /** Returns the number of the member that is a field or, being anonymous, holds it, or -1. */
    public int indexOf(String name) {
      for (int i = 0; i < members().size(); i++) {
        Variable member = members().get(i);
        if (member.name().isEmpty()
            ? member.type().bare() instanceof Tagged inner && inner.indexOf(name) >= 0
            : member.name().equals(name)) {
          return i;
        }
      }
      return -1;
    }
  }

  /** Returns a type like this one, whose direct parts are changed. A struct has no such parts. */
  default Type map(UnaryOperator<Type> change) {
    if (this instanceof Pointer pointer) {
      return new Pointer(change.apply(pointer.target()));
    }
    if (this instanceof Array array) {
      return new Array(change.apply(array.element()), array.length());
    }
    if (this instanceof Qualified outer) {
      return new Qualified(change.apply(outer.type()), outer.space(), outer.qualifiers());
    }
    if (this instanceof Pipe pipe) {
      return new Pipe(change.apply(pipe.packet()));
    }
    if (this instanceof Channel channel) {
      return new Channel(change.apply(channel.element()));
    }
    return this instanceof Alias alias
        ? new Alias(alias.name(), change.apply(alias.target()), alias.attributes())
        : this;
  }

  /** Returns the type behind typedef names and qualifiers. */
  default Type bare() {
    return this instanceof Qualified qualified
        ? qualified.type().bare()
        : this instanceof Alias alias ? alias.target().bare() : this;
  }

  /** Returns the address space of an object of this type. An array lies where its elements do. */
  default Space space() {
    return this instanceof Alias alias
        ? alias.target().space()
        : this instanceof Array array ? array.element().space() : Space.NONE;
  }

  default boolean has(String qualifier) {
    if (this instanceof Qualified qualified) {
      return qualified.qualifiers().contains(qualifier) || qualified.type().has(qualifier);
    }
    return this instanceof Alias alias
        ? alias.target().has(qualifier)
        : this instanceof Array array && array.element().has(qualifier);
  }

  /** Returns the qualifiers that an object of this type hands on to its fields and elements. */
  default Set<String> inherited() {
    return Stream.of("const", "volatile").filter(this::has).collect(Collectors.toSet());
  }

  /** Returns this type in another address space. */
  default Type in(Space space) {
    if (space() == space) {
      return this;
    }
    if (this instanceof Array array) {
      return new Array(array.element().in(space), array.length());
    }
    if (this instanceof Qualified qualified) {
      return qualified.type().in(Space.NONE).qualified(space, qualified.qualifiers());
    }
    return this instanceof Alias alias && space() != Space.NONE
        ? alias.target().in(space)
        : qualified(space, Set.of());
  }

  default Type qualified(Space space, Set<String> qualifiers) {
    if (space == Space.NONE && qualifiers.isEmpty()) {
      return this;
    }
    if (this instanceof Array array) {
      return new Array(array.element().qualified(space, qualifiers), array.length());
    }
    Set<String> all = new TreeSet<>(qualifiers);
    if (this instanceof Qualified inner) {
      all.addAll(inner.qualifiers());
      return new Qualified(inner.type(), space == Space.NONE ? inner.space() : space, all);
    }
    return new Qualified(this, space == Space.NONE ? space() : space, all);
  }

  /** Returns the type of a private, writable copy of an object of this type. */
  default Type unqualified() {
    if (this instanceof Qualified qualified) {
      return qualified.type().unqualified();
    }
    if (this instanceof Array array) {
      return new Array(array.element().unqualified(), array.length());
    }
    boolean hidesQualifiers =
        space() != Space.NONE || has("const") || has("volatile") || has("restrict");
    return this instanceof Alias alias && hidesQualifiers ? alias.target().unqualified() : this;
  }

  default boolean isSampler() {
    return bare().equals(new Opaque("sampler_t"));
  }

  /** Returns what a pointer points to or an array holds, and UNKNOWN for any other type. */
  default Type pointee() {
    if (bare() instanceof Pointer pointer) {
      return pointer.target();
    }
    return bare() instanceof Array array
        ? array.element().qualified(space(), inherited())
        : UNKNOWN;
  }

  /** Returns the element of an array of any rank, or this type. */
  default Type innermost() {
    return isArray() ? pointee().innermost() : this;
  }

  default boolean isArray() {
    return bare() instanceof Array;
  }

  default boolean isPointer() {
    return bare() instanceof Pointer;
  }

  default boolean isStruct() {
    return bare() instanceof Tagged tagged && !tagged.isEnum();
  }

  default boolean isUnion() {
    return bare() instanceof Tagged tagged && tagged.keyword().equals("union");
  }

  default boolean isSignedChar() {
    return this instanceof Qualified qualified
        ? qualified.type().isSignedChar()
        : this instanceof Alias alias
            && (equals(Alias.SIGNED_CHAR) || alias.target().isSignedChar());
  }

  default boolean isLongLong() {
    return bare().equals(LONG_LONG) || bare().equals(UNSIGNED_LONG_LONG);
  }

  default boolean isVoid() {
    return bare() == Scalar.VOID;
  }

  /**
   * Returns the scalar that this is or that this vector is made of, and VOID for any other type.
   */
  default Scalar scalar() {
    Type bare = bare();
    if (bare instanceof Tagged tagged && tagged.isEnum()) {
      return tagged.underlying;
    }
    return bare instanceof Scalar scalar
        ? scalar
        : bare instanceof Vector vector ? vector.element() : Scalar.VOID;
  }

  /** Returns whether this is an integer or a vector of them. */
  default boolean isIntegral() {
    return scalar() != Scalar.VOID && !scalar().isFloating();
  }

  /** Returns the components of a vector, also behind a typedef, and 1 for any other type. */
  default int lanes() {
    return bare() instanceof Vector vector ? vector.width() : 1;
  }

  static Type of(Scalar element, int width) {
    return width == 1 ? element : new Vector(element, width);
  }

  static Type array(Type element, long length) {
    return new Array(element, Expr.number(length));
  }

  static Type globalPointer(Type target) {
    return new Pointer(target.in(Space.GLOBAL));
  }
}
