package dev.sluice.generated.design;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Source text as a tree that knows how to get smaller. A node may list simpler texts, any of which
 * can take its place without making the program undefined. A declaration vanishes when nothing else
 * names it. Nodes are compared by identity, so one that is used twice shrinks in both places.
 */
public final class Code {
  public static final Code NONE = new Code(List.of(), List.of(), List.of());

  private static final Pattern WORD = Pattern.compile("\\w+");

  private final List<Object> parts;
  private final List<Code> simpler;
  private final List<String> declared;

  private record Span(Code declaration, int start, int end) {}

  private Code(List<Object> parts, List<Code> simpler, List<String> declared) {
    this.parts = parts;
    this.simpler = simpler;
    this.declared = declared;
  }

  /** Puts the arguments in the places of the format's dollar signs. */
  public static Code of(String format, Object... arguments) {
    String[] pieces = format.split("\\$", -1);
    if (pieces.length != arguments.length + 1) {
      throw new IllegalArgumentException(arguments.length + " arguments for " + format);
    }
    List<Object> parts = new ArrayList<>(List.of(pieces[0]));
    for (int i = 0; i < arguments.length; i++) {
      parts.add(arguments[i] instanceof Code ? arguments[i] : arguments[i].toString());
      parts.add(pieces[i + 1]);
    }
    return new Code(parts, List.of(), List.of());
  }

  public static Code all(List<?> pieces) {
    return joined("", pieces);
  }

  public static Code joined(String separator, List<?> pieces) {
    return of(String.join(separator, Collections.nCopies(pieces.size(), "$")), pieces.toArray());
  }

  /** Returns this text as one that may be left out. */
  public Code optional() {
    return or(List.of(NONE));
  }

  /** Returns this text with others that may take its place. */
  public Code or(List<Code> others) {
    return new Code(List.of(this), others, List.of());
  }

  /** Returns this text as the declaration of some names. It must have no other effect. */
  public Code declaring(String... names) {
    return new Code(List.of(this), List.of(), List.of(names));
  }

  public List<Code> simpler() {
    return simpler;
  }

  /** Returns the outermost nodes below this one that have simpler texts. */
  public List<Code> choices() {
    List<Code> found = new ArrayList<>();
    for (Object part : parts) {
      if (part instanceof Code code) {
        found.addAll(code.simpler.isEmpty() ? code.choices() : List.of(code));
      }
    }
    return found;
  }

  /** Returns the text with some nodes replaced, and without the declarations that nothing uses. */
  public String text(Map<Code, Code> replaced) {
    Set<Code> unused = Collections.newSetFromMap(new IdentityHashMap<>());
    while (true) {
      StringBuilder text = new StringBuilder();
      List<Span> spans = new ArrayList<>();
      print(text, replaced, unused, spans);
      Map<String, int[]> extents = extents(text);
      int before = unused.size();
      for (Span span : spans) {
        if (span.declaration.declared.stream()
            .map(extents::get)
            .allMatch(at -> at == null || (at[0] >= span.start && at[1] < span.end))) {
          unused.add(span.declaration);
        }
      }
      if (unused.size() == before) {
        return text.toString();
      }
    }
  }

  /** Returns the places of each word's first and last use. */
  private static Map<String, int[]> extents(CharSequence text) {
    Map<String, int[]> extents = new HashMap<>();
    for (Matcher word = WORD.matcher(text); word.find(); ) {
      int at = word.start();
      extents.computeIfAbsent(word.group(), key -> new int[] {at, at})[1] = at;
    }
    return extents;
  }

  private void print(
      StringBuilder text, Map<Code, Code> replaced, Set<Code> unused, List<Span> spans) {
    if (unused.contains(this)) {
      return;
    }
    int start = text.length();
    for (Object part : replaced.containsKey(this) ? List.of(replaced.get(this)) : parts) {
      if (part instanceof Code code) {
        code.print(text, replaced, unused, spans);
      } else {
        text.append(part);
      }
    }
    if (!declared.isEmpty()) {
      spans.add(new Span(this, start, text.length()));
    }
  }

  /** Returns the whole text, with all declarations. */
  @Override
  public String toString() {
    StringBuilder text = new StringBuilder();
    print(text, Map.of(), Set.of(), new ArrayList<>());
    return text.toString();
  }
}
