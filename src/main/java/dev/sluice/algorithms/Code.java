package dev.sluice.algorithms;

import static dev.sluice.type.ElementType.HALF;

import dev.sluice.error.BuildException;
import dev.sluice.error.UsageException;
import dev.sluice.type.Diagnostic;
import dev.sluice.type.ElementType;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The generated start of a program, and the arguments that it needs. Kernels end their parameters
 * with the macro INPUTS, and hand them on with PASSED. One thread owns it.
 */
final class Code {
  /** A snippet, between two offsets of the body. */
  private record Placed(Snippet snippet, int start, int end) {}

  private static final Pattern MACRO = Pattern.compile("(?m)^\\s*#\\s*define\\s+(\\w+)");

  /** Finds the functions of a shipped file, which start at the margin. */
  private static final Pattern FUNCTION = Pattern.compile("(?m)^\\w[\\w ]* (\\w+)\\(");

  /** Finds a subscript, a cast to a pointer, an address, or a star that follows no factor. */
  private static final Pattern ACCESS =
      Pattern.compile("\\[|\\*\\s*(\\)|const|volatile|restrict)|(^|[^\\w)\\s&])\\s*[&*](?!&)");

  /** What stands before a name of the user's that a shipped function also has. */
  static final String RENAMED = "preamble_";

  private final Set<String> preambles = new LinkedHashSet<>();
  private final Set<String> typedefs = new LinkedHashSet<>();
  private final StringBuilder body = new StringBuilder();
  private final StringBuilder macros = new StringBuilder();
  private final StringBuilder parameters = new StringBuilder();
  private final StringBuilder names = new StringBuilder();
  private final List<Object> inputs = new ArrayList<>();
  private final List<Placed> snippets = new ArrayList<>();

  /** Returns the type in which kernels compute with elements of a type. */
  static ElementType<?> computed(ElementType<?> type) {
    return type.component() == HALF
        ? ElementType.named(type.name().replace("half", "float")).orElseThrow()
        : type;
  }

  /** Declares a type, and returns its name. */
  String type(ElementType<?> type) {
    if (type.component() == HALF && type != HALF) {
      throw new UsageException("an expression cannot use " + type + "; take the buffer as(HALF)");
    }
    if (!type.fields().isEmpty()) {
      // Two structs may hold the same one, which C lets a source declare only once.
      Collections.addAll(typedefs, type.declaration().split("(?=typedef struct)", -1));
    }
    return type.name();
  }

  /** Adds a declaration, unless it is there already. */
  Code declare(String text) {
    typedefs.add(text);
    return this;
  }

  Code add(String text) {
    body.append(text);
    return this;
  }

  /** Adds the user's text, on lines of its own. */
  Code add(Snippet snippet) {
    int start = body.append('\n').length();
    snippets.add(new Placed(snippet, start, body.append(snippet.compiled()).length()));
    return add("\n");
  }

  /** Adds a preamble, unless it is there already. */
  void preamble(String text) {
    if (preambles.add(text)) {
      add(new Snippet("preamble", text, () -> "the preamble", Collections.emptyNavigableMap()));
    }
  }

  /** Defines a macro after all of the user's text, whose names it therefore leaves alone. */
  Code define(String name, Object value) {
    macros.append("#define ").append(name).append(' ').append(value).append('\n');
    return this;
  }

  /** Defines OUT as a type of elements, and PUT as the way to store one. */
  Code output(ElementType<?> type) {
    return define("OUT", type(type))
        .define(
            "PUT(out, at, value)",
            type == HALF ? "vstore_half(value, at, out)" : "out[at] = value");
  }

  /** Adds a parameter to INPUTS. */
  Code input(String type, String name, Object argument) {
    parameters.append(", ").append(type).append(' ').append(name);
    names.append(", ").append(name);
    inputs.add(argument);
    return this;
  }

  /**
   * Returns whether the user's text may reach memory by itself. All other accesses are the
   * algorithm's own, for sizes that the host has checked.
   */
  boolean needsChecks() {
    return !preambles.isEmpty()
        || snippets.stream().anyMatch(placed -> ACCESS.matcher(placed.snippet.text()).find());
  }

  /** Returns a kernel's own arguments, and then those for INPUTS. */
  Object[] arguments(Object... own) {
    return Stream.concat(Stream.of(own), inputs.stream()).toArray();
  }

  /** Returns the functions of these files whose names the preambles may use too. */
  private List<String> sharedNames(String... files) {
    return preambles.isEmpty()
        ? List.of()
        : Stream.of(files)
            .flatMap(file -> names(FUNCTION, Kernels.shipped(file)))
            .distinct()
            .toList();
  }

  private static Stream<String> names(Pattern pattern, String text) {
    return pattern.matcher(text).results().map(found -> found.group(1));
  }

  private List<String> ownMacros() {
    return preambles.stream().flatMap(text -> names(MACRO, text)).toList();
  }

  private String head(String... files) {
    return sharedNames(files).stream()
            .filter(name -> !ownMacros().contains(name))
            .map(name -> "#define " + name + " " + RENAMED + name + "\n")
            .collect(Collectors.joining())
        + String.join("", typedefs);
  }

  /**
   * Returns the text that goes before some shipped files, which the preambles' names do not reach.
   */
  String text(String... files) {
    return head(files)
        + body
        + Stream.concat(sharedNames(files).stream(), ownMacros().stream())
            .map(name -> "#undef " + name + "\n")
            .collect(Collectors.joining())
        + macros
        + "#define INPUTS "
        + parameters
        + "\n#define PASSED "
        + names
        + "\n";
  }

  /**
   * Points a build's errors into the user's text, since the user has not seen the source around it.
   */
  BuildException explain(BuildException failure, String... files) {
    if (snippets.isEmpty()) {
      return failure;
    }
    if (failure.diagnostics().isEmpty()) {
      return new BuildException(
          "cannot build "
              + String.join(
                  " with ",
                  snippets.stream()
                      .map(placed -> placed.snippet.legend().get())
                      .distinct()
                      .toList())
              + ":\n"
              + failure.getMessage(),
          List.of());
    }
    // Later errors mostly follow from the first, and lie in code that the user did not write.
    Diagnostic first = failure.diagnostics().get(0);
    int offset = offsetOf(first, files);
    Placed nearest =
        Collections.min(
            snippets,
            Comparator.comparingInt(
                placed -> Math.max(placed.start - offset, offset - placed.end)));
    Set<Diagnostic> found = new LinkedHashSet<>();
    for (Diagnostic each : failure.diagnostics()) {
      int at = offsetOf(each, files);
      if (found.isEmpty() || (at >= nearest.start && at < nearest.end)) {
        found.add(nearest.snippet.place(each, at - nearest.start));
      }
    }
    return new BuildException(
        "cannot build "
            + nearest.snippet.legend().get()
            + ":\n"
            + String.join("\n", found.stream().map(Diagnostic::toString).toList()),
        List.copyOf(found));
  }

  private int offsetOf(Diagnostic found, String... files) {
    return text(files).lines().limit(found.line() - 1L).mapToInt(line -> line.length() + 1).sum()
        + found.column()
        - 1
        - head(files).length();
  }
}
