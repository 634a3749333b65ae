package dev.sluice.internal.compiler.language;

import java.util.EnumSet;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** An operator. A compound assignment and a step hold the one that they compute with. */
public enum Operator {
  EITHER("||", 1),
  BOTH("&&", 2),
  OR("|", 3),
  XOR("^", 4),
  AND("&", 5),
  EQUAL("==", 6),
  NOT_EQUAL("!=", 6),
  LESS("<", 7),
  GREATER(">", 7),
  LESS_EQUAL("<=", 7),
  GREATER_EQUAL(">=", 7),
  SHIFT_LEFT("<<", 8),
  SHIFT_RIGHT(">>", 8),
  ADD("+", 9),
  SUBTRACT("-", 9),
  MULTIPLY("*", 10),
  DIVIDE("/", 10),
  REMAINDER("%", 10),
  COMMA(",", 0),
  ASSIGN("=", 0),
  PLUS("+", 0),
  NEGATE("-", 0),
  NOT("!", 0),
  COMPLEMENT("~", 0),
  DEREFERENCE("*", 0),
  ADDRESS("&", 0),
  SIZE_OF("sizeof", 0),
  ALIGN_OF("__alignof__", 0),
  VEC_STEP("vec_step", 0);

  private static final Map<String, Operator> INFIXES = new HashMap<>();
  private static final Map<String, Operator> PREFIXES = new HashMap<>();
  private static final Map<String, Operator> ASSIGNMENTS = new HashMap<>(Map.of("=", ASSIGN));
  private static final Map<String, Operator> QUERIES =
      Map.of(
          "sizeof",
          SIZE_OF,
          "vec_step",
          VEC_STEP,
          "__alignof__",
          ALIGN_OF,
          "__alignof",
          ALIGN_OF,
          "_Alignof",
          ALIGN_OF);

  static {
    for (Operator operator : values()) {
      if (operator.precedence > 0) {
        INFIXES.put(operator.spelling, operator);
      }
      if (operator.precedence > 0 && !operator.isComparison() && !operator.isLazy()) {
        ASSIGNMENTS.put(operator.spelling + "=", operator);
      }
    }
    EnumSet.range(PLUS, ADDRESS).forEach(operator -> PREFIXES.put(operator.spelling, operator));
  }

  private final String spelling;
  private final int precedence;

  Operator(String spelling, int precedence) {
    this.spelling = spelling;
    this.precedence = precedence;
  }

  /** Returns the operator that a token is between two operands, the comma aside. */
  public static @Nullable Operator infix(String token) {
    return INFIXES.get(token);
  }

  public static @Nullable Operator prefix(String token) {
    return PREFIXES.get(token);
  }

  /** Returns ASSIGN for {@code =}, ADD for {@code +=}, and so on. */
  public static @Nullable Operator assignment(String token) {
    return ASSIGNMENTS.get(token);
  }

  public static @Nullable Operator query(String token) {
    return QUERIES.get(token);
  }

  /** Returns how tightly it binds between two operands, from 1 to 10, or else 0. */
  public int precedence() {
    return precedence;
  }

  public boolean isComparison() {
    return precedence == 6 || precedence == 7;
  }

  /** Returns whether its second operand is evaluated only if the first leaves the result open. */
  public boolean isLazy() {
    return this == BOTH || this == EITHER;
  }

  public boolean isShift() {
    return this == SHIFT_LEFT || this == SHIFT_RIGHT;
  }

  public boolean divides() {
    return this == DIVIDE || this == REMAINDER;
  }

  /** Returns the comparison of integers that holds where this one does not. */
  public Operator opposite() {
    return switch (this) {
      case EQUAL -> NOT_EQUAL;
      case NOT_EQUAL -> EQUAL;
      case LESS -> GREATER_EQUAL;
      case GREATER_EQUAL -> LESS;
      case GREATER -> LESS_EQUAL;
      case LESS_EQUAL -> GREATER;
      default -> throw new IllegalStateException(this + " is no comparison");
    };
  }

  /** Returns it as the source spells it. */
  @Override
  public String toString() {
    return spelling;
  }
}
