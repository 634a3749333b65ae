package dev.sluice.internal.build;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.sluice.Driver;
import dev.sluice.internal.compiler.backend.ProgramText;
import dev.sluice.internal.compiler.language.Feature;
import dev.sluice.internal.compiler.source.SourceFile;
import dev.sluice.internal.compiler.syntax.DeepStack;
import dev.sluice.internal.lowering.Lowering;
import dev.sluice.internal.lowering.Options;
import dev.sluice.internal.lowering.SampleForms;
import dev.sluice.internal.lowering.Source;
import dev.sluice.internal.lowering.Target;
import dev.sluice.type.Fallback;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Compiles the native and the fallback form of every case for an AMD GPU. Nothing runs. */
class AmdTest {
  private static final Target AMD =
      new Target() {
        @Override
        public Verdict verdict(Feature feature) {
          return new Verdict(
              feature != Feature.CHANNELS, feature != Feature.CHANNELS, "as documented");
        }

        @Override
        public String modernLanguage() {
          return "CL2.0";
        }

        @Override
        public Set<String> extensions() {
          return Set.of("cl_khr_fp64", "cl_khr_int64_base_atomics", "cl_khr_subgroups");
        }
      };

  /** A private pointer has four bytes there, so the builds of these cases are refused by name. */
  private static final Set<String> SHORT_POINTERS_IN_STRUCTS =
      Set.of("array_points_into_itself.cl", "types_keep_their_meaning.cl");

  /** Most cases have one form only. */
  private static final Set<String> COMPILED = new HashSet<>();

  @ParameterizedTest
  @EnumSource(names = {"AUTO", "ALWAYS"})
  void everyCaseCompiles(Fallback fallback, @TempDir Path folder) throws IOException {
    assumeTrue(Files.exists(Path.of("/usr/bin/clang-15")));
    SoftAssertions all = new SoftAssertions();
    for (Path file : Driver.cases()) {
      String text = Files.readString(file);
      boolean isMeant = fallback == Fallback.ALWAYS || !text.contains("// fallbacks: always");
      if (text.contains("// out:") && isMeant) {
        Options options =
            Options.of(fallback)
                .withGridBarriers(text.contains("--grid-barriers"))
                .withFlags(text.contains("--options") ? "-DN=4" : "");
        Lowering lowering =
            DeepStack.call(
                () -> new Lowering(Source.read(SourceFile.read(file), options, AMD), options, AMD));
        if (COMPILED.add(lowering.flags() + lowering.text())) {
          Driver.Exit clang = compile(lowering.flags(), lowering.text(), folder);
          if (SHORT_POINTERS_IN_STRUCTS.contains(file.getFileName().toString())) {
            all.assertThat(clang.err())
                .as(file.toString())
                .containsPattern("Sluice takes struct \\w+ for one of another layout");
          } else {
            all.assertThat(clang.status()).as(file + ": " + clang.err()).isZero();
          }
        }
      }
    }
    all.assertAll();
  }

  @Test
  void theParallelFormsOfTheDesignsCompile(@TempDir Path folder) throws IOException {
    assumeTrue(Files.exists(Path.of("/usr/bin/clang-15")));
    Options options = Options.of(Fallback.AUTO);
    for (String name : List.of("fft", "heat", "corner_turn", "row_sums", "systolic", "pulses")) {
      Path file = Path.of("benchmarks/src/main/resources/benchmarks/designs", name + ".cl");
      Lowering lowering =
          DeepStack.call(
              () -> new Lowering(Source.read(SourceFile.read(file), options, AMD), options, AMD));
      String kernels =
          DeepStack.call(
              () ->
                  ProgramText.header(lowering.stageForms().unit, List.of())
                      + SampleForms.text(lowering.stageForms()));
      Driver.Exit clang =
          compile(
              lowering.flags(),
              Pattern.compile("kernel void sluice_\\w+")
                  .matcher(kernels)
                  .replaceAll(kernel -> kernel.group() + kernel.start()),
              folder);
      assertThat(clang.status()).as(file + ": " + clang.err()).isZero();
    }
  }

  private static Driver.Exit compile(String flags, String text, Path folder) throws IOException {
    List<String> command =
        new ArrayList<>(
            List.of(
                "clang-15",
                "-target",
                "amdgcn-amd-amdhsa",
                "-mcpu=gfx1030",
                "-nogpulib",
                "-cl-std=CL1.2",
                "-O1",
                "-S",
                "-o",
                folder.resolve("out.s").toString()));
    command.addAll(List.of(flags.strip().split(" +")));
    command.add(Files.writeString(folder.resolve("lowered.cl"), text).toString());
    return Driver.run(command, Map.of());
  }
}
