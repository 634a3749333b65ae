package dev.sluice.internal.build;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.DeviceBuffer;
import dev.sluice.Driver;
import dev.sluice.Need;
import dev.sluice.Needs;
import dev.sluice.OnDevice;
import dev.sluice.Pipeline;
import dev.sluice.Program;
import dev.sluice.internal.compiler.source.SourceFile;
import dev.sluice.internal.lowering.Lowering;
import dev.sluice.internal.lowering.Options;
import dev.sluice.internal.lowering.Overrides;
import dev.sluice.internal.lowering.Source;
import dev.sluice.internal.lowering.Target;
import dev.sluice.type.ElementType;
import dev.sluice.type.Fallback;
import dev.sluice.type.Plan;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tables give the same values from the hidden buffer as from the driver's own constant memory. */
class ConstantTablesTest extends OnDevice {
  private static final String TABLE = "constant uint table[40] = {4000000000u, 2};\n";
  private static final String TABLES =
      """
      typedef struct { char tag; float2 pair; short list[3]; } Row;
      constant Row rows[3] = {{-1, (float2)(0.1f, -2), {1, 2}}, 7, (float2)(1.0f / 3), 4, 5, 6, [2].list[1] = 9};
      extern constant float grid[][20];
      float cell(int i) { return grid[0][i % 20]; }
      constant float grid[2][20] = {{1.5, 0x1p-3f}, {[19] = 2 * 0.7f}};
      float at(constant float *row, int i) { return row[i]; }
      float value(int i, constant float *given) {
        constant uint own[12] = {4000000000u, 1 << 5};
        constant Row *row = rows + i % 3;
        return row->tag + row->pair.y + row->list[1] + at(grid[i & 1], i % 20) + own[i % 12] % 1001 + at(given, 0);
      }
      channel float link, sums;
      kernel void plain(global float *y, constant float *given) { y[get_global_id(0)] = value(get_global_id(0), given); }
      kernel void feed(constant float *given) { for (int i = 0; i < 40; i++) write_channel_intel(link, value(i, given)); }
      kernel void twice() { for (int i = 0; i < 40; i++) write_channel_intel(sums, cell(i) + cell(i + 1)); }
      kernel void keep(global float *y) { for (int i = 0; i < 40; i++) y[i] = read_channel_intel(sums); }
      kernel void drain(global float *y) { for (int i = 0; i < 40; i++) y[i] = read_channel_intel(link); }
      """;

  @Test
  void movedTablesKeepTheirValues() {
    DeviceBuffer<float[]> given = cl.upload(new float[] {3});
    DeviceBuffer<float[]> y = cl.buffer(ElementType.FLOAT, 40);
    channels(TABLES).build().kernel("plain").args(y, given).over(40).launch();
    float[] expected = y.read();
    Overrides littleRoom = Overrides.NONE.withConstantBytes(64);
    Options options = Options.of(Fallback.ALWAYS).withOverrides(littleRoom);
    assertThat(
            new Lowering(
                    Source.read(SourceFile.of("a.cl", TABLES), options, Target.PLAIN),
                    options,
                    Target.PLAIN)
                .text())
        .doesNotContain("4000000000");
    Program moved = Driver.with(littleRoom, channels(TABLES)).build();
    DeviceBuffer<float[]> plain = cl.buffer(ElementType.FLOAT, 40);
    DeviceBuffer<float[]> staged = cl.buffer(ElementType.FLOAT, 40);
    moved.kernel("plain").args(plain, given).over(40).launch();
    cl.pipeline(moved.kernel("feed").args(given), moved.kernel("drain").args(staged)).launch();
    assertThat(plain.read()).isEqualTo(expected);
    assertThat(staged.read()).isEqualTo(expected);
    Pipeline twice = cl.pipeline(moved.kernel("twice"), moved.kernel("keep").args(staged));
    twice.launch();
    assertThat(staged.read()[0]).isEqualTo(1.625f);
    assertThat(twice.explain().stages()).allMatch(stage -> stage.form() == Plan.Form.PARALLEL);
  }

  @Test
  void tablesMoveThoughOthersAskForTheirSize() {
    String source =
        """
        constant uint table[40] = {4000000000u, [39] = 7};
        constant int count = sizeof table / sizeof table[0];
        enum { LAST = sizeof(table) / sizeof(*table) - 1 };
        typedef struct { char bytes[sizeof table]; } Copy;
        kernel void k(global uint *y, int i) {
          Copy copy;
          switch (i) { case sizeof table: y[0] = count; }
          y[1] = table[i % 161 / 4 - 1] + LAST;
          y[2] = sizeof copy;
        }
        """;
    Options options = Options.of(Fallback.AUTO).withOverrides(Overrides.NONE.withConstantBytes(64));
    Source read = Source.read(SourceFile.of("a.cl", source), options, Target.PLAIN);
    assertThat(new Lowering(read, options, Target.PLAIN).text()).doesNotContain("4000000000");
    DeviceBuffer<int[]> y = cl.buffer(ElementType.UINT, 3);
    Program moved = Driver.with(Overrides.NONE.withConstantBytes(64), channels(source)).build();
    moved.kernel("k").args(y, 160).over(1).launch();
    assertThat(y.read()).containsExactly(40, 46, 160);
  }

  @Test
  @Needs(Need.STRINGS_IN_TABLES)
  void tablesMoveBesidePointersThatStayConstant() {
    String source =
        """
        typedef constant uint *Words;
        typedef constant char *Text;
        typedef struct { Text name; } Entry;
        constant uint small[2] = {5, 6};
        constant Entry entries[2] = {{"xy"}, {"ab"}};
        constant Text bytes = (constant char *)small;
        uint at(Words words, int i) { return words[i]; }
        Text name(constant Entry *entry) { return entry->name; }
        kernel void k(global uint *y, Words given, int i) {
          y[0] = at(table, i);
          y[1] = at(given, i) + name(entries + i)[i] + bytes[4 * i];
        }
        """;
    assertThat(lowered(source)).doesNotContain("4000000000");
    assertThat(run(source)).containsExactly(2, 8 + 'b' + 6);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "for (int j = 0; j < 2; j++) y[j] = (j ? given : table)[i];",
        "y[1] = given[i]; given = table; y[0] = given[i];",
        "for (int j = 0; j < 2; j++) y[j] = (j ? \"\\10\" : (constant char *)(table + 1))[i - 1];",
        "inner(y, table, i); inner(y + 1, given, i);",
        """
        local uint other[1];
        uint *out = i ? (uint *)y : (uint *)other;
        struct { constant uint *words; } view = {given};
        out[1] = view.words[i];
        view.words = table;
        out[0] = view.words[i];
        """
      })
  void tablesStayIfTheyShareAPointerWithConstantMemory(String body) {
    String source =
        "kernel void inner(global uint *y, constant uint *words, int i) { *y = words[i]; }\n"
            + "kernel void k(global uint *y, constant uint *given, int i) {"
            + body
            + "}";
    assertThat(lowered(source)).contains("4000000000");
    assertThat(run(source)).containsExactly(2, 8);
  }

  private static String lowered(String rest) {
    Options options = Options.of(Fallback.AUTO).withOverrides(Overrides.NONE.withConstantBytes(64));
    Source read = Source.read(SourceFile.of("a.cl", TABLE + rest), options, Target.PLAIN);
    return new Lowering(read, options, Target.PLAIN).text();
  }

  private int[] run(String rest) {
    DeviceBuffer<int[]> y = cl.buffer(ElementType.UINT, 2);
    DeviceBuffer<int[]> given = cl.buffer(ElementType.UINT, 2);
    given.write(new int[] {7, 8});
    Program program =
        Driver.with(Overrides.NONE.withConstantBytes(64), channels(TABLE + rest)).build();
    program.kernel("k").args(y, given, 1).over(1).launch();
    return y.read();
  }
}
