package dev.sluice.internal.compiler.syntax;

import dev.sluice.error.BuildException;
import dev.sluice.internal.compiler.ast.Constants;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.source.Token;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Works out the counts in a loop's pragmas where their names are in scope. A pragma is only text
 * afterwards, while passes move and rename constants and types.
 *
 * <pre>
 * enum { LANES = 4 };
 * #pragma unroll LANES    =&gt;    #pragma unroll 4
 * </pre>
 */
final class LoopPragmas {
  private static final Pattern COUNT =
      Pattern.compile("(^(?:unroll|ii)\\b|_(?:count|width) ?\\((?=([^()]+)\\)))(\\2|.+)");

  private LoopPragmas() {}

  static String withNumbers(Token pragma, Scopes scopes) {
    return COUNT
        .matcher(pragma.text())
        .replaceAll(
            found -> {
              OptionalLong count = value(found.group(3), pragma.at(), scopes);
              return Matcher.quoteReplacement(
                  count.isEmpty() ? found.group() : found.group(1) + " " + count.getAsLong());
            });
  }

  private static OptionalLong value(String text, Position at, Scopes scopes) {
    try {
      Parser parser = Quote.parser(at, text);
      for (Token word : parser.packing.tokens) {
        Optional.ofNullable(scopes.find(word.text()))
            .ifPresent(meaning -> parser.scopes.define(word.text(), meaning));
      }
      return Constants.value(parser.wholeExpression());
    } catch (BuildException e) {
      // The driver may know a syntax for it that Sluice does not.
      return OptionalLong.empty();
    }
  }
}
