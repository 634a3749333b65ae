package dev.sluice;

import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.lang.syntax.ArchRuleDefinition;
import com.tngtech.archunit.library.dependencies.SlicesRuleDefinition;
import dev.sluice.error.BuildException;
import dev.sluice.type.Diagnostic;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** A package may use only those below it. */
class ArchitectureTest {
  private static final List<String> LAYERS =
      List.of(
          "cli",
          "samples",
          "algorithms",
          "stream",
          "junit",
          "interop",
          "",
          "internal.bindings",
          "internal.runtime",
          "internal.runtime.workbench",
          "internal.runtime.schedule",
          "internal.runtime.stage",
          "internal.runtime.replay",
          "internal.runtime.placement",
          "internal.runtime.form.chunk",
          "internal.runtime.form",
          "internal.runtime.ring",
          "internal.runtime.hosted",
          "internal.runtime.pipe",
          "internal.runtime.run",
          "internal.runtime.launch",
          "internal.runtime.derived",
          "internal.runtime.argument",
          "internal.build",
          "internal.lowering",
          "internal.memory",
          "internal.memory.host",
          "internal.order",
          "internal.order.lock",
          "internal.order.trace",
          "internal.driver",
          "internal.driver.call",
          "internal.driver.process",
          "internal.compiler.stage",
          "internal.compiler.strategy",
          "internal.compiler.backend",
          "internal.compiler.normal",
          "internal.compiler.transform.fusion",
          "internal.compiler.transform.sweep",
          "internal.compiler.transform.chunk",
          "internal.compiler.transform",
          "internal.compiler.facts.proof",
          "internal.compiler.facts.rows",
          "internal.compiler.facts.step",
          "internal.compiler.facts.nest",
          "internal.compiler.facts.chunk",
          "internal.compiler.facts.index",
          "internal.compiler.facts",
          "internal.compiler.ir.interpreter",
          "internal.compiler.ir.verifier",
          "internal.compiler.ir",
          "internal.compiler.gridbarrier",
          "internal.compiler.opencl2",
          "internal.compiler.coroutine",
          "internal.compiler.derived",
          "internal.compiler.bounds",
          "internal.compiler.bounds.report",
          "internal.compiler.portability",
          "internal.compiler.generic",
          "internal.compiler.rewrite",
          "internal.compiler.lint",
          "internal.compiler.analysis",
          "internal.compiler.preprocess",
          "internal.compiler.syntax",
          "internal.compiler.initialiser",
          "internal.compiler.ast",
          "internal.compiler.graph",
          "internal.compiler.language",
          "internal.compiler.source",
          "internal.concurrent",
          "error+type");
  private static final JavaClasses CLASSES = new ClassFileImporter().importPath("target/classes");

  private static String[] packages(List<String> layers) {
    return layers.stream()
        .flatMap(layer -> Stream.of(layer.split("\\+")))
        .map(layer -> layer.isEmpty() ? "dev.sluice" : "dev.sluice." + layer)
        .toArray(String[]::new);
  }

  @Test
  void packagesUseOnlyThoseBelow() {
    ArchRuleDefinition.classes().should().resideInAnyPackage(packages(LAYERS)).check(CLASSES);
    for (int i = 1; i < LAYERS.size(); i++) {
      ArchRuleDefinition.noClasses()
          .that()
          .resideInAnyPackage(packages(LAYERS.subList(i, i + 1)))
          .should()
          .dependOnClassesThat()
          .resideInAnyPackage(packages(LAYERS.subList(0, i)))
          .check(CLASSES);
    }
  }

  @Test
  void internalPackagesAndAllFilesStaySmall() throws IOException {
    try (Stream<Path> all = Files.walk(Path.of("src/main/java"))) {
      List<Path> files = all.filter(Files::isRegularFile).toList();
      for (Path file : files) {
        assertThat(Files.readAllLines(file).size()).as(file.toString()).isLessThanOrEqualTo(450);
      }
      assertThat(
              files.stream()
                  .filter(file -> file.startsWith("src/main/java/dev/sluice/internal"))
                  .collect(Collectors.groupingBy(Path::getParent, Collectors.counting())))
          .allSatisfy(
              (folder, count) -> assertThat(count).as(folder.toString()).isLessThanOrEqualTo(20));
    }
  }

  @Test
  void packagesFormNoCycle() {
    // The released API has an exception that holds diagnostics, and types that throw exceptions.
    SlicesRuleDefinition.slices()
        .matching("dev.sluice.(**)")
        .should()
        .beFreeOfCycles()
        .ignoreDependency(BuildException.class, Diagnostic.class)
        .check(CLASSES);
  }

  @Test
  void onlyTheDriverPackageCallsNativeCode() {
    ArchRuleDefinition.noClasses()
        .that()
        .resideOutsideOfPackage("..internal.driver..")
        .should()
        .accessClassesThat()
        .resideInAnyPackage("org.jocl..", "com.sun.jna..")
        .check(CLASSES);
  }

  @Test
  void applicationsUseOnlyThePublicApi() {
    ArchRuleDefinition.noClasses()
        .that()
        .resideInAnyPackage(packages(List.of("samples", "algorithms", "stream", "junit")))
        .should()
        .dependOnClassesThat()
        .resideInAPackage("dev.sluice.internal..")
        .check(CLASSES);
  }

  @Test
  void onlyTheCommandLineUsesItsOptionalLibraries() {
    ArchRuleDefinition.noClasses()
        .that()
        .resideOutsideOfPackage("..cli")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("picocli..", "ch.qos..")
        .check(CLASSES);
  }

  @Test
  void onlyTheExtensionUsesJunit() {
    ArchRuleDefinition.noClasses()
        .that()
        .resideOutsideOfPackage("dev.sluice.junit")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("org.junit..")
        .check(CLASSES);
  }
}
