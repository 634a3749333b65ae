package dev.sluice.benchmarks;

import dev.sluice.DeviceBuffer;
import dev.sluice.Program;
import dev.sluice.Sluice;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/**
 * The denoising sample's build in a new process, up to its first result, since PoCL compiles a
 * kernel at its first launch. The baseline has empty caches; for Sluice's side, another process has
 * built it once. Each fork is one measurement.
 */
public class SecondBuild extends Pair {
  @Override
  Runnable prepareBaseline() {
    useNewCaches();
    return firstResult();
  }

  @Override
  Runnable prepareSluice() {
    Path caches = useNewCaches();
    try {
      Process first =
          new ProcessBuilder(
                  Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                  "-Dsluice.cache=" + caches.resolve("sluice"),
                  "-cp",
                  System.getProperty("java.class.path"),
                  SecondBuild.class.getName(),
                  caches.toString())
              .inheritIO()
              .start();
      boolean ended = first.waitFor(1, TimeUnit.MINUTES);
      first.destroyForcibly();
      Checks.equal(ended ? first.exitValue() : -1, 0);
    } catch (IOException | InterruptedException e) {
      throw new IllegalStateException(e);
    }
    return firstResult();
  }

  /** Runs the first process, on the caches in a folder. */
  public static void main(String[] folder) {
    use(Path.of(folder[0]));
    firstResult().run();
  }

  static Path useNewCaches() {
    try {
      Path folder = Files.createTempDirectory("sluice-caches");
      Runtime.getRuntime().addShutdownHook(new Thread(() -> delete(folder.toFile())));
      use(folder);
      return folder;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static void delete(File file) {
    Stream.of(Objects.requireNonNullElse(file.listFiles(), new File[0]))
        .forEach(SecondBuild::delete);
    file.delete();
  }

  private static void use(Path folder) {
    System.setProperty("sluice.cache", folder.resolve("sluice").toString());
    for (String variable : List.of("POCL_CACHE_DIR", "CUDA_CACHE_PATH")) {
      com.sun.jna.NativeLibrary.getInstance("c")
          .getFunction("setenv")
          .invokeInt(new Object[] {variable, folder.resolve(variable).toString(), 1});
    }
  }

  private static Runnable firstResult() {
    Sluice cl = Checks.open();
    List<DeviceBuffer<float[]>> fields =
        Stream.generate(() -> cl.upload(new float[] {1, 1, 1, 1})).limit(5).toList();
    Checks.equal(fields.get(0).read().length, 4);
    return () -> {
      Program program =
          cl.programResource("kernels/samples/denoise.cl")
              .define("TAU", 0.25f)
              .define("WEIGHT", 0.1f)
              .build();
      program
          .kernel("gradient")
          .args(fields.get(0), fields.get(1), fields.get(2))
          .over(2, 2)
          .launch();
      program
          .kernel("divergence")
          .args(fields.get(1), fields.get(2), fields.get(3))
          .over(2, 2)
          .launch();
      program
          .kernel("update")
          .args(fields.get(4), fields.get(3), fields.get(0))
          .over(2, 2)
          .launch();
      Checks.close(fields.get(0).read(), i -> 1 + 0.1 * (2 - Integer.bitCount(i)), 1e-6);
    };
  }
}
