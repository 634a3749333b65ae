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
import java.util.stream.Stream;

/**
 * The generated start of a program, and the arguments that it needs. Kernels end their parameters
 * with the macro INPUTS, and hand them on with PASSED. One thread owns it.
 */
final class Code {
  /** A snippet, between two offsets of the body. */
  private record Placed(Snippet snippet, int start, int end) {}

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

  /** Returns a kernel's own arguments, and then those for INPUTS. */
  Object[] arguments(Object... own) {
    return Stream.concat(Stream.of(own), inputs.stream()).toArray();
  }

  String text() {
    return String.join("", typedefs)
        + body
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
  BuildException explain(BuildException failure) {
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
    int offset = offsetOf(first);
    Placed nearest =
        Collections.min(
            snippets,
            Comparator.comparingInt(
                placed -> Math.max(placed.start - offset, offset - placed.end)));
    Set<Diagnostic> found = new LinkedHashSet<>();
    for (Diagnostic each : failure.diagnostics()) {
      int at = offsetOf(each);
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

  private int offsetOf(Diagnostic found) {
    return text().lines().limit(found.line() - 1L).mapToInt(line -> line.length() + 1).sum()
        + found.column()
        - 1
        - String.join("", typedefs).length();
  }
}
