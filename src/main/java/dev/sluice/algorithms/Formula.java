package dev.sluice.algorithms;

import static dev.sluice.type.ElementType.HALF;

import dev.sluice.DeviceBuffer;
import dev.sluice.error.UsageException;
import dev.sluice.type.ElementType;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;

/**
 * Writes an expression as a function of the index, which kernels call through a macro. A second
 * macro, with _IN_QUAD after its name, takes the index as one of four lanes, whose elements are
 * loaded together.
 */
final class Formula {
  /** What stands before the name of a buffer, where the name alone is one of its elements. */
  static final String WHOLE = "sluice_in_";

  private final Job job;
  private final Code code;
  private final Expression expression;
  private final long count;
  private final NavigableMap<Integer, String> insertions = new TreeMap<>();

  /** Prepares an expression for so many indexes. */
  Formula(Job job, Code code, Expression expression, long count) {
    this.job = job;
    this.code = code;
    this.expression = expression;
    this.count = count;
    if (expression.size >= 0 && expression.size != count) {
      throw new UsageException(
          "the expression '"
              + expression
              + "' is over "
              + expression.size
              + " indexes, but "
              + count
              + " are wanted");
    }
  }

  /** Defines {@code macro(at)} as the value, converted to a type. */
  void value(String macro, ElementType<?> type) {
    ElementType<?> result = Code.computed(type);
    boolean converts = expression.isBuffer && result.width() > 1;
    function(
        macro,
        code.type(result),
        type,
        converts ? List.of("convert_" + result + "(", ")") : List.of("", ""));
  }

  /** Defines {@code macro(at)} as 1 where the value is true, and else 0. */
  void flag(String macro, ElementType<?> type) {
    function(macro, "uint", type, List.of("(", ") ? 1 : 0"));
  }

  /**
   * Defines {@code macro(at)} as the value rounded down, or UINT_MAX where it is negative, NaN or
   * too large.
   */
  void index(String macro, ElementType<?> type) {
    function(
        macro, "uint", type, List.of("(", ") >= 0 && (", ") <= INT_MAX ? (uint)(", ") : UINT_MAX"));
  }

  /** The expression stands between each two of the parts. */
  private void function(String macro, String result, ElementType<?> named, List<String> parts) {
    StringBuilder parameters = new StringBuilder();
    StringBuilder passed = new StringBuilder();
    StringBuilder loaded = new StringBuilder();
    StringBuilder start = new StringBuilder();
    StringBuilder elements = new StringBuilder();
    StringBuilder lanes = new StringBuilder();
    if (!expression.names.containsKey("T") && !named.name().equals("T")) {
      start.append("  typedef ").append(code.type(Code.computed(named))).append(" T;\n");
    }
    if (!expression.names.containsKey("i")) {
      start.append("  long i = sluice_at;\n");
    }
    Widening widening = new Widening(expression.toString(), named);
    expression.names.forEach(
        (name, value) -> {
          expression.usesOf(name).forEach(use -> widen(widening, use, value));
          String outer = "sluice_" + macro + "_" + name;
          passed.append(", ").append(outer);
          if (value instanceof DeviceBuffer<?> buffer) {
            String type =
                "global const "
                    + (buffer.type() == HALF ? "ushort" : code.type(buffer.type()))
                    + " *";
            boolean gathered = gathers(name, buffer);
            DeviceBuffer<?> read = buffer.type() == HALF ? buffer.as(ElementType.USHORT) : buffer;
            code.input(type, outer, job.source(read, !gathered && buffer.size() == count));
            parameters.append(", ").append(type).append(WHOLE).append(name);
            if (isLoaded(name, buffer)) {
              String element = outer + (buffer.size() == 1 ? "[0]" : "[at]");
              String lane =
                  buffer.size() > 1 && hasQuads(read)
                      ? "((global const " + read.type() + "4 *)" + outer + ")[quad].s##lane"
                      : element.replace("[at]", "[4 * (quad) + lane]");
              String call = buffer.type() == HALF ? ", sluice_half(" : ", (";
              loaded.append(", ").append(Code.computed(buffer.type())).append(' ').append(name);
              elements.append(call).append(element).append(')');
              lanes.append(call).append(lane).append(')');
            }
          } else {
            code.input(Expression.typeOf(value), outer, value);
            parameters.append(", ").append(Expression.typeOf(value)).append(' ').append(name);
          }
        });
    if (expression.names.values().stream()
        .anyMatch(value -> value instanceof DeviceBuffer<?> buffer && buffer.type() == HALF)) {
      code.declare(
          "float sluice_half(ushort bits) { return vload_half(0, (private const half *)&bits);"
              + " }\n");
    }
    widening.insertions.forEach(
        (offset, cast) -> insertions.merge(offset, cast, (earlier, own) -> own + earlier));
    if (widening.needsFunctions()) {
      code.declare(Widening.FUNCTIONS);
    }
    expression.preambles.forEach(code::preamble);
    Snippet text =
        new Snippet("expression", expression.toString(), expression::describe, insertions);
    code.add(
            result
                + " expression_"
                + macro
                + "(ulong sluice_at"
                + parameters
                + loaded
                + ") {\n"
                + start)
        .add("  " + result + " sluice_value = " + parts.get(0));
    parts.subList(1, parts.size()).forEach(part -> code.add(text).add(part));
    code.add("; return sluice_value;\n}\n")
        .define(macro + "(at)", "expression_" + macro + "(at" + passed + elements + ")")
        .define(
            macro + "_IN_QUAD(quad, lane)",
            "expression_" + macro + "(4 * (quad) + lane" + passed + lanes + ")");
  }

  private void widen(Widening widening, NameUse use, Object value) {
    int end = use.hasSubscript() ? use.end() : use.start() + use.name().length();
    if (value instanceof DeviceBuffer<?> buffer) {
      widening.add(
          use,
          use.hasSubscript() && !isGather(use, buffer) ? buffer.type().component() : buffer.type(),
          end);
    } else {
      widening.add(use, ElementType.named(Expression.typeOf(value)).orElseThrow(), end);
    }
  }

  /** A subscript of digits on a vector at each index is its component, as compilers have it. */
  private boolean isGather(NameUse use, DeviceBuffer<?> buffer) {
    return use.hasSubscript()
        && !(use.literal() && buffer.type().width() > 1 && buffer.size() == count);
  }

  /** Makes the name's subscripts reach the whole buffer, and returns whether there are any. */
  private boolean gathers(String name, DeviceBuffer<?> buffer) {
    List<NameUse> gathers = expression.usesOf(name).filter(use -> isGather(use, buffer)).toList();
    for (NameUse use : gathers) {
      insertions.put(use.start(), buffer.type() == HALF ? "sluice_half(" + WHOLE : WHOLE);
      if (buffer.type() == HALF) {
        insertions.put(use.end(), ")");
      }
    }
    return !gathers.isEmpty();
  }

  /** Returns whether four elements can be one load. */
  private static boolean hasQuads(DeviceBuffer<?> buffer) {
    return buffer.type().width() == 1 && buffer.type().fields().isEmpty() && buffer.fitsKernels();
  }

  /** Returns whether the name also stands for one element. */
  private boolean isLoaded(String name, DeviceBuffer<?> buffer) {
    List<NameUse> uses = expression.usesOf(name).toList();
    if (!uses.isEmpty() && uses.stream().allMatch(use -> isGather(use, buffer))) {
      return false;
    }
    if (buffer.size() != count && buffer.size() != 1) {
      throw new UsageException(
          "'"
              + name
              + "' is "
              + buffer
              + ", but "
              + count
              + " elements are wanted; take a slice, or write "
              + name
              + "[index]");
    }
    return true;
  }
}
