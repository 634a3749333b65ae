package dev.sluice.algorithms;

import static java.util.Objects.requireNonNull;

import dev.sluice.DeviceBuffer;
import dev.sluice.error.UsageException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * An OpenCL C expression that computes one element, together with the buffers and numbers that its
 * names refer to. Unless you bind them yourself, {@code i} is the element's index and {@code T} is
 * the type of the result. Immutable: each setter returns a new expression.
 */
public final class Expression {
  private static final Map<Class<?>, String> NUMBER_TYPES =
      Map.of(
          Byte.class,
          "char",
          Short.class,
          "short",
          Integer.class,
          "int",
          Long.class,
          "long",
          Float.class,
          "float",
          Double.class,
          "double");

  final Map<String, Object> names;

  /** The number of indexes, or -1 if the buffers tell. */
  final long size;

  /** Whether it stands for one buffer's elements as they are. */
  final boolean isBuffer;

  final List<String> preambles;

  private final String text;
  private final List<NameUse> uses;

  private Expression(
      String text,
      List<NameUse> uses,
      Map<String, Object> names,
      long size,
      boolean isBuffer,
      List<String> preambles) {
    this.preambles = preambles;
    this.text = text;
    this.uses = uses;
    this.names = names;
    this.size = size;
    this.isBuffer = isBuffer;
  }

  /** Returns an expression such as {@code a * x + y}. Bind its names by calling {@code with}. */
  public static Expression of(String text) {
    return new Expression(
        text, NameUse.in(requireNonNull(text, "the text is null")), Map.of(), -1, false, List.of());
  }

  /** Returns an expression for the elements of a buffer, converted to the type of the result. */
  public static Expression of(DeviceBuffer<?> buffer) {
    Expression plain = of("x").with("x", buffer);
    return new Expression(plain.text, plain.uses, plain.names, buffer.size(), true, List.of());
  }

  /**
   * Adds OpenCL C in front of the expression: helper functions, constants, macros or an {@code
   * #include}. If two expressions of one algorithm have the same preamble, it is included only
   * once.
   */
  public Expression preamble(String source) {
    requireNonNull(source, "the preamble is null");
    return new Expression(
        text,
        uses,
        names,
        size,
        isBuffer,
        Stream.concat(preambles.stream(), Stream.of(source)).toList());
  }

  /**
   * Sets the number of elements. You need this only if neither the expression's buffers nor the
   * target determine it.
   */
  public Expression over(long count) {
    if (count < 0) {
      throw new UsageException("an expression cannot be over " + count + " indexes");
    }
    return new Expression(text, uses, names, count, isBuffer, preambles);
  }

  /**
   * Binds a name to a buffer. The name means the buffer's element at the current index, or its only
   * element if it has just one. With a subscript, as in {@code p[c]}, it reads any element. A
   * {@code half} is read as a {@code float}.
   */
  public Expression with(String name, DeviceBuffer<?> buffer) {
    return named(name, requireNonNull(buffer, "the buffer is null"));
  }

  /**
   * Binds a name to a number. The number keeps its Java type, so write {@code 2.5f} for a float.
   * Changing the value needs no new build.
   */
  public Expression with(String name, Number value) {
    if (!NUMBER_TYPES.containsKey(value.getClass())) {
      throw new UsageException(
          "'"
              + name
              + "' is a "
              + value.getClass().getSimpleName()
              + ", which OpenCL does not have");
    }
    return named(name, value);
  }

  /**
   * Binds each name that the text uses to the buffer or number that the map has for it. Other
   * entries are ignored, so one map can serve many expressions.
   */
  public Expression with(Map<String, ?> known) {
    Expression all = this;
    for (String name :
        uses.stream().map(NameUse::name).distinct().filter(known::containsKey).toList()) {
      Object value = known.get(name);
      if (value instanceof DeviceBuffer<?> buffer) {
        all = all.with(name, buffer);
      } else if (value instanceof Number number) {
        all = all.with(name, number);
      } else {
        throw new UsageException("'" + name + "' must be a buffer or a number, and not " + value);
      }
    }
    return all;
  }

  private Expression named(String name, Object value) {
    if (!name.matches("(?!sluice_)[A-Za-z_]\\w*")) {
      throw new UsageException("'" + name + "' is no name for an expression");
    }
    Map<String, Object> all = new LinkedHashMap<>(names);
    all.put(name, value);
    return new Expression(text, uses, all, size, isBuffer, preambles);
  }

  static String typeOf(Object number) {
    return requireNonNull(NUMBER_TYPES.get(number.getClass()));
  }

  Stream<NameUse> usesOf(String name) {
    return uses.stream().filter(use -> use.name().equals(name));
  }

  /** Returns the number of indexes that some expressions share. */
  static long count(Expression... all) {
    boolean single = false;
    boolean roams = false;
    for (Expression each : all) {
      if (each.size >= 0) {
        return each.size;
      }
    }
    for (Expression each : all) {
      for (Map.Entry<String, Object> name : each.names.entrySet()) {
        if (name.getValue() instanceof DeviceBuffer<?> buffer) {
          List<NameUse> uses = each.usesOf(name.getKey()).toList();
          if (!uses.isEmpty() && uses.stream().allMatch(NameUse::hasSubscript)) {
            // Beside p[i], a buffer of one element is a scalar, and says nothing of the range.
            roams |=
                buffer.size() != 1
                    && !each.names.containsKey("i")
                    && each.usesOf("i").findAny().isPresent();
          } else if (buffer.size() != 1) {
            return buffer.size();
          } else {
            single = true;
          }
        }
      }
    }
    if (!single || roams) {
      throw new UsageException(
          "no buffer tells how many indexes the expression '"
              + all[0]
              + "' has; give them with over(count)");
    }
    return 1;
  }

  /** Returns what a build error should say first. */
  String describe() {
    return "the expression '"
        + text
        + "', whose names are "
        + Stream.concat(names.keySet().stream(), Stream.of("i")).distinct().toList();
  }

  /** Returns the OpenCL C text. */
  @Override
  public String toString() {
    return text;
  }
}
