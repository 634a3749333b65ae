package dev.sluice.internal.lowering;

import dev.sluice.error.UsageException;
import dev.sluice.internal.compiler.bounds.report.Scrutiny;
import dev.sluice.internal.compiler.rewrite.Generated;
import dev.sluice.internal.compiler.source.SourceFile;
import dev.sluice.internal.compiler.stage.Joins;
import dev.sluice.internal.compiler.stage.Stages;
import dev.sluice.type.Fallback;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How to build a program. {@code flags} go to the driver, and so does printf if there is no
 * printer.
 */
public record Options(
    Map<String, String> defines,
    List<Path> includes,
    List<String> flags,
    List<Joins.Join> joins,
    Fallback fallback,
    boolean gridBarriers,
    boolean exactDepth,
    Scrutiny scrutiny,
    @Nullable Consumer<String> printer,
    boolean workbench,
    Overrides overrides) {
  /** Starts the flag that stands for {@code -include FILE}. No driver gets it. */
  static final String FIRST = "-include=";

  public static Options of(Fallback fallback) {
    return new Options(
        Map.of(),
        List.of(),
        List.of(),
        List.of(),
        fallback,
        false,
        false,
        Scrutiny.NONE,
        null,
        false,
        Overrides.NONE);
  }

  private Options changed(Consumer<Copy> change) {
    Copy copy = new Copy();
    change.accept(copy);
    return copy.options();
  }

  /** These options, in fields that can be set. */
  private final class Copy {
    Map<String, String> defines = Options.this.defines;
    List<Path> includes = Options.this.includes;
    List<String> flags = Options.this.flags;
    List<Joins.Join> joins = Options.this.joins;
    Fallback fallback = Options.this.fallback;
    boolean gridBarriers = Options.this.gridBarriers;
    boolean exactDepth = Options.this.exactDepth;
    Scrutiny scrutiny = Options.this.scrutiny;
    @Nullable Consumer<String> printer = Options.this.printer;
    boolean workbench = Options.this.workbench;
    Overrides overrides = Options.this.overrides;

    Options options() {
      return new Options(
          defines,
          includes,
          flags,
          joins,
          fallback,
          gridBarriers,
          exactDepth,
          scrutiny,
          printer,
          workbench,
          overrides);
    }
  }

  /** A definition never reaches the driver's command line, so its text cannot add options. */
  public Options withDefine(String name, String value) {
    if (!name.matches("[A-Za-z_]\\w*(\\([\\w\\s,.]*\\))?")) {
      throw new UsageException("'" + name + "' is no name for a macro");
    }
    Map<String, String> all = new LinkedHashMap<>(defines);
    all.put(name, value);
    return changed(copy -> copy.defines = all);
  }

  /** Takes {@code NAME=VALUE}, or {@code NAME} for the value 1. */
  public Options withDefine(String definition) {
    int equals = definition.indexOf('=');
    return equals < 0
        ? withDefine(definition, "1")
        : withDefine(definition.substring(0, equals), definition.substring(equals + 1));
  }

  public Options withInclude(Path folder) {
    return changed(copy -> copy.includes = Generated.concat(includes, List.of(folder)));
  }

  /**
   * Takes options as a driver would. Sluice's own preprocessor serves {@code -D}, {@code -I} and
   * {@code -include}.
   */
  public Options withFlags(String text) {
    Options result = this;
    Iterator<String> words = words(text).iterator();
    while (words.hasNext()) {
      String word = words.next();
      if (word.startsWith("-D") || word.startsWith("-I")) {
        String operand = word.length() == 2 && words.hasNext() ? words.next() : word.substring(2);
        result =
            word.startsWith("-D")
                ? result.withDefine(operand)
                : result.withInclude(Path.of(operand));
      } else {
        String flag = word.equals("-include") && words.hasNext() ? FIRST + words.next() : word;
        result = result.changed(copy -> copy.flags = Generated.concat(copy.flags, List.of(flag)));
      }
    }
    return result;
  }

  /**
   * Splits at white space outside quotes, and drops the quotes. A backslash before a quote or a
   * space keeps that.
   */
  private static List<String> words(String text) {
    List<String> words = new ArrayList<>();
    StringBuilder word = new StringBuilder();
    char quote = 0;
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      if (c == '\\'
          && quote != '\''
          && i + 1 < text.length()
          && "\"' ".indexOf(text.charAt(i + 1)) >= 0) {
        word.append(text.charAt(++i));
      } else if (quote == 0 ? c == '"' || c == '\'' : c == quote) {
        quote = quote == 0 ? c : 0;
      } else if (quote != 0 || !Character.isWhitespace(c)) {
        word.append(c);
      } else {
        words.add(word.toString());
        word.setLength(0);
      }
    }
    if (quote != 0) {
      throw new UsageException("a quote is never closed in the options " + text);
    }
    words.add(word.toString());
    return words.stream().filter(found -> !found.isEmpty()).toList();
  }

  public Options withJoin(Joins.Join join) {
    return changed(copy -> copy.joins = Generated.concat(joins, List.of(join)));
  }

  public Options withFallback(Fallback choice) {
    return changed(copy -> copy.fallback = choice);
  }

  public Options withGridBarriers(boolean on) {
    return changed(copy -> copy.gridBarriers = on);
  }

  public Options withScrutiny(Scrutiny level) {
    return changed(copy -> copy.scrutiny = level);
  }

  public Options withPrinter(@Nullable Consumer<String> consumer) {
    return changed(copy -> copy.printer = consumer);
  }

  public boolean checked() {
    return scrutiny.includes(Scrutiny.CHECKED);
  }

  /** Returns whether stages must stay serial with the user's own code, for the checks of races. */
  public boolean keepsStagesAsWritten() {
    return overrides.stagesAsWritten() || scrutiny.includes(Scrutiny.DEBUG);
  }

  public Options withOverrides(Overrides others) {
    return changed(copy -> copy.overrides = others);
  }

  public Options withExactDepth() {
    return changed(copy -> copy.exactDepth = true);
  }

  public Options withWorkbench() {
    return changed(copy -> copy.workbench = true);
  }

  /** Returns what the serial form of the stages can tell of its run. */
  public Stages.Tracing tracing() {
    return workbench
        ? Stages.Tracing.CYCLES
        : exactDepth ? Stages.Tracing.CALLS : Stages.Tracing.NONE;
  }

  /** Returns the files that are read before the source. */
  List<SourceFile> firstFiles() {
    return flags.stream()
        .filter(flag -> flag.startsWith(FIRST))
        .map(flag -> first(flag.substring(FIRST.length())))
        .toList();
  }

  /** Looks in the working folder, and then in those of the includes, as a C compiler does. */
  private SourceFile first(String name) {
    return Stream.concat(Stream.of(Path.of("")), includes.stream())
        .flatMap(folder -> SourceFile.inFolder(folder, name).stream())
        .findFirst()
        .orElseGet(() -> SourceFile.read(Path.of(name)));
  }

  /** Returns the language version that the flags ask for, as 200, or 120 if they ask for none. */
  int languageVersion() {
    return flags.stream()
        .filter(flag -> flag.matches("(?i)-cl-std=CL\\d\\.\\d"))
        .map(flag -> 10 * Integer.parseInt(flag.replaceAll("\\D", "")))
        .reduce(120, (earlier, later) -> later);
  }
}
