package dev.sluice.internal.compiler.emit;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.ast.Operator;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ir.Integers;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.syntax.Printer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** The text of one function. It writes each pure value where a block first needs it. */
public final class Code {
  private final StringBuilder text = new StringBuilder();
  private final Deque<Map<Value, String>> blocks = new ArrayDeque<>(List.of(new HashMap<>()));
  private final Map<Value, String> variables = new LinkedHashMap<>();
  private int temporaries;

  public static String type(Type type) {
    return Printer.type(type);
  }

  /** Returns the type in which memory holds a value. */
  public static String stored(Type type) {
    return type == Type.Scalar.BOOL ? "uchar" : type(type);
  }

  /**
   * Adds lines, in which each {@code %s} stands for an argument. A {@link Value} is computed first.
   */
  public void line(String format, Object... arguments) {
    filled(format, arguments)
        .lines()
        .forEach(line -> text.append("  ".repeat(blocks.size())).append(line).append('\n'));
  }

  public String filled(String format, Object... arguments) {
    return arguments.length == 0
        ? format
        : String.format(
            Locale.ROOT,
            format,
            Stream.of(arguments)
                .map(part -> part instanceof Value value ? of(value) : part)
                .toArray());
  }

  /**
   * Adds a head such as {@code if (c)}, and a block after it. An empty head leaves the block out.
   */
  public void block(String head, Runnable body) {
    if (head.isEmpty()) {
      body.run();
      return;
    }
    line(head + " {");
    blocks.push(new HashMap<>());
    body.run();
    blocks.pop();
    line("}");
  }

  public String temporary() {
    return "sluice_" + ++temporaries;
  }

  /** Returns a whole function, with its variables declared first. */
  public String function(String head) {
    StringBuilder whole = new StringBuilder(head).append(" {\n");
    variables.forEach(
        (variable, name) ->
            whole
                .append("  ")
                .append(type(variable.type))
                .append(' ')
                .append(name)
                .append(" = 0;\n"));
    return whole.append(text).append("}\n\n").toString();
  }

  /** Returns the name or the literal of a value, after the lines that compute it. */
  public String of(Value value) {
    if (value.kind == Value.Kind.VARIABLE) {
      return variables.computeIfAbsent(value, key -> value.text + "_v" + variables.size());
    }
    if (value.operands.isEmpty()) {
      return value.isConstant() ? constant(value) : value.text;
    }
    for (Map<Value, String> block : blocks) {
      String known = block.get(value);
      if (known != null) {
        return known;
      }
    }
    String computed = computation(value, value.operands.stream().map(this::of).toList());
    String name = temporary();
    line("%s %s = %s;", type(value.type), name, computed);
    blocks.element().put(value, name);
    return name;
  }

  private static String constant(Value value) {
    long bits = value.bits;
    return switch (value.type.scalar()) {
      case BOOL -> bits == 0 ? "false" : "true";
      case INT ->
          bits == Integer.MIN_VALUE ? "INT_MIN" : bits < 0 ? "(" + bits + ")" : Long.toString(bits);
      case UINT -> bits + "u";
      case LONG -> bits == Long.MIN_VALUE ? "LONG_MIN" : bits < 0 ? "(" + bits + "L)" : bits + "L";
      case ULONG -> Long.toUnsignedString(bits) + "UL";
      default -> "((" + type(value.type) + ")" + bits + ")";
    };
  }

  private static String computation(Value value, List<String> parts) {
    String first = parts.get(0);
    if ((value.type == Type.Scalar.INT || value.type == Type.Scalar.LONG)
        && (value.op == Operator.ADD
            || value.op == Operator.SUBTRACT
            || value.op == Operator.MULTIPLY)) {
      return String.format(
          "(%1$s)((u%1$s)%2$s %3$s (u%1$s)%4$s)", type(value.type), first, value.op, parts.get(1));
    }
    return switch (value.kind) {
      case CONVERSION -> "(" + type(value.type) + ")" + first;
      case SELECTION -> first + " ? " + parts.get(1) + " : " + parts.get(2);
      case CALL -> value.text + "(" + String.join(", ", parts) + ")";
      case VECTOR ->
          "("
              + type(value.type)
              + ")("
              + (Set.copyOf(parts).size() == 1 ? first : String.join(", ", parts))
              + ")";
      case LANE -> first + ".s" + Long.toHexString(value.bits);
      default ->
          parts.size() == 1
              ? value.op + first
              : first + " " + value.op + " " + second(value, first, parts.get(1));
    };
  }

  /** A value is computed also where its guard does not hold, so no division may trap. */
  private static String second(Value value, String first, String second) {
    Value divisor = value.operand(1);
    if (!requireNonNull(value.op).divides()
        || !value.type.isIntegral()
        || (divisor.isConstant() && !divisor.is(0) && !divisor.is(-1))) {
      return second;
    }
    String cast = "(" + type(value.type) + ")";
    String overflows =
        value.type.scalar().isUnsigned()
            ? ""
            : " | (("
                + second
                + " == "
                + cast
                + "-1) & ("
                + first
                + " == "
                + cast
                + "("
                + (Integers.least(value.type.scalar()) + 1)
                + "L - 1)))";
    return "((" + second + " == " + cast + "0)" + overflows + " ? " + cast + "1 : " + second + ")";
  }
}
