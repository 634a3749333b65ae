package dev.sluice.internal.compiler.syntax;

import dev.sluice.internal.compiler.ast.Constants;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.language.Operator;
import dev.sluice.internal.compiler.source.Token;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;

/**
 * Parses the constants of an enum. One that fits is an int. Any other has the type of its value
 * inside the braces, and the enum's own after them.
 */
final class Enumerators {
  private Enumerators() {}

  /** Parses up to and including the closing brace. */
  static List<Variable> parse(Parser parser) {
    List<Variable> constants = new ArrayList<>();
    return parser.in.list(
        "}",
        () -> {
          Token name = parser.in.word();
          parser.types.attributes();
          Expr value =
              parser.in.accept("=")
                  ? free(parser, parser.expressions.conditional())
                  : constants.isEmpty()
                      ? Expr.number(0)
                      : after(constants.get(constants.size() - 1));
          OptionalLong folded = Constants.value(value);
          // The enum moves to the top level, where such a name means nothing, or something else.
          if (folded.isEmpty() && value.variables().stream().anyMatch(Variable::isPerCall)) {
            throw name.at().error("Sluice cannot work out the value of '" + name.text() + "'");
          }
          Type type = type(Types.promoted(Types.asWritten(value)), folded);
          Variable constant =
              new Variable(
                  parser.scopes.hoisted(name.text()),
                  type,
                  Variable.Kind.ENUM_CONSTANT,
                  List.of(),
                  name.at());
          constant.setConstant(
              folded.isPresent() && type.isIntegral()
                  ? Constants.typed(type.scalar(), folded.getAsLong())
                  : value);
          parser.scopes.define(name.text(), constant);
          constants.add(constant);
          return constant;
        });
  }

  /** Gives the constants that are no ints the type that they have after their enum. */
  static void retype(Type.Tagged type, Scopes scopes) {
    Type own = type.isIntegral() ? type.scalar() : Type.UNKNOWN;
    type.members().stream()
        .filter(constant -> constant.type() != Type.Scalar.INT)
        .forEach(constant -> scopes.replace(constant, constant.copy(own, constant.kind())));
  }

  private static Expr free(Parser parser, Expr value) {
    return Constants.value(value).isPresent() ? value : parser.constants.of(value);
  }

  private static Expr after(Variable before) {
    Expr next = new Expr.Binary(Operator.ADD, before.ref(), Expr.number(1), before.at());
    if (Constants.is(new Expr.Binary(Operator.LESS, next, before.ref(), before.at()), 1)) {
      throw before.at().error("the constant after this one overflows its type; give it a value");
    }
    return next;
  }

  private static Type type(Type given, OptionalLong value) {
    if (value.isEmpty()) {
      return given == Type.Scalar.INT ? given : Type.UNKNOWN;
    }
    long bits = value.getAsLong();
    boolean fits =
        bits == (int) bits && (bits >= 0 || (given.isIntegral() && !given.scalar().isUnsigned()));
    return fits ? Type.Scalar.INT : given.isIntegral() ? given.scalar().standard() : given;
  }
}
