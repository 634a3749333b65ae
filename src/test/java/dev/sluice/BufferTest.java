package dev.sluice;

import static dev.sluice.type.ElementType.HALF;
import static dev.sluice.type.ElementType.INT;
import static dev.sluice.type.ElementType.INT3;
import static dev.sluice.type.ElementType.SHORT;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.error.UsageException;
import dev.sluice.type.ElementType;
import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.nio.FloatBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Transfers of every type and form. */
@Tag("bed")
class BufferTest extends OnDevice {
  @Test
  void everyTypeReachesKernelsInTheDevicesLayout() {
    List<ElementType<?>> types =
        Stream.of(
                "char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "float",
                "double")
            .flatMap(name -> Stream.of("", "2", "3", "4", "8", "16").map(name::concat))
            .<ElementType<?>>map(name -> ElementType.named(name).orElseThrow())
            .filter(
                type ->
                    !type.name().startsWith("double")
                        || cl.device().extensions().contains("cl_khr_fp64"))
            .toList();
    Program program =
        build(
            "kernel void every("
                + types.stream()
                    .map(type -> "global " + type + " *" + type + "_")
                    .collect(joining(", "))
                + ") {"
                + types.stream()
                    .map(type -> "T_[1] += T_[0];".replace("T", type.name()))
                    .collect(joining())
                + "}");
    List<? extends DeviceBuffer<?>> buffers = types.stream().map(this::counting).toList();
    program.kernel("every").args(buffers.toArray()).launch();
    for (DeviceBuffer<?> buffer : buffers) {
      Object second = buffer.read(1, 1);
      int width = buffer.type().width();
      assertThat(IntStream.range(0, width).map(i -> (int) Array.getDouble(second, i)))
          .as(buffer.toString())
          .isEqualTo(IntStream.range(0, width).map(i -> width + 2 * i).boxed().toList());
    }
  }

  private <A> DeviceBuffer<A> counting(ElementType<A> type) {
    A values =
        type.arrayType()
            .cast(Array.newInstance(type.arrayType().getComponentType(), 2 * type.width()));
    IntStream.range(0, 2 * type.width()).forEach(i -> Array.setByte(values, i, (byte) i));
    return cl.upload(type, values);
  }

  @Test
  void halvesRoundAsTheDeviceRoundsThem() {
    float[] values = {
      0, 1.0009765f, 1.0004883f, 1.0014648f, -65504, 65520, 6e-8f, 2.9e-8f, 3.3333f
    };
    DeviceBuffer<float[]> theirs = cl.buffer(HALF, values.length);
    build(
            "kernel void k(global float *x, global half *y) { vstore_half_rte(x[get_global_id(0)],"
                + " get_global_id(0), y); }")
        .kernel("k")
        .args(cl.upload(values), theirs)
        .over(values.length)
        .launch();
    assertThat(cl.upload(HALF, values).as(SHORT).read()).isEqualTo(theirs.as(SHORT).read());
    assertThat(theirs.read(4, 2)).containsExactly(-65504, Float.POSITIVE_INFINITY);
  }

  @Test
  void largeTransfersKeepEveryElement() throws Exception {
    int[] values = new Random(1).ints(3 * 1_000_003).toArray();
    DeviceBuffer<int[]> buffer = cl.upload(INT3, values);
    assertThat(Arrays.mismatch(buffer.readAsync().get(1, TimeUnit.MINUTES), values)).isEqualTo(-1);
    cl.fill(buffer, 1, 2, 3).launch();
    buffer.write(1, values, 3, 1_000_001);
    int[] back = buffer.read();
    assertThat(Arrays.mismatch(back, 3, back.length - 3, values, 3, back.length - 3)).isEqualTo(-1);
    assertThat(back).startsWith(1, 2, 3).endsWith(1, 2, 3);
  }

  @Test
  void nioBuffersOfAnyOrderAndPositionAreReadRightly() {
    ByteBuffer big =
        ByteBuffer.allocateDirect(16)
            .putInt(1)
            .putInt(2)
            .putInt(3)
            .putInt(4)
            .position(4)
            .asReadOnlyBuffer();
    DeviceBuffer<int[]> buffer =
        cl.buffer(INT, 5).write(0, big.duplicate()).write(3, big.asIntBuffer().position(1));
    assertThat(buffer.read()).containsExactly(2, 3, 4, 3, 4);
    ByteBuffer target = ByteBuffer.allocate(8).position(4);
    buffer.read(1, target);
    assertThat(target.array()).containsExactly(0, 0, 0, 0, 0, 0, 0, 3);
    assertThat(target.hasRemaining()).isFalse();
  }

  @Test
  void memoryFromThePoolIsZeroed() {
    cl.upload(new int[] {1, 2}).close();
    cl.finish();
    assertThat(cl.buffer(INT, 2).read()).containsExactly(0, 0);
    assertThat(cl.buffer(INT, 0).read()).isEmpty();
  }

  @Test
  void aSliceIsAKernelArgument() {
    DeviceBuffer<int[]> whole = cl.buffer(INT, 2048);
    KernelCall mark = build("kernel void k(global int *y) { y[0] = 7; }").kernel("k");
    mark.args(whole.slice(1024, 8)).launch();
    assertThat(whole.read(1023, 3)).containsExactly(0, 7, 0);
    mark.args(whole.slice(1, 8)).launch();
    assertThat(whole.read(0, 3)).containsExactly(0, 7, 0);
  }

  @Test
  void mistakesAreNamed() {
    DeviceBuffer<int[]> buffer = cl.buffer(INT, 4);
    assertThatThrownBy(() -> buffer.read(3, 2))
        .isInstanceOf(UsageException.class)
        .hasMessage("2 elements from 3 on lie outside a buffer of 4 int");
    assertThatThrownBy(() -> buffer.write(new int[5])).hasMessageContaining("holds 5 elements");
    assertThatThrownBy(() -> buffer.write(0, FloatBuffer.allocate(1)))
        .hasMessageContaining("needs an NIO buffer of int");
    assertThatThrownBy(() -> cl.copy(buffer.slice(0, 3), buffer.slice(1, 3)))
        .hasMessageContaining("overlap");
    assertThatThrownBy(() -> cl.fill(buffer, 0.5)).hasMessageContaining("does not fit int");
    assertThatThrownBy(() -> cl.buffer(INT, 1L << 50)).hasMessageContaining((1L << 52) + " bytes");
    buffer.close();
    assertThatThrownBy(buffer::read).hasMessage("a buffer of 4 int is closed");
  }
}
