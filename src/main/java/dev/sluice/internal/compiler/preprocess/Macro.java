package dev.sluice.internal.compiler.preprocess;

import dev.sluice.internal.compiler.source.Token;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A macro's definition. An object-like macro has no parameter list. */
record Macro(@Nullable List<String> parameters, boolean variadic, List<Token> body) {
  /** Reads what follows the name in a {@code #define}. */
  static Macro parse(Token name, List<Token> rest) {
    if (rest.isEmpty() || !rest.get(0).is("(") || rest.get(0).spaced()) {
      return checked(null, false, rest);
    }
    List<String> parameters = new ArrayList<>();
    boolean variadic = false;
    boolean wantName = true;
    for (int i = 1; i < rest.size(); i++) {
      Token token = rest.get(i);
      if (token.is(")") && (!wantName || parameters.isEmpty())) {
        return checked(parameters, variadic, rest.subList(i + 1, rest.size()));
      }
      if (variadic) {
        break;
      }
      if (token.is("...")) {
        variadic = true;
        if (wantName) {
          parameters.add("__VA_ARGS__");
        }
      } else if (wantName && token.kind() == Token.Kind.WORD) {
        parameters.add(token.text());
      } else if (wantName || !token.is(",")) {
        break;
      }
      wantName = token.is(",");
    }
    throw name.at().error("the parameter list of the macro '" + name.text() + "' is malformed");
  }

  private static Macro checked(
      @Nullable List<String> parameters, boolean variadic, List<Token> body) {
    if (!body.isEmpty() && (body.get(0).is("##") || body.get(body.size() - 1).is("##"))) {
      throw body.get(0).at().error("'##' cannot stand at either end of a macro");
    }
    return new Macro(parameters, variadic, List.copyOf(body));
  }

  int parameterAt(int index) {
    return parameters == null || index >= body.size()
        ? -1
        : parameters.indexOf(body.get(index).text());
  }
}
