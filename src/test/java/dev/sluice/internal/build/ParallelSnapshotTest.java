package dev.sluice.internal.build;

import dev.sluice.Snapshots;
import dev.sluice.internal.compiler.source.SourceFile;
import dev.sluice.internal.compiler.strategy.SampleForms;
import dev.sluice.type.Fallback;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/** What {@code sluice lower --parallel} prints for each input under snapshots/parallel. */
class ParallelSnapshotTest {
  @TestFactory
  Stream<DynamicTest> eachFormGivesItsCommittedOutput() {
    Options options = Options.of(Fallback.ALWAYS);
    return Snapshots.in(
        "parallel",
        input ->
            SampleForms.text(
                new Lowering(
                        Source.read(SourceFile.read(input), options, Target.PLAIN),
                        options,
                        Target.PLAIN)
                    .stageForms()));
  }
}
