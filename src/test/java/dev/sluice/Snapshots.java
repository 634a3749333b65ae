package dev.sluice;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.internal.compiler.syntax.DeepStack;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;

/**
 * Compares what the compiler makes of each NAME.cl in a folder under snapshots/ with the committed
 * NAME.out beside it. {@code mvn test -Dtest='*SnapshotTest' -Dsnapshots.renew} writes those files
 * anew.
 */
public final class Snapshots {
  private Snapshots() {}

  /** Returns a test for each input. The folder must have one. */
  public static Stream<DynamicTest> in(String folder, Function<Path, String> output) {
    try (Stream<Path> files = Files.list(Path.of("src/test/resources/snapshots", folder))) {
      List<Path> inputs = files.filter(file -> file.toString().endsWith(".cl")).sorted().toList();
      assertThat(inputs).as(folder).isNotEmpty();
      return inputs.stream()
          .map(
              input ->
                  DynamicTest.dynamicTest(
                      folder + "/" + input.getFileName(),
                      () -> compare(input, DeepStack.call(() -> output.apply(input)))));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static void compare(Path input, String output) throws IOException {
    Path committed = Path.of(input.toString().replaceFirst("cl$", "out"));
    String readable = output.replaceAll("(?m)^#line .*\\n", "");
    if (System.getProperty("snapshots.renew") != null) {
      Files.writeString(committed, readable);
    }
    assertThat(readable)
        .as("%s; renew it with -Dsnapshots.renew", committed)
        .isEqualTo(Files.readString(committed));
  }
}
