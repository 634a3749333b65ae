package dev.sluice.generated;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.DeviceBuffer;
import dev.sluice.KernelCall;
import dev.sluice.Need;
import dev.sluice.OnDevice;
import dev.sluice.Pipeline;
import dev.sluice.Program;
import dev.sluice.ProgramBuilder;
import dev.sluice.type.ElementType;
import dev.sluice.type.Fallback;
import dev.sluice.type.Plan;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/**
 * Runs generated programs in the parallel form, in the serial form and, where the driver has
 * channels, natively. A program whose results differ is shrunk and shown. The properties {@code
 * programs} and {@code programs.first} choose the seeds.
 */
class GeneratedProgramsTest extends OnDevice {
  private static final int PER_BUILD = Integer.getInteger("programs.perBuild", 10);

  private final DeviceBuffer<int[]> x =
      cl.upload(
          new Random(1).ints(RandomProgram.COUNT).map(value -> value >> (value & 31)).toArray());
  private int parallelStages;

  /** Streams this short would never run in chunks. */
  @BeforeEach
  void chunkEagerly() {
    System.setProperty("sluice.eagerChunks", "true");
  }

  @AfterEach
  void chunkAsUsual() {
    System.clearProperty("sluice.eagerChunks");
  }

  @Test
  void allFormsGiveTheSameValues() {
    long first = Long.getLong("programs.first", 0);
    long end = first + Long.getLong("programs", PER_BUILD);
    List<String> faults = new ArrayList<>();
    for (long start = first; start < end; start += PER_BUILD) {
      List<Code> programs =
          LongStream.range(start, Math.min(end, start + PER_BUILD))
              .mapToObj(RandomProgram::of)
              .toList();
      List<String> outcomes = differences(programs);
      for (int i = 0; i < programs.size(); i++) {
        if (!outcomes.get(i).isEmpty()) {
          Code small =
              Boolean.getBoolean("programs.whole") ? programs.get(i) : shrunk(programs.get(i));
          faults.add(
              "seed "
                  + (start + i)
                  + ": "
                  + (small.equals(programs.get(i))
                      ? outcomes.get(i)
                      : differences(List.of(small)).get(0))
                  + "\n"
                  + small.text(0));
          System.out.println(faults.get(faults.size() - 1));
        }
      }
      if (end - first > PER_BUILD) {
        System.out.println(
            "up to seed "
                + (start + programs.size())
                + ": "
                + faults.size()
                + " differ; "
                + parallelStages
                + " stages ran in parallel");
      }
    }
    assertThat(faults).isEmpty();
    assertThat(parallelStages).isPositive();
  }

  @Test
  void shrinkingDropsWhatAFaultDoesNotNeed() {
    Code program =
        Code.block(
            "f()",
            List.of(
                Code.optional("a;"),
                new Code(
                    "if (c) {", List.of(Code.optional("fault;"), Code.optional("b;")), "}", true)));
    assertThat(
            shrunk(
                    program,
                    candidates ->
                        candidates.stream()
                            .map(code -> code.text(0).contains("fault") ? "differs" : "")
                            .toList())
                .text(0))
        .isEqualToIgnoringWhitespace("f() { if (c) { fault; } }");
  }

  private Code shrunk(Code program) {
    return shrunk(program, this::differences);
  }

  private static Code shrunk(Code program, Function<List<Code>, List<String>> differences) {
    List<Code> candidates = program.smaller();
    List<String> outcomes = candidates.isEmpty() ? List.of() : differences.apply(candidates);
    return IntStream.range(0, candidates.size())
        .filter(i -> !outcomes.get(i).isEmpty())
        .mapToObj(candidates::get)
        .findFirst()
        .map(smaller -> shrunk(smaller, differences))
        .orElse(program);
  }

  /** Returns for each program what its forms gave, or nothing where they agree. */
  private List<String> differences(List<Code> programs) {
    ProgramBuilder builder =
        cl.programText(
            RandomProgram.HEADER
                + IntStream.range(0, programs.size())
                    .mapToObj(i -> programs.get(i).text(i))
                    .collect(Collectors.joining()));
    Map<String, List<String>> forms = new LinkedHashMap<>();
    try {
      forms.put("parallel", results(builder.fallback(Fallback.ALWAYS), programs));
      forms.put("serial", results(builder.fallback(Fallback.ALWAYS).exactDepth(), programs));
      if (Need.NATIVE_CHANNELS.isMet()) {
        forms.put("native", results(builder.fallback(Fallback.NEVER), programs));
      }
    } catch (RuntimeException e) {
      return programs.size() == 1
          ? List.of(e.toString())
          : programs.stream().map(alone -> differences(List.of(alone)).get(0)).toList();
    }
    return IntStream.range(0, programs.size())
        .mapToObj(
            i ->
                forms.values().stream().map(results -> results.get(i)).distinct().count() == 1
                    ? ""
                    : forms.entrySet().stream()
                        .map(form -> "\n" + form.getKey() + ": " + form.getValue().get(i))
                        .collect(Collectors.joining()))
        .toList();
  }

  private List<String> results(ProgramBuilder builder, List<Code> programs) {
    List<String> all = new ArrayList<>();
    try (Program program = builder.build()) {
      for (int i = 0; i < programs.size(); i++) {
        List<DeviceBuffer<long[]>> outputs = new ArrayList<>();
        List<KernelCall> calls = new ArrayList<>();
        for (int stage = 0; programs.get(i).text(i).contains("stage" + stage + "_"); stage++) {
          outputs.add(cl.buffer(ElementType.LONG, RandomProgram.RESULTS));
          calls.add(
              program
                  .kernel("stage" + stage + "_" + i)
                  .args(
                      x,
                      outputs.get(stage),
                      RandomProgram.COUNT,
                      RandomProgram.ROWS,
                      RandomProgram.COLUMNS,
                      11));
        }
        Pipeline pipeline = cl.pipeline(calls);
        pipeline.launch().await();
        parallelStages +=
            (int)
                pipeline.explain().stages().stream()
                    .filter(stage -> stage.form() == Plan.Form.PARALLEL)
                    .count();
        all.add(
            outputs.stream()
                .map(output -> Arrays.toString(output.read()).replaceAll("(0, ){4,}", "0.., "))
                .collect(Collectors.joining()));
        outputs.forEach(DeviceBuffer::close);
      }
    }
    return all;
  }
}
