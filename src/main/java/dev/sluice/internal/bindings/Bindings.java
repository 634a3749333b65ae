package dev.sluice.internal.bindings;

import dev.sluice.error.BuildException;
import dev.sluice.error.UsageException;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.source.SourceFile;
import dev.sluice.internal.compiler.syntax.DeepStack;
import dev.sluice.internal.lowering.Options;
import dev.sluice.internal.lowering.Source;
import dev.sluice.internal.lowering.Target;
import dev.sluice.type.Diagnostic;
import dev.sluice.type.Fallback;
import java.io.IOException;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.PathMatcher;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.PatternSyntaxException;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Checks the {@code .cl} files under a folder of resources, and writes their classes. One thread
 * owns it.
 */
public final class Bindings {
  private final Path kernels;
  private final String basePackage;
  private final Options options;
  private final Map<String, String> classes = new LinkedHashMap<>();
  private final Map<String, Position> origins = new HashMap<>();
  private final Set<Diagnostic> found = new LinkedHashSet<>();

  private Bindings(Path kernels, String basePackage, Options options) {
    this.kernels = kernels;
    this.basePackage = basePackage;
    this.options = options;
  }

  /** Returns the package for a project's group. */
  public static String packageOf(String group) {
    return JavaNames.ofPackage(group + ".kernels");
  }

  /**
   * Returns the errors and the warnings. It writes nothing if there is an error.
   *
   * @param excludes globs for the paths under {@code kernels} that are no programs
   */
  public static List<Diagnostic> generate(
      Path kernels,
      List<String> excludes,
      Map<String, String> defines,
      String basePackage,
      Path output)
      throws IOException {
    if (!Files.isDirectory(kernels)) {
      throw new UsageException("there is no folder of kernels " + kernels);
    }
    if (!JavaNames.ofPackage(basePackage).equals(basePackage)) {
      throw new UsageException("'" + basePackage + "' is no name for a Java package");
    }
    Options options = Options.of(Fallback.AUTO);
    for (Map.Entry<String, String> macro : defines.entrySet()) {
      options = options.withDefine(macro.getKey(), macro.getValue());
    }
    List<Path> files = filesIn(kernels, ".cl");
    for (String glob : excludes) {
      PathMatcher matcher = matcher(kernels, glob);
      files.removeIf(file -> matcher.matches(kernels.relativize(file)));
    }
    Bindings bindings = new Bindings(kernels, basePackage, options);
    DeepStack.call(() -> bindings.addAll(files));
    if (!hasError(bindings.found)) {
      new GeneratedFiles(output, basePackage).replaceBy(bindings.classes);
    }
    return List.copyOf(bindings.found);
  }

  private static PathMatcher matcher(Path folder, String glob) {
    try {
      return folder.getFileSystem().getPathMatcher("glob:" + glob);
    } catch (PatternSyntaxException e) {
      throw new UsageException("'" + glob + "' is no glob: " + e.getDescription());
    }
  }

  public static boolean hasError(Collection<Diagnostic> findings) {
    return findings.stream().anyMatch(finding -> finding.severity() == Diagnostic.Severity.ERROR);
  }

  static List<Path> filesIn(Path folder, String ending) throws IOException {
    try (Stream<Path> all = Files.walk(folder, FileVisitOption.FOLLOW_LINKS)) {
      return all.filter(file -> file.toString().endsWith(ending) && Files.isRegularFile(file))
          .sorted()
          .collect(Collectors.toCollection(ArrayList::new));
    }
  }

  /** A file that another includes need not be right by itself. */
  private Bindings addAll(List<Path> files) {
    Map<String, List<Diagnostic>> failed = new LinkedHashMap<>();
    Set<String> included = new HashSet<>();
    for (Path path : files) {
      SourceFile file = SourceFile.read(path);
      try {
        Source source = Source.read(file, options, Target.PLAIN);
        source.files().values().stream()
            .map(SourceFile::identity)
            .filter(name -> !name.equals(file.identity()))
            .forEach(included::add);
        List<Diagnostic> findings = source.findingsWithoutDriver();
        Unit unit = source.unit();
        if (hasError(findings)) {
          failed.put(file.identity(), findings);
        } else {
          found.addAll(findings);
          if (unit != null && !unit.kernels().isEmpty()) {
            add(path, file, unit);
          }
        }
      } catch (BuildException e) {
        failed.put(file.identity(), Source.findingsOf(file, e));
      }
    }
    failed.keySet().removeAll(included);
    failed.values().forEach(found::addAll);
    return this;
  }

  private void add(Path path, SourceFile file, Unit unit) {
    List<String> folders = parts(kernels.relativize(path));
    String name =
        JavaNames.capitalised(
            folders.remove(folders.size() - 1).replaceFirst("\\.cl$", "") + "_program");
    folders.add(0, basePackage);
    String full = JavaNames.ofPackage(String.join(".", folders)) + "." + name;
    Records records = new Records(unit, file, basePackage, full);
    put(full, ProgramClass.of(name, resource(path), options.defines(), unit, records), file.at(0));
    records.made().stream()
        .filter(Records.Made::shared)
        .forEach(made -> put(basePackage + "." + made.name(), made.text(), made.at()));
  }

  private void put(String name, String text, Position at) {
    if (!classes.computeIfAbsent(name, key -> text).equals(text)) {
      found.add(
          at.diagnostic(
              Diagnostic.Severity.ERROR,
              "this and " + origins.get(name) + " differ, but would both be the class " + name,
              "rename one, or exclude a program"));
    }
    origins.putIfAbsent(name, at);
  }

  /**
   * The class path starts at the nearest folder called resources, or else beside the kernels'
   * folder.
   */
  private String resource(Path file) {
    List<String> folder = parts(kernels.toAbsolutePath().normalize());
    int root = folder.lastIndexOf("resources");
    return Stream.concat(
            folder.stream().skip(root >= 0 ? root + 1 : Math.max(0, folder.size() - 1)),
            parts(kernels.relativize(file)).stream())
        .collect(Collectors.joining("/"));
  }

  private static List<String> parts(Path path) {
    List<String> parts = new ArrayList<>();
    path.forEach(part -> parts.add(part.toString()));
    return parts;
  }
}
