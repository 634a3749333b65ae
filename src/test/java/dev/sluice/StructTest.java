package dev.sluice;

import static dev.sluice.type.ElementType.FLOAT;
import static dev.sluice.type.ElementType.FLOAT3;
import static dev.sluice.type.ElementType.INT;
import static dev.sluice.type.ElementType.LONG;
import static dev.sluice.type.ElementType.SHORT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.error.UsageException;
import dev.sluice.type.ElementType;
import dev.sluice.type.Struct;
import java.util.Arrays;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Records as structs. The driver's own sizeof and field accesses are the reference. */
class StructTest extends OnDevice {
  record Colour(@Struct.As("uchar") byte level, @Struct.As("half") float alpha) {}

  record Body(
      boolean alive,
      @Struct.As("float3") float[] position,
      short maxSpeed,
      @Struct.Length(2) Colour[] colours,
      double mass,
      @Struct.As("int2") @Struct.Length(2) int[] corners) {}

  @Struct.Packed
  record Wire(byte tag, int value, @Struct.Aligned(4) short tail) {}

  @Struct.Aligned(32)
  record Wide(int a) {}

  record Point(float x, float y) {}

  record Pair(long id, Point point) {}

  private static final String POINT = "typedef struct { float x, y; } Point;\n";

  private static Body body(int n) {
    return new Body(
        n % 2 == 0,
        new float[] {n, n + 1, n + 2},
        (short) n,
        new Colour[] {new Colour((byte) n, 0.5f), new Colour((byte) 200, n)},
        n / 4.0,
        new int[] {1, 2, 3, n});
  }

  @Test
  void recordsSurviveTheDeviceAndItsKernels() {
    record Shade(@Struct.As("uchar") byte level, short alpha) {}
    record Thing(
        boolean alive,
        @Struct.As("float3") float[] position,
        short maxSpeed,
        @Struct.Length(2) Shade[] shades,
        long mass,
        @Struct.As("int2") @Struct.Length(2) int[] corners) {}
    IntFunction<Thing> thing =
        n ->
            new Thing(
                n == 0,
                new float[] {n, n + 1, n + 2},
                (short) n,
                new Shade[] {new Shade((byte) 1, (short) 2), new Shade((byte) 200, (short) 3)},
                n,
                new int[] {1, 2, 3, n});
    DeviceBuffer<Thing[]> things = cl.upload(new Thing[] {thing.apply(0), thing.apply(1)});
    build(
            """
            typedef struct { uchar level; short alpha; } Shade;
            typedef struct { uchar alive; float3 position; short max_speed; Shade shades[2]; long mass; int2 corners[2]; } Thing;
            kernel void advance(global Thing *things, Thing like) {
              global Thing *t = things + get_global_id(0);
              t->alive = !t->alive;
              t->position.z += like.position.y;
              t->max_speed += t->shades[1].level;
              t->mass += sizeof(Thing);
              t->corners[1].y += like.corners[1].y;
            }
            """)
        .kernel("advance")
        .args(things, thing.apply(10))
        .over(2)
        .launch();
    assertThat(things.read()[1])
        .usingRecursiveComparison()
        .isEqualTo(
            new Thing(
                true,
                new float[] {1, 2, 14},
                (short) 201,
                thing.apply(1).shades(),
                1 + things.type().bytes(),
                new int[] {1, 2, 3, 11}));
    assertThat(cl.upload(new Body[] {body(3), body(4)}).read())
        .usingRecursiveComparison()
        .isEqualTo(new Body[] {body(3), body(4)});
  }

  @Test
  void packedAndAlignedLayoutsAreTheDrivers() {
    DeviceBuffer<int[]> out = cl.buffer(INT, 4);
    build(
            of(Wire.class).declaration()
                + of(Wide.class).declaration()
                + "kernel void k(global Wire *w, global Wide *v, global int *y) { y[0] ="
                + " sizeof(Wire); y[1] = sizeof(Wide); y[2] = w[1].value + w[1].tail; y[3] ="
                + " v[1].a; }")
        .kernel("k")
        .args(
            cl.upload(
                new Wire[] {
                  new Wire((byte) 1, 2, (short) 3), new Wire((byte) 4, 50_000, (short) 6)
                }),
            cl.upload(new Wide[] {new Wide(7), new Wide(8)}),
            out)
        .launch();
    assertThat(out.read())
        .containsExactly(of(Wire.class).bytes(), of(Wide.class).bytes(), 50_006, 8)
        .startsWith(12, 32);
  }

  private static <R extends Record> ElementType<R[]> of(Class<R> record) {
    return ElementType.of(record);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "struct { long id; struct { float y, x; } point; }|Pair.point.x is 'float x', but the"
            + " kernel has 'float y'",
        "struct { int id; Point point; }|Pair.id is 'long id', but the kernel has 'int id'",
        "struct { long id; Point point; char more; }|lacks the field 'char more'",
        "struct { long id; }|Pair.point is no field",
        "struct { long id; Point point __attribute__((aligned(16))); }|Pair.point starts at byte 8,"
            + " but at byte 16",
        "struct __attribute__((aligned(32))) { long id; Point point; }|Pair has 16 bytes, but 32"
      })
  @Needs(Need.ONE_DRIVER)
  void aMismatchNamesTheField(String struct, String message) {
    KernelCall call =
        build(POINT + "typedef " + struct + " S; kernel void k(global S *s) {}").kernel("k");
    assertThatThrownBy(() -> call.args(cl.buffer(of(Pair.class), 1)))
        .isInstanceOf(UsageException.class)
        .hasMessageContaining(message);
  }

  @Test
  void fieldsMoveWithoutObjects() {
    int count = Need.SPEED.isMet() ? 2_000_000 : 100;
    DeviceBuffer<Pair[]> pairs = cl.buffer(of(Pair.class), count);
    float[] values = new float[count];
    IntStream.range(0, count).forEach(i -> values[i] = i);
    pairs
        .writeField("point.y", FLOAT, values)
        .writeField("id", LONG, LongStream.range(7, count + 7).toArray());
    assertThat(pairs.read(count - 1, 1))
        .containsExactly(new Pair(count + 6, new Point(0, count - 1)));
    assertThat(Arrays.mismatch(pairs.readField("point.y", FLOAT), values)).isEqualTo(-1);
    assertThat(pairs.slice(2, 2).readField("point", of(Point.class)))
        .containsExactly(new Point(0, 2), new Point(0, 3));
    assertThat(pairs.read()[count - 2]).isEqualTo(new Pair(count + 5, new Point(0, count - 2)));
    assertThat(cl.upload(new Body[] {body(1), body(5)}).readField("position", FLOAT3))
        .containsExactly(1, 2, 3, 5, 6, 7);
    assertThatThrownBy(() -> pairs.readField("point.z", FLOAT))
        .hasMessageContaining("no field 'z'");
    assertThatThrownBy(() -> pairs.readField("id", INT)).hasMessageContaining("holds long");
  }

  @Test
  void recordsArePackets() {
    Pipe<Point[]> in = cl.pipe(of(Point.class), 2);
    DeviceBuffer<float[]> y = cl.buffer(FLOAT, 1);
    in.write(new Point[] {new Point(3, 4), new Point(5, 6)});
    build(
            POINT
                + "kernel void k(read_only pipe Point in, global float *y) { Point p; read_pipe(in,"
                + " &p); *y = p.x - p.y; }")
        .kernel("k")
        .args(in, y)
        .launch();
    assertThat(y.read()).containsExactly(-1);
    assertThat(in.drain()).containsExactly(new Point(5, 6));
  }

  @Test
  void badRecordsAreRefusedBeforeAnythingChanges() {
    record Text(String words) {}
    record Open(int[] values) {}
    record Vast(@Struct.Length(1 << 19) long[] values) {}
    record Chain(int value, Chain next) {}
    DeviceBuffer<Body[]> bodies = cl.upload(new Body[] {body(1), body(2)});
    Body shorter = new Body(true, new float[2], (short) 0, body(0).colours(), 0, new int[4]);
    assertThatThrownBy(() -> bodies.write(new Body[] {body(9), shorter}))
        .hasMessageContaining("Body[1].position has 2 entries");
    assertThatThrownBy(() -> bodies.write(new Body[2])).hasMessageContaining("Body[0] is null");
    assertThat(bodies.readField("maxSpeed", SHORT)).containsExactly(1, 2);
    assertThatThrownBy(() -> of(Text.class)).hasMessageContaining("Text.words is a String");
    assertThatThrownBy(() -> of(Vast.class)).hasMessageContaining("larger than");
    assertThatThrownBy(() -> of(Open.class)).hasMessageContaining("@Struct.Length");
    assertThatThrownBy(() -> of(Chain.class)).hasMessageContaining("contain itself");
  }
}
