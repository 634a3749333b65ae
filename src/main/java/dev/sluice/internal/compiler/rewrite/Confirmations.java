package dev.sluice.internal.compiler.rewrite;

import static java.util.stream.Collectors.joining;

import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Layout;
import dev.sluice.internal.compiler.ast.Literals;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.language.Operator;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.syntax.Printer;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Lets the driver's compiler confirm the types and layouts that the passes have relied on, so that
 * a wrong one is a build error and no wrong value. Each rule that a program uses is asserted once,
 * on stand-ins for its operands:
 *
 * <pre>
 * mul24(x[i], x[i])   _Static_assert(sizeof(mul24((short)1, (short)1)) == 4 &amp;&amp; ...
 * struct Record       _Static_assert(sizeof(struct Record) == 5 &amp;&amp; ...
 * </pre>
 */
public final class Confirmations {
  /** The file name under which a driver reports errors in this text. */
  public static final String FILE = "<confirmations>";

  /** What {@code __builtin_classify_type} gives for a floating-point number. */
  private static final int REAL_CLASS = 8;

  /** The assertions, by what they are about. */
  private final Map<String, String> assertions = new LinkedHashMap<>();

  private final Set<Type> literalTypes = new HashSet<>();

  private Confirmations() {}

  /**
   * Returns the text to put after a printed unit.
   *
   * @param withLayouts whether code or the host uses the sizes of the unit's types
   */
  public static String of(Unit unit, boolean withLayouts) {
    Confirmations all = new Confirmations();
    Rewriter standIns = all.new StandIns();
    unit.routines().stream().map(Routine::body).forEach(standIns::stmt);
    if (withLayouts) {
      unit.all(Unit.Definition.class).stream()
          .filter(definition -> !definition.forward())
          .forEach(definition -> all.layout(definition.type(), definition.at()));
    }
    // The output of "sluice lower" may come back as a source.
    return all.assertions.isEmpty() || unit.routine("sluice_confirm").isPresent()
        ? ""
        : "#line 1 \""
            + FILE
            + "\"\n#pragma clang diagnostic ignored \"-Weverything\"\n"
            + unit.all(Stmt.Pragma.class).stream()
                .filter(pragma -> pragma.text().matches("OPENCL EXTENSION .*fp\\d+ *: *enable"))
                .map(pragma -> "#pragma " + pragma.text() + "\n")
                .distinct()
                .collect(joining())
            + "void sluice_confirm(void) {\n"
            + String.join("", all.assertions.values())
            + "}\n";
  }

  /** Replaces each expression by a constant of its type, so that each is typed once. */
  private final class StandIns extends Rewriter {
    private final IdentityHashMap<Expr, Type> numbers = new IdentityHashMap<>();

    @Override
    public Expr expr(Expr original) {
      List<Type> operands = new ArrayList<>();
      Expr expr =
          original.map(
              new Rewriter() {
                @Override
                public Expr expr(Expr operand) {
                  Expr standIn = StandIns.this.expr(operand);
                  operands.add(numbers.getOrDefault(standIn, Type.UNKNOWN));
                  numbers.remove(standIn);
                  return standIn;
                }

                @Override
                public Stmt stmt(Stmt stmt) {
                  StandIns.this.stmt(stmt);
                  return stmt;
                }
              });
      Type type = Types.of(expr);
      if (type.scalar() == Type.Scalar.VOID) {
        return expr;
      }
      // The size types depend on the device's addresses.
      boolean fixed = type.scalar().standard() == type.scalar();
      if (fixed && !operands.contains(Type.UNKNOWN) && isRule(expr, type, operands)) {
        traits(expr, type);
      }
      Type plain = type.isSignedChar() ? Type.Alias.SIGNED_CHAR : type.bare();
      Expr standIn = new Expr.Cast(plain, Expr.number(1), expr.at());
      numbers.put(standIn, fixed ? plain : Type.UNKNOWN);
      return standIn;
    }
  }

  /** Returns whether a type follows from more than a declaration or the operands' own type. */
  private boolean isRule(Expr expr, Type type, List<Type> operands) {
    if (expr instanceof Expr.Literal) {
      return type != Type.Scalar.INT && literalTypes.add(type);
    }
    if (expr instanceof Expr.Call call) {
      return call.is(BuiltIn.Family.PURE)
          && !call.is(BuiltIn.CONVERT)
          && !call.is(BuiltIn.REINTERPRET);
    }
    if (expr instanceof Expr.Name) {
      return type != Type.Scalar.BOOL;
    }
    return (expr instanceof Expr.Unary
            || (expr instanceof Expr.Binary pair && pair.op() != Operator.COMMA)
            || expr instanceof Expr.Conditional)
        && type.scalar() != Type.Scalar.BOOL
        && operands.stream().anyMatch(operand -> !operand.equals(type));
  }

  /** It asks for traits, as drivers' headers spell one type in several ways. */
  private void traits(Expr expr, Type type) {
    String whole = "(" + Printer.expr(expr) + ")";
    String lane = type.lanes() > 1 ? "(" + whole + ".x)" : whole;
    Type.Scalar scalar = type.scalar();
    add(
        whole,
        "sizeof%s == %s && sizeof%s == %s && %s"
            .formatted(
                whole,
                Layout.required(type, expr.at()).size(),
                lane,
                scalar.bytes(),
                scalar.isFloating()
                    ? "__builtin_classify_type" + lane + " == " + REAL_CLASS
                    : "(__typeof__" + lane + ")-1 " + (scalar.isUnsigned() ? "> 0" : "< 0")),
        "the type of this expression for " + Printer.type(type),
        expr.at());
  }

  private void layout(Type type, Position at) {
    String name = Printer.type(type);
    Layout layout = Layout.of(type).orElse(null);
    if (layout == null) {
      Layout.largest(type)
          .ifPresent(
              room ->
                  add(name, "sizeof(" + name + ") <= " + room.size(), name + " for smaller", at));
      return;
    }
    if (type instanceof Type.Alias alias && alias.attributes().isEmpty()) {
      return;
    }
    StringBuilder claim =
        new StringBuilder(
            "sizeof(%s) == %s && __alignof__(%1$s) == %s"
                .formatted(name, layout.size(), layout.alignment()));
    if (type instanceof Type.Tagged struct && type.isStruct()) {
      offsets(struct, struct, at, claim);
    }
    add(name, claim.toString(), name + " for one of another layout", at);
  }

  private static void offsets(
      Type.Tagged whole, Type.Tagged part, Position at, StringBuilder claim) {
    part.members()
        .forEach(
            field -> {
              if (field.name().isEmpty()) {
                offsets(whole, (Type.Tagged) field.type().bare(), at, claim);
              } else {
                claim.append(
                    " && __builtin_offsetof(%s, %s) == %s"
                        .formatted(
                            Printer.type(whole),
                            field.name(),
                            Layout.offset(whole, field.name(), at)));
              }
            });
  }

  private void add(String subject, String claim, String belief, Position at) {
    assertions.putIfAbsent(
        subject,
        "  _Static_assert(%s, %s);\n"
            .formatted(
                claim,
                Literals.quote(
                    Printer.fileName(at + ": unlike this driver, Sluice takes " + belief))));
  }
}
