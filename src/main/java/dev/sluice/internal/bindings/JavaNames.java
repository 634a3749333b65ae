package dev.sluice.internal.bindings;

import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Gives C's names Java's style, and keeps those of one scope apart. Names change only in case and
 * underscores, which Sluice ignores when it compares fields.
 */
final class JavaNames {
  /** The keywords, the methods of Object, and the packages that a variable would hide. */
  private static final Set<String> RESERVED =
      Set.of(
          ("abstract assert boolean break byte case catch char class const continue default do"
               + " double else enum extends false final finally float for goto if implements import"
               + " instanceof int interface long native new null package private protected public"
               + " return short static strictfp super switch synchronized this throw throws"
               + " transient true try void volatile while yield _ clone equals finalize getClass"
               + " hashCode notify notifyAll toString wait dev java")
              .split(" "));

  private final Set<String> taken;

  JavaNames(String... taken) {
    this.taken = new HashSet<>(List.of(taken));
  }

  /** Returns a new name such as {@code maxSpeed}. */
  String member(String name) {
    String type = capitalised(name);
    return unique(Character.toLowerCase(type.charAt(0)) + type.substring(1));
  }

  /** Returns a new name such as {@code MaxSpeed}. */
  String type(String name) {
    return unique(capitalised(name));
  }

  private String unique(String wanted) {
    String name = wanted;
    while (RESERVED.contains(name) || !taken.add(name)) {
      name += "_";
    }
    return name;
  }

  static String capitalised(String name) {
    StringBuilder joined = new StringBuilder();
    for (String word : name.split("[^A-Za-z0-9]+", -1)) {
      if (!word.isEmpty()) {
        String rest = word.substring(1);
        joined
            .append(Character.toUpperCase(word.charAt(0)))
            .append(word.matches("[A-Z0-9]+") ? rest.toLowerCase(Locale.ROOT) : rest);
      }
    }
    return joined.isEmpty() || Character.isDigit(joined.charAt(0))
        ? "_" + joined
        : joined.toString();
  }

  /** Returns a text with dots as the name of a package. */
  static String ofPackage(String text) {
    return Stream.of(text.split("\\.", -1))
        .map(part -> part.replaceAll("\\W", "_").replaceFirst("^(?=\\d|$)", "_"))
        .map(
            part ->
                RESERVED.contains(part) && !part.equals("dev") && !part.equals("java")
                    ? part + "_"
                    : part)
        .collect(Collectors.joining("."));
  }

  /** Returns a string literal. */
  static String quoted(String text) {
    StringBuilder literal = new StringBuilder("\"");
    text.chars()
        .forEach(
            c ->
                literal.append(
                    c < ' ' || c == '"' || c == '\\'
                        ? String.format(Locale.ROOT, "\\%03o", c)
                        : c > '~'
                            ? String.format(Locale.ROOT, "\\u%04x", c)
                            : Character.toString(c)));
    return literal.append('"').toString();
  }
}
