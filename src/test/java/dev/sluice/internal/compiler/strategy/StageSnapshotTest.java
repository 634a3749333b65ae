package dev.sluice.internal.compiler.strategy;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.Snapshots;
import dev.sluice.internal.compiler.bounds.report.Scrutiny;
import dev.sluice.internal.compiler.ir.DeviceModel;
import dev.sluice.internal.compiler.source.SourceFile;
import dev.sluice.internal.lowering.Lowering;
import dev.sluice.internal.lowering.Options;
import dev.sluice.internal.lowering.SampleForms;
import dev.sluice.internal.lowering.Source;
import dev.sluice.internal.lowering.Target;
import dev.sluice.type.Fallback;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/** What {@code sluice lower} prints of the stages of each input under snapshots/. */
class StageSnapshotTest {
  private static final StagePasses FOR_THREADS =
      new StagePasses(DeviceModel.ofThreads(2, 1024, 1 << 20, 4096), StagePasses.Observer.NONE);

  static StageForms forms(SourceFile file, boolean checked) {
    Options options =
        Options.of(Fallback.ALWAYS).withScrutiny(checked ? Scrutiny.CHECKED : Scrutiny.NONE);
    return new Lowering(Source.read(file, options, Target.PLAIN), options, Target.PLAIN)
        .stageForms();
  }

  /** Each pass has a folder of its name. */
  @TestFactory
  Stream<DynamicTest> eachPassGivesItsCommittedOutput() {
    return Stream.of(StagePasses.Name.values())
        .flatMap(
            pass ->
                Snapshots.in(
                    pass.toString(),
                    input -> {
                      StageForms forms =
                          forms(SourceFile.read(input), pass == StagePasses.Name.BOUNDS_TESTS);
                      String output =
                          SampleForms.after(
                              pass,
                              pass == StagePasses.Name.LANE_PACKING
                                  ? forms.with(FOR_THREADS)
                                  : forms);
                      assertThat(output).as("what %s makes of %s", pass, input).contains("{");
                      return output;
                    }));
  }

  @TestFactory
  Stream<DynamicTest> theBackEndGivesItsCommittedOutput() {
    return Snapshots.in(
        "parallel", input -> SampleForms.text(forms(SourceFile.read(input), false)));
  }
}
