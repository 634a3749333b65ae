package dev.sluice.internal.runtime.schedule;

import static dev.sluice.type.ElementType.UINT;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.DeviceBuffer;
import dev.sluice.Driver;
import dev.sluice.Need;
import dev.sluice.Needs;
import dev.sluice.OnDevice;
import dev.sluice.Pipeline;
import dev.sluice.Program;
import dev.sluice.ProgramBuilder;
import dev.sluice.Workbench;
import dev.sluice.cli.Main;
import dev.sluice.type.Fallback;
import dev.sluice.type.Plan;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Random channel networks give the same in Java, in the fallback and, on the emulator, natively.
 */
class RandomNetworkTest extends OnDevice {
  @Test
  void theFallbackGivesWhatTheModelGives() {
    int networks = Integer.getInteger("networks", Need.ONE_DRIVER.isMet() ? 8 : 2);
    for (int seed = 0; seed < networks; seed++) {
      RandomNetwork network =
          new RandomNetwork(seed, 6, !Need.SPEED.isMet() ? 20 : seed % 4 == 0 ? 300_000 : 3000);
      Plan plan =
          check(network, seed % 4 == 3 ? builder -> builder.exactDepth() : builder -> builder);
      for (int k = 0; seed % 4 == 0 && Need.SPEED.isMet() && k < network.kinds.size(); k++) {
        assertThat(plan.stages().get(k).form())
            .as(network.source() + plan)
            .isEqualTo(
                network.kinds.get(k) == RandomNetwork.Kind.CARRIES
                    ? Plan.Form.SERIAL
                    : Plan.Form.PARALLEL);
      }
    }
  }

  @Test
  @Needs(Need.NATIVE_CHANNELS)
  void theEmulatorGivesWhatTheModelGives() {
    IntStream.range(0, 6)
        .forEach(
            seed ->
                check(new RandomNetwork(seed, 3, 3), builder -> builder.fallback(Fallback.NEVER)));
  }

  @Test
  @Needs(Need.ONE_DRIVER)
  void leastDepthsFinishAndOneLessDoesNot() {
    for (int seed = 1; seed <= Integer.getInteger("networks", 1); seed++) {
      RandomNetwork network = new RandomNetwork(seed, 6, 300);
      Workbench bench = channels(network.source()).workbench();
      Map<String, Long> least =
          bench.leastDepths(pipeline(bench.program(), outputs(network), network));
      withDepths(network, least).launch().await();
      Map.Entry<String, Long> deepest =
          Collections.max(least.entrySet(), Map.Entry.comparingByValue());
      Map<String, Long> lower = new HashMap<>(least);
      lower.put(deepest.getKey(), deepest.getValue() - 1);
      if (seed == 1 || deepest.getValue() > 1) {
        assertThatThrownBy(withDepths(network, lower).launch()::await)
            .as(network.source())
            .hasMessageContaining("it finishes with");
      }
    }
  }

  private Pipeline withDepths(RandomNetwork network, Map<String, Long> depths) {
    String source =
        Pattern.compile("(c\\d+) __attribute__.*;")
            .matcher(network.source())
            .replaceAll(found -> "$1 __attribute__((depth(" + depths.get(found.group(1)) + ")));");
    return pipeline(channels(source).exactDepth().build(), outputs(network), network);
  }

  private List<DeviceBuffer<int[]>> outputs(RandomNetwork network) {
    return network.expected().stream().map(values -> cl.buffer(UINT, values.length)).toList();
  }

  private Pipeline pipeline(
      Program program, List<DeviceBuffer<int[]>> outputs, RandomNetwork network) {
    return cl.pipeline(
        IntStream.range(0, outputs.size())
            .mapToObj(i -> program.kernel("k" + i).args(outputs.get(i), network.rounds))
            .toList());
  }

  private Plan check(RandomNetwork network, UnaryOperator<ProgramBuilder> choice) {
    Program program = choice.apply(channels(network.source())).build();
    List<DeviceBuffer<int[]>> outputs = outputs(network);
    Pipeline pipeline = pipeline(program, outputs, network);
    for (int launches = network.plain ? 2 : 1; launches > 0; launches--) {
      pipeline.launch().await();
    }
    for (int i = 0; i < outputs.size(); i++) {
      assertThat(Arrays.mismatch(outputs.get(i).read(), network.expected().get(i)))
          .as(network.source())
          .isEqualTo(-1);
    }
    return pipeline.explain();
  }

  @Test
  @Needs(Need.RACE_DETECTION)
  void oclgrindFindsNoRaceOrOverrun(@TempDir Path folder) throws IOException {
    for (int seed = 0; seed < Integer.getInteger("networks", 4); seed++) {
      RandomNetwork network = new RandomNetwork(seed, 5, 10);
      List<String> command =
          new ArrayList<>(
              Driver.java(
                  Main.class,
                  "run",
                  Files.writeString(folder.resolve("network.cl"), network.source()).toString(),
                  "--races",
                  "--timeout",
                  "60"));
      IntStream.range(0, network.expected().size())
          .forEach(i -> command.add("--buffer=y" + i + "=uint[10]"));
      command.add(
          "--launch="
              + IntStream.range(0, network.expected().size())
                  .mapToObj(i -> "k" + i + "(y" + i + ", 10)")
                  .collect(joining("|")));
      Driver.Exit exit = Driver.run(command, Map.of());
      assertThat(exit.status()).as(exit.err()).isZero();
    }
  }
}
