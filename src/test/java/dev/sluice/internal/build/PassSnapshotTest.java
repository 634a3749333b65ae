package dev.sluice.internal.build;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.Snapshots;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.bounds.report.Scrutiny;
import dev.sluice.internal.compiler.language.Feature;
import dev.sluice.internal.compiler.source.SourceFile;
import dev.sluice.internal.compiler.syntax.Printer;
import dev.sluice.internal.lowering.Fault;
import dev.sluice.internal.lowering.Lowering;
import dev.sluice.internal.lowering.Options;
import dev.sluice.internal.lowering.Source;
import dev.sluice.internal.lowering.Target;
import dev.sluice.type.Fallback;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/**
 * Each pass has a folder of its name under snapshots/. An output shows the declarations that the
 * pass adds or changes. The target is plain OpenCL 1.2, unless an input's first line is {@code //
 * target: native} or {@code // target: faulty}.
 */
class PassSnapshotTest {
  static final Target FAULTY =
      new Target() {
        @Override
        public long constantBytes() {
          return 64;
        }

        @Override
        public boolean has(Fault fault) {
          return true;
        }
      };
  static final Target NATIVE =
      new Target() {
        @Override
        public Verdict verdict(Feature feature) {
          return new Verdict(true, true, "claimed");
        }
      };

  @TestFactory
  Stream<DynamicTest> eachPassGivesItsCommittedOutput() {
    return Lowering.PASSES.stream()
        .flatMap(pass -> Snapshots.in(pass, input -> changes(pass, input)));
  }

  private static String changes(String pass, Path input) {
    SourceFile file = SourceFile.read(input);
    String first = file.text().lines().findFirst().orElseThrow();
    Target target =
        Map.of("// target: native", NATIVE, "// target: faulty", FAULTY)
            .getOrDefault(first, Target.PLAIN);
    Options options =
        Options.of(target == NATIVE ? Fallback.NEVER : Fallback.AUTO)
            .withPrinter(text -> {})
            .withScrutiny(
                pass.matches("bounds.*|barrier-checks") ? Scrutiny.CHECKED : Scrutiny.NONE);
    Source source = Source.read(file, options, target);
    List<Unit> trees = new ArrayList<>(List.of(source.unit()));
    new Lowering(source, options, target, (name, after) -> trees.add(after));
    int index = Lowering.PASSES.indexOf(pass);
    Set<String> before = declarations(trees.get(index));
    Set<String> changed = declarations(trees.get(index + 1));
    changed.removeAll(before);
    assertThat(changed).as("what %s changes in %s", pass, input).isNotEmpty();
    return String.join("", changed);
  }

  private static Set<String> declarations(Unit unit) {
    return unit.items().stream()
        .map(item -> Printer.unit(new Unit(List.of(item))))
        .collect(Collectors.toCollection(LinkedHashSet::new));
  }
}
