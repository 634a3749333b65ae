package dev.sluice.internal.lowering;

import static java.util.Objects.requireNonNull;

import dev.sluice.error.BuildException;
import dev.sluice.internal.compiler.analysis.ChannelGraph;
import dev.sluice.internal.compiler.analysis.OptionalWork;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.lint.Illegal;
import dev.sluice.internal.compiler.lint.Mistakes;
import dev.sluice.internal.compiler.opencl2.LastingBlocks;
import dev.sluice.internal.compiler.opencl2.QueueParameters;
import dev.sluice.internal.compiler.portability.Portability;
import dev.sluice.internal.compiler.preprocess.Preprocessor;
import dev.sluice.internal.compiler.rewrite.Generated;
import dev.sluice.internal.compiler.rewrite.Redeclarations;
import dev.sluice.internal.compiler.source.Limits;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.source.SourceFile;
import dev.sluice.internal.compiler.source.Token;
import dev.sluice.internal.compiler.stage.Joins;
import dev.sluice.internal.compiler.syntax.DeepStack;
import dev.sluice.internal.compiler.syntax.Parser;
import dev.sluice.type.Diagnostic;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A program after the front end.
 *
 * @param unit is missing if the parser did not understand the tokens
 * @param unparsed says why then
 */
public record Source(
    SourceFile file,
    List<Token> tokens,
    Map<String, SourceFile> files,
    @Nullable Unit unit,
    @Nullable BuildException unparsed,
    List<Diagnostic> diagnostics) {

  /** Preprocesses, parses and checks. Needs {@link DeepStack}. */
  public static Source read(SourceFile file, Options options, Target target) {
    Preprocessor.Result text = preprocess(file, options, target);
    List<Token> tokens =
        FloatLiterals.spelledOut(Prelude.modernised(text.tokens()), options, target);
    List<Diagnostic> stray = Mistakes.strayCharacters(tokens);
    if (!stray.isEmpty()) {
      throw new BuildException(stray);
    }
    Unit unit;
    try {
      unit = parse(tokens, options);
    } catch (BuildException e) {
      if (Limits.isTooDeep(e)) {
        throw e;
      }
      return new Source(file, tokens, text.files(), null, e, text.warnings());
    }
    List<Diagnostic> found =
        Stream.concat(
                text.warnings().stream(),
                OptionalWork.orElse(
                    "look for mistakes",
                    new Position(file, 1, 1),
                    () -> Mistakes.in(unit, new ChannelGraph(unit), options.workbench()),
                    List.<Diagnostic>of())
                    .stream())
            .toList();
    return new Source(file, tokens, text.files(), unit, null, found);
  }

  static Unit parse(List<Token> tokens, Options options) {
    Unit unit = QueueParameters.asDefault(LastingBlocks.asFunctions(Parser.parse(tokens)));
    unit = Joins.apply(Redeclarations.merged(unit), options.joins());
    unit = options.workbench() ? ChannelGraph.withLoneStages(unit) : unit;
    return options.gridBarriers() ? Portability.gridBarriers(unit) : unit;
  }

  /**
   * Asks the driver about the reserved names that conditionals mention, until no new one turns up.
   */
  private static Preprocessor.Result preprocess(SourceFile file, Options options, Target target) {
    Map<String, String> macros = new LinkedHashMap<>(PredefinedMacros.of(target, options));
    Set<String> predefined = new HashSet<>(macros.keySet());
    Set<String> asked = new HashSet<>();
    while (true) {
      macros.putAll(options.defines());
      Set<String> unknown = new TreeSet<>();
      Preprocessor.Result result = null;
      BuildException failure = null;
      try {
        result =
            Preprocessor.run(
                Generated.concat(options.firstFiles(), List.of(file)),
                macros,
                options.includes(),
                unknown);
      } catch (BuildException e) {
        failure = e;
      }
      unknown.removeIf(name -> !PredefinedMacros.mayBeTheDrivers(name) || !asked.add(name));
      Map<String, String> answers = unknown.isEmpty() ? Map.of() : target.macros(unknown);
      if (answers.isEmpty()) {
        if (failure != null) {
          throw failure;
        }
        return withOwnNames(requireNonNull(result), predefined);
      }
      macros.putAll(answers);
      predefined.addAll(answers.keySet());
    }
  }

  /**
   * Renames what the program calls by the name of a driver's macro after {@code #undef}, since the
   * driver still has that macro.
   */
  private static Preprocessor.Result withOwnNames(Preprocessor.Result text, Set<String> macros) {
    List<Token> tokens =
        text.tokens().stream()
            .map(
                token ->
                    token.kind() == Token.Kind.WORD
                            && macros.contains(token.text())
                            && !token.hidden().contains(token.text())
                        ? token.respelled(token.text() + "_sluice")
                        : token)
            .toList();
    return new Preprocessor.Result(tokens, text.files(), text.warnings());
  }

  /** Returns the findings of a failure, which has none of its own if it is about the whole file. */
  public static List<Diagnostic> findingsOf(SourceFile file, BuildException failure) {
    return failure.diagnostics().isEmpty()
        ? List.of(
            file.at(0).diagnostic(Diagnostic.Severity.ERROR, String.valueOf(failure.getMessage())))
        : failure.diagnostics();
  }

  /** Returns its diagnostics, and what a driver would add. Throws if it cannot be parsed. */
  public List<Diagnostic> findingsWithoutDriver() {
    List<Diagnostic> found = new ArrayList<>(diagnostics);
    Optional<Token> assembly =
        tokens.stream()
            .filter(token -> token.is("asm") || token.is("__asm") || token.is("__asm__"))
            .findFirst();
    if (unit != null) {
      found.addAll(Illegal.in(unit));
    } else if (assembly.isPresent()) {
      found.add(
          assembly
              .get()
              .at()
              .diagnostic(
                  Diagnostic.Severity.WARNING,
                  "Sluice does not read inline assembly, so this file is not checked",
                  "the driver gets it as it is"));
    } else {
      throw requireNonNull(unparsed);
    }
    return found;
  }

  void throwErrors() {
    List<Diagnostic> errors =
        diagnostics.stream()
            .filter(found -> found.severity() == Diagnostic.Severity.ERROR)
            .toList();
    if (!errors.isEmpty()) {
      throw new BuildException(errors);
    }
  }
}
