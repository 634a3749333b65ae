package dev.sluice;

import static dev.sluice.type.ElementType.INT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.type.Profile;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Profiles, Flight Recorder events and futures. */
class ObservationTest extends OnDevice {
  private static void work(Sluice cl) {
    DeviceBuffer<int[]> x = cl.upload(new int[100]);
    KernelCall bump =
        cl.programText("kernel void bump(global int *x) { x[get_global_id(0)]++; }")
            .build()
            .kernel("bump")
            .args(x)
            .over(100);
    cl.sequence(bump, bump, bump).launch();
    assertThat(x.read()).containsOnly(3);
  }

  @Test
  void theProfileCountsKernelsAndBytes() {
    try (Sluice profiled = Driver.builder().profiling().open()) {
      work(profiled);
      Profile profile = profiled.profile();
      assertThat(profile.entries())
          .extracting(entry -> entry.name() + " " + entry.count() + " " + entry.bytes())
          .containsExactlyInAnyOrder("kernel bump 3 0", "a write 1 400", "a read 1 400");
      assertThat(profile.entries().get(0).longest())
          .isPositive()
          .isLessThanOrEqualTo(profile.entries().get(0).total());
      assertThat(profile.toString()).containsPattern("kernel bump +3 ");
    }
    assertThatThrownBy(cl::profile).hasMessageContaining("profiling()");
  }

  @Test
  void flightRecorderSeesBuildsAndCommands(@TempDir Path folder) throws IOException {
    try (jdk.jfr.Recording recording = new jdk.jfr.Recording()) {
      recording.start();
      work(cl);
      cl.finish();
      recording.dump(folder.resolve("run.jfr"));
    }
    assertThat(
            RecordingFile.readAllEvents(folder.resolve("run.jfr")).stream()
                .filter(event -> event.getEventType().getName().startsWith("dev.sluice."))
                .map(ObservationTest::subject))
        .containsExactlyInAnyOrder(
            "program.cl", "a write", "kernel bump", "kernel bump", "kernel bump", "a read");
  }

  private static String subject(RecordedEvent event) {
    return event.getString(event.hasField("name") ? "name" : "program");
  }

  @Test
  void futuresCompleteOnSluicesOwnThreads() {
    DeviceBuffer<int[]> x = cl.buffer(INT, 1);
    List<CompletableFuture<String>> threads = new ArrayList<>();
    x.mapForWriting(
        bytes -> {
          threads.add(
              cl.fill(x, 1)
                  .launch()
                  .toFuture()
                  .thenApply(done -> Thread.currentThread().getName()));
          threads.add(
              x.readAsync().thenApply(values -> Thread.currentThread().getName() + values[0]));
        });
    assertThat(threads)
        .extracting(CompletableFuture::join)
        .containsExactly("sluice-worker", "sluice-worker1");
  }
}
