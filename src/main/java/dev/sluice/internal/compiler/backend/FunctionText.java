package dev.sluice.internal.compiler.backend;

import static dev.sluice.internal.compiler.ast.Type.Scalar.BOOL;
import static dev.sluice.internal.compiler.ast.Type.Scalar.LONG;
import static dev.sluice.internal.compiler.ast.Type.Scalar.UINT;
import static dev.sluice.internal.compiler.ast.Type.Scalar.ULONG;

import dev.sluice.internal.compiler.analysis.Integers;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.facts.Ranges;
import dev.sluice.internal.compiler.ir.Input;
import dev.sluice.internal.compiler.ir.Op;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.language.Operator;
import dev.sluice.internal.compiler.rewrite.OpaqueBits;
import dev.sluice.internal.compiler.syntax.Printer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The text of one function. It writes each pure value where a block first needs it. */
final class FunctionText {
  private final StringBuilder text = new StringBuilder();
  private final Deque<Map<Value, String>> blocks = new ArrayDeque<>(List.of(new HashMap<>()));
  private final Map<Value, String> variables = new HashMap<>();
  private final List<String> declarations = new ArrayList<>();
  private final Function<Input, String> inputs;
  private final Ranges ranges = new Ranges();
  private final Set<String> reserved = new HashSet<>();
  private final boolean hidesBits;
  private int names;

  /** Takes the expression for each input, and whether to write {@link OpaqueBits}. */
  FunctionText(Function<Input, String> inputs, boolean hidesBits) {
    this.hidesBits = hidesBits;
    this.inputs = inputs;
  }

  /**
   * Adds a line, in which each {@code %s} stands for an argument. A {@link Value} is computed
   * first.
   */
  void line(String format, Object... arguments) {
    String line = filled(format, arguments);
    text.append("  ".repeat(blocks.size())).append(line).append('\n');
  }

  String filled(String format, Object... arguments) {
    return arguments.length == 0
        ? format
        : String.format(
            Locale.ROOT,
            format,
            Stream.of(arguments)
                .map(
                    part ->
                        part instanceof Value value
                            ? of(value)
                            : part instanceof Type type ? Printer.type(type) : part)
                .toArray());
  }

  /** Adds a head such as {@code if (c)}, and a block after it. */
  void block(String head, Runnable body) {
    line((head + " {").strip());
    blocks.push(new HashMap<>());
    body.run();
    blocks.pop();
    line("}");
  }

  /** Returns a new name that is like no macro and no built-in function. */
  String name(String word) {
    String name = "v" + ++names + (word.isEmpty() ? "" : "_" + word.replaceAll("\\W", "_"));
    return reserved.contains(name) ? name(word) : name;
  }

  /** Keeps new names from hiding one that the function uses. */
  void reserve(String name) {
    reserved.add(name);
  }

  /** Adds a line to the function's start. */
  void declare(String format, Object... arguments) {
    declarations.add("  " + filled(format, arguments) + "\n");
  }

  String body() {
    return "{\n" + String.join("", declarations) + text + "}\n";
  }

  /** Returns whether a value can be named without computing anything. */
  boolean isComputed(Value value) {
    return !value.operands.isEmpty() && blocks.stream().anyMatch(block -> block.containsKey(value));
  }

  /** Returns the name or the literal of a value, after the lines that compute it. */
  String of(Value value) {
    if (value.operands.isEmpty()) {
      return expression(value);
    }
    for (Map<Value, String> block : blocks) {
      String known = block.get(value);
      if (known != null) {
        return known;
      }
    }
    String name = copy(value.type, expression(value));
    blocks.element().put(value, name);
    return name;
  }

  /** Returns the name of a new temporary. */
  String copy(Type type, String expression) {
    String name = name("");
    line("%s %s = %s;", type, name, expression);
    return name;
  }

  private String expression(Value value) {
    return value.op.accept(
        new Op.Visitor<>() {
          @Override
          public String constant(Op.Constant op) {
            return integer(value.type.scalar(), op.bits());
          }

          @Override
          public String literal(Op.Literal op) {
            return op.text();
          }

          @Override
          public String given(Op.Given op) {
            return inputs.apply(op.input());
          }

          @Override
          public String variable(Op.Variable op) {
            return variables.computeIfAbsent(
                value,
                key -> {
                  String name = name(op.name());
                  declare("%s %s = 0;", value.type, name);
                  return name;
                });
          }

          @Override
          public String unary(Op.Unary op) {
            return filled("%s%s", op.operator(), op.operand());
          }

          @Override
          public String binary(Op.Binary op) {
            return operation(value.type, op);
          }

          @Override
          public String convert(Op.Convert op) {
            return filled("(%s)%s", value.type, op.operand());
          }

          @Override
          public String select(Op.Select op) {
            return filled("%s ? %s : %s", op.condition(), op.then(), op.otherwise());
          }

          @Override
          public String call(Op.Call op) {
            String call = op.function() + "(" + all(op.operands()) + ")";
            return hidesBits
                    && op.function().startsWith("as_")
                    && OpaqueBits.isAtRisk(op.operands().get(0).type, value.type)
                ? filled("%s ^ (%s)%s", call, value.type.scalar(), OpaqueBits.ZERO)
                : call;
          }

          @Override
          public String vector(Op.Vector op) {
            return filled(
                "(%s)(%s)",
                value.type,
                all(
                    Set.copyOf(op.operands()).size() == 1
                        ? op.operands().subList(0, 1)
                        : op.operands()));
          }

          @Override
          public String lane(Op.Lane op) {
            return of(op.vector()) + ".s" + Integer.toHexString(op.lane());
          }
        });
  }

  String all(List<Value> values) {
    return values.stream().map(this::of).collect(Collectors.joining(", "));
  }

  private static String integer(Type.Scalar type, long bits) {
    return switch (type) {
      case BOOL -> bits == 0 ? "false" : "true";
      case INT ->
          bits == Integer.MIN_VALUE ? "INT_MIN" : bits < 0 ? "(" + bits + ")" : Long.toString(bits);
      case UINT -> bits + "u";
      case LONG -> bits == Long.MIN_VALUE ? "LONG_MIN" : bits < 0 ? "(" + bits + "L)" : bits + "L";
      case ULONG -> Long.toUnsignedString(bits) + "UL";
      default -> "((" + type.spelling() + ")" + bits + ")";
    };
  }

  /**
   * A value is computed also where its guard does not hold, so it must have no undefined behaviour.
   */
  private String operation(Type type, Op.Binary op) {
    Operator operator = op.operator();
    Type operand = op.left().type;
    if (operand == BOOL) {
      return filled(operator == Operator.AND ? "%s && %s" : "%s || %s", op.left(), op.right());
    }
    if (operator.divides() && operand.isIntegral()) {
      return filled("%s %s %s", op.left(), operator, divisor(op));
    }
    boolean mayOverflow =
        op.left().isInteger()
            && operand != UINT
            && operand != ULONG
            && (operator == Operator.ADD
                || operator == Operator.SUBTRACT
                || operator == Operator.MULTIPLY)
            && !ranges.isExact(op);
    return mayOverflow
        ? filled(
            "(%1$s)((%2$s)%3$s %4$s (%2$s)%5$s)",
            type, operand == LONG ? ULONG : UINT, op.left(), operator, op.right())
        : filled("%s %s %s", op.left(), operator, op.right());
  }

  private String divisor(Op.Binary op) {
    Type type = op.right().type;
    List<Value> lanes =
        op.right().op instanceof Op.Vector ? op.right().operands : List.of(op.right());
    if (lanes.stream().map(ranges::of).allMatch(range -> range.least() > 0 || range.most() < -1)) {
      return of(op.right());
    }
    String overflows =
        type.scalar().isUnsigned()
            ? ""
            : filled(
                " | ((%2$s == (%1$s)-1) & (%3$s == (%1$s)%4$s))",
                type, op.right(), op.left(), integer(type.scalar(), Integers.least(type.scalar())));
    return filled("((%2$s == (%1$s)0)%3$s ? (%1$s)1 : %2$s)", type, op.right(), overflows);
  }
}
