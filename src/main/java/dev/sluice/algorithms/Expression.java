package dev.sluice.algorithms;

import static dev.sluice.type.ElementType.HALF;
import static java.util.Objects.requireNonNull;

import dev.sluice.DeviceBuffer;
import dev.sluice.error.UsageException;
import dev.sluice.type.ElementType;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * An OpenCL C expression for one element, and what its names stand for. The name {@code i} is the
 * element's index, unless it is given. Immutable: each method returns a new expression.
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

  private final String text;
  private final Map<String, Object> names;

  private Expression(String text, Map<String, Object> names) {
    this.text = text;
    this.names = names;
  }

  /** Returns an expression such as {@code a * x + y}, with no names given yet. */
  public static Expression of(String text) {
    return new Expression(requireNonNull(text), Map.of());
  }

  /**
   * Makes a name stand for a buffer's element at the same index. A {@code half} is read as a {@code
   * float}.
   */
  public Expression with(String name, DeviceBuffer<?> buffer) {
    return named(name, requireNonNull(buffer, "the buffer is null"));
  }

  /**
   * Makes a name stand for a number of its Java type, so write {@code 2.5f} beside floats. Another
   * value needs no new build.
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

  private Expression named(String name, Object value) {
    if (!name.matches("(?!sluice_)[A-Za-z_]\\w*")) {
      throw new UsageException("'" + name + "' is no name for an expression");
    }
    Map<String, Object> all = new LinkedHashMap<>(names);
    all.put(name, value);
    return new Expression(text, all);
  }

  Expression asFlag() {
    return new Expression("(" + text + ") ? 1 : 0", names);
  }

  /** Returns a kernel that takes the target, the count, and what the names stand for. */
  String source(ElementType<?> result) {
    Set<String> typedefs = new LinkedHashSet<>(typedefs(result));
    StringBuilder parameters =
        new StringBuilder("global " + pointee(result) + " *sluice_target, ulong sluice_count");
    StringBuilder loads =
        new StringBuilder(names.containsKey("i") ? "" : "  long i = sluice_at;\n");
    names.forEach(
        (name, value) -> {
          if (value instanceof DeviceBuffer<?> buffer) {
            ElementType<?> type = buffer.type();
            typedefs.addAll(typedefs(type));
            parameters.append(", global const %s *sluice_in_%s".formatted(pointee(type), name));
            loads.append(
                type.component() == HALF
                    ? "  %s %s = vload_half(sluice_at, sluice_in_%2$s);\n".formatted("float", name)
                    : "  %s %s = sluice_in_%2$s[sluice_at];\n".formatted(type, name));
          } else {
            parameters
                .append(", ")
                .append(NUMBER_TYPES.get(value.getClass()))
                .append(' ')
                .append(name);
          }
        });
    return String.join("", typedefs)
        + "kernel void map("
        + parameters
        + ") {\n  size_t sluice_at = get_global_id(0);\n  if (sluice_at >= sluice_count) return;\n"
        + loads
        + "  "
        + (result == HALF ? "float" : result)
        + " sluice_value =\n"
        + text
        + "\n  ;\n"
        + (result == HALF
            ? "  vstore_half(sluice_value, sluice_at, sluice_target);\n}\n"
            : "  sluice_target[sluice_at] = sluice_value;\n}\n");
  }

  /** Two structs may hold the same one, which C lets a source declare only once. */
  private static List<String> typedefs(ElementType<?> type) {
    return List.of(type.declaration().split("(?=typedef struct)", -1));
  }

  private static String pointee(ElementType<?> type) {
    if (type.component() == HALF && type != HALF) {
      throw new UsageException("an expression cannot use " + type + "; take the buffer as(HALF)");
    }
    return type.name();
  }

  /** Returns what a build error should say first. */
  String describe() {
    return "the expression '"
        + text
        + "', whose names are "
        + Stream.concat(names.keySet().stream(), Stream.of("i")).distinct().toList();
  }

  Object[] arguments(DeviceBuffer<?> target, Operands operands) {
    names.forEach(
        (name, value) -> {
          if (value instanceof DeviceBuffer<?> buffer && buffer.size() != target.size()) {
            throw new UsageException(
                "'"
                    + name
                    + "' is "
                    + buffer
                    + ", but "
                    + target.size()
                    + " elements are wanted; take a slice");
          }
        });
    return Stream.concat(
            Stream.of(target, target.size()),
            names.values().stream()
                .map(
                    value ->
                        value instanceof DeviceBuffer<?> buffer ? operands.source(buffer) : value))
        .toArray();
  }

  /** Returns the OpenCL C text. */
  @Override
  public String toString() {
    return text;
  }
}
