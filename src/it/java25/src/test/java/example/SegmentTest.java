package example;

import static dev.sluice.type.ElementType.FLOAT3;
import static dev.sluice.type.ElementType.INT;
import static dev.sluice.type.ElementType.LONG;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.DeviceBuffer;
import dev.sluice.Sluice;
import dev.sluice.error.UsageException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Buffers read, write and map memory segments. */
@Timeout(120)
class SegmentTest {
  @AutoClose private final Sluice cl = Sluice.open();

  private List<DeviceBuffer<int[]>> buffers(int size) {
    return List.of(cl.buffer(INT, size), cl.pinnedBuffer(INT, size));
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 100, 3_000_001})
  void everyKindOfSegmentMakesTheRoundTrip(int size) {
    int[] values = new Random(size).ints(size).toArray();
    try (Arena confined = Arena.ofConfined();
        Arena shared = Arena.ofShared()) {
      for (MemorySegment segment :
          List.of(
              confined.allocate(JAVA_INT, size),
              shared.allocate(JAVA_INT, size),
              MemorySegment.ofArray(new int[size]))) {
        for (DeviceBuffer<int[]> buffer : buffers(size + 3)) {
          buffer.write(3, segment.copyFrom(MemorySegment.ofArray(values)).asReadOnly());
          segment.fill((byte) 0);
          assertThat(Arrays.mismatch(buffer.read(3, size), values)).isEqualTo(-1);
          buffer.read(3, segment);
          assertThat(segment.mismatch(MemorySegment.ofArray(values))).isEqualTo(-1);
          buffer.close();
        }
      }
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {100, 3_000_001})
  void theByteBufferOfAConfinedArenaMakesTheRoundTrip(int size) {
    int[] values = new Random(size).ints(size).toArray();
    try (Arena arena = Arena.ofConfined()) {
      for (DeviceBuffer<int[]> buffer : buffers(size)) {
        MemorySegment segment = arena.allocateFrom(JAVA_INT, values);
        cl.finish();
        buffer.write(0, segment.asByteBuffer().order(JAVA_INT.order()));
        assertThat(Arrays.mismatch(buffer.read(), values)).isEqualTo(-1);
        buffer.read(0, segment.fill((byte) 0).asByteBuffer().order(JAVA_INT.order()));
        assertThat(segment.mismatch(MemorySegment.ofArray(values))).isEqualTo(-1);
      }
    }
  }

  @Test
  void aMappingShowsTheDevicesLayoutAndEndsWithItsFunction() {
    DeviceBuffer<float[]> points = cl.upload(FLOAT3, new float[] {1, 2, 3, 4, 5, 6});
    points.slice(1, 1).mapSegmentForWriting(segment -> segment.setAtIndex(JAVA_FLOAT, 2, 9));
    assertThat(points.read()).containsExactly(1, 2, 3, 4, 5, 9);
    MemorySegment kept =
        points.mapSegmentForReading(
            segment -> {
              assertThat(segment.isReadOnly()).isTrue();
              assertThat(segment.getAtIndex(JAVA_FLOAT, 4)).isEqualTo(4);
              return segment;
            });
    assertThatThrownBy(() -> kept.get(JAVA_FLOAT, 0)).isInstanceOf(IllegalStateException.class);
    for (DeviceBuffer<int[]> buffer : buffers(3)) {
      buffer.slice(1, 2).mapSegmentForWriting(segment -> segment.setAtIndex(JAVA_INT, 1, 7));
      buffer.slice(1, 0).mapSegmentForWriting(segment -> assertThat(segment.byteSize()).isZero());
      assertThat(buffer.read()).containsExactly(0, 0, 7);
    }
  }

  @Test
  void aSegmentThatCannotBeUsedIsRefusedAndSpoilsNothing() {
    DeviceBuffer<int[]> buffer = cl.upload(new int[] {1, 2});
    Arena arena = Arena.ofConfined();
    MemorySegment segment = arena.allocate(12);
    assertThatThrownBy(() -> buffer.write(0, segment)).hasMessageContaining("lie outside");
    assertThatThrownBy(() -> buffer.write(0, segment.asSlice(5)))
        .hasMessageContaining("no whole number of int");
    assertThatThrownBy(() -> buffer.read(0, segment.asSlice(4).asReadOnly()))
        .hasMessageContaining("read-only");
    assertThatThrownBy(
            CompletableFuture.runAsync(
                    () -> buffer.write(0, segment.asSlice(4)), work -> new Thread(work).start())
                ::join)
        .hasMessageContaining("another thread");
    arena.close();
    assertThatThrownBy(() -> buffer.write(0, segment.asSlice(4)))
        .isInstanceOf(UsageException.class)
        .hasMessageContaining("closed");
    assertThat(buffer.read()).containsExactly(1, 2);
  }

  @Test
  void allOfItWorksAboveTwoGibibytes() {
    long size = (1L << 28) + 1000;
    long[] places = {0, 1L << 27, (1L << 28) - 1, 1L << 28, size - 1};
    try (Arena arena = Arena.ofConfined();
        DeviceBuffer<long[]> buffer = cl.blankBuffer(LONG, size)) {
      MemorySegment segment = arena.allocate(JAVA_LONG, size);
      Arrays.stream(places).forEach(at -> segment.setAtIndex(JAVA_LONG, at, at + 1));
      buffer.write(0, segment);
      Arrays.stream(places).forEach(at -> assertThat(buffer.read(at, 1)).containsExactly(at + 1));
      buffer.mapSegmentForWriting(
          all ->
              Arrays.stream(places)
                  .forEach(at -> all.setAtIndex(JAVA_LONG, at, -all.getAtIndex(JAVA_LONG, at))));
      buffer.read(0, segment);
      Arrays.stream(places)
          .forEach(at -> assertThat(segment.getAtIndex(JAVA_LONG, at)).isEqualTo(-at - 1));
    }
  }
}
