package dev.sluice.internal.lowering;

import dev.sluice.internal.compiler.ast.Builtins;
import dev.sluice.internal.compiler.ast.Literals;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.source.Token;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Writes {@code 0.5f} for {@code 0.5} where the device takes that for a float: without doubles, and
 * under {@code -cl-single-precision-constant}. From then on a literal's spelling gives its type, in
 * every pass and on every device to which a stage moves.
 */
final class FloatLiterals {
  /** The macros for doubles that no float can hold. */
  private static final Map<String, String> ROUNDED =
      Map.of("DBL_MAX", "INFINITY", "DBL_MIN", "0.0f", "DBL_EPSILON", "0x1p-52f");

  private FloatLiterals() {}

  static List<Token> spelledOut(List<Token> tokens, Options options, Target target) {
    boolean hasDoubles = target.extensions().contains("cl_khr_fp64");
    boolean asked = options.flags().contains("-cl-single-precision-constant");
    if (hasDoubles && !asked && options.languageVersion() >= 120) {
      return tokens;
    }
    List<Token> result = new ArrayList<>(tokens.size());
    boolean enabled = false;
    Set<String> variables = new HashSet<>();
    for (int i = 0; i < tokens.size(); i++) {
      Token token = tokens.get(i);
      String text = token.text();
      // Without doubles the macros need not exist, and a program may use their names.
      if (token.kind() == Token.Kind.WORD && tokens.get(i + 1).is("=")) {
        variables.add(text);
      }
      if (token.kind() == Token.Kind.PRAGMA && text.matches("OPENCL EXTENSION cl_\\w+_fp64\\b.*")) {
        enabled = text.endsWith("enable") && target.extensions().stream().anyMatch(text::contains);
      }
      String single =
          token.kind() == Token.Kind.NUMBER && Literals.type(text) == Type.Scalar.DOUBLE
              ? rounded(text)
              : token.kind() != Token.Kind.WORD || variables.contains(text)
                  ? null
                  : Builtins.MATHEMATICAL.contains(text) ? text + "_F" : ROUNDED.get(text);
      // This one is a double also under the option.
      single = text.equals("HUGE_VAL") && !hasDoubles ? "INFINITY" : single;
      result.add(
          single != null
                  && (asked || !(enabled || target.hasDoubleLiterals(options.languageVersion())))
              ? token.respelled(single)
              : token);
    }
    return result;
  }

  /** Clang rounds such a literal to a double first, and that to a float. */
  private static String rounded(String text) {
    float value = (float) Double.parseDouble(text);
    return value == Float.parseFloat(text) ? text + "f" : Float.toHexString(value) + "f";
  }
}
