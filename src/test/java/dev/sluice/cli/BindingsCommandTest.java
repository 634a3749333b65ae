package dev.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.Driver;
import dev.sluice.Need;
import dev.sluice.Needs;
import dev.sluice.internal.lowering.Overrides;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The classes that {@code bindings} writes compile, refuse wrong calls, and run. */
@Tag("driver")
@Needs(Need.ONE_DRIVER)
class BindingsCommandTest {
  @TempDir Path folder;
  private final StringWriter said = new StringWriter();

  private int bindings(String... arguments) {
    PrintWriter out = new PrintWriter(said);
    return Main.run(
        out,
        out,
        Overrides.NONE,
        Stream.concat(Stream.of("bindings", "--out", folder.toString()), Stream.of(arguments))
            .toArray(String[]::new));
  }

  /** Returns the compiler's complaints about a main method. */
  private String compile(String body) throws IOException {
    Path source =
        Files.writeString(
            folder.resolve("User.java"),
            "import dev.sluice.*; import my.kernels.*; import my.kernels.NBodyProgram.*; import"
                + " my.kernels.io.*; class User { public static void main(String[] a) { try (Sluice"
                + " cl = Driver.open()) {"
                + body
                + "}}}");
    ByteArrayOutputStream log = new ByteArrayOutputStream();
    ToolProvider.getSystemJavaCompiler()
        .run(
            null,
            log,
            log,
            "-proc:none",
            "-Xdoclint:all,-missing",
            "-cp",
            System.getProperty("java.class.path"),
            "-sourcepath",
            folder.toString(),
            source.toString());
    return log.toString(StandardCharsets.UTF_8);
  }

  @Test
  void typedCallsRunAndWrongOnesDoNotCompile() throws IOException {
    assertThat(
            bindings(
                "src/test/resources/bindings/kernels", "--package", "my.kernels", "-DFACTOR=2"))
        .as("%s", said)
        .isZero();
    assertThat(folder.resolve("my/kernels/NBodyProgram.java"))
        .content()
        .contains("* Moves each point, in C:")
        .contains("@param step float3 step: how far");
    assertThat(
            compile(
                "NBodyProgram.build(cl).moveAll(cl.upload(new int[1]), new float[3],"
                    + " LocalMemory.elements(1), (byte) 1);"))
        .contains("incompatible types");
    assertThat(
            compile(
                """
                NBodyProgram bodies = NBodyProgram.build(cl);
                DeviceBuffer<PointT[]> points = cl.upload(new PointT[] {new PointT(new float[] {1, 2, 3}, (short) 1)});
                bodies.moveAll(points, new float[] {0, 0, 1}, LocalMemory.elements(1), (byte) 200).over(1).launch();
                Wire wire = new Wire((byte) 1, 2, (short) 3);
                var all = cl.upload(new NBodyProgram.Object[] {new NBodyProgram.Object(true, new byte[4], new ObjectInner((byte) 5, (byte) 10),
                    new int[] {0, 0, 0, 0, 0, 0, 0, 100}, new Wire[] {wire, wire}, 1, points.read()[0])});
                bodies.close_(all, new Wire((byte) 4, 5, (short) 6), points).launch();
                EchoProgram echo = EchoProgram.build(cl);
                Pipe<PointT[]> in = echo.openPointsIn(4);
                Pipe<float[]> out = echo.openOut(4);
                echo.echo().launch();
                in.write(points.read());
                System.out.println(out.read(1)[0] + " " + all.read()[0].wires()[1] + " " + all.read()[0].point().position()[1]);
                """))
        .isEmpty();
    List<String> command = new ArrayList<>(Driver.java(Main.class));
    command.set(command.size() - 2, command.get(command.size() - 2) + File.pathSeparator + folder);
    command.set(command.size() - 1, "User");
    Driver.Exit exit = Driver.run(command, Map.of());
    assertThat(exit.out().strip())
        .as(exit.err())
        .isEqualTo("403.0 Wire[tag=4, new_=5, tail=6] 112.0");
  }

  @Test
  void mistakesHaveTheirLinesAndOnlyItsOwnFilesAreReplaced(@TempDir Path kernels)
      throws IOException {
    Files.writeString(kernels.resolve("a.cl"), "kernel void k(global int *x) {\n  *x = N;\n}\n");
    assertThat(bindings(kernels.toString())).isEqualTo(1);
    assertThat(said.toString()).contains("a.cl:2:8: error");
    assertThat(folder).isEmptyDirectory();

    Path made = folder.resolve("kernels/AProgram.java");
    assertThat(bindings(kernels.toString(), "-DN")).isZero();
    assertThat(made).exists();
    assertThat(bindings(kernels.toString(), "--exclude", "a.*")).isZero();
    assertThat(made).doesNotExist();

    Files.writeString(made, "mine");
    assertThat(bindings(kernels.toString(), "-DN")).isEqualTo(2);
    assertThat(bindings(kernels.toString(), "--exclude", "a.*")).isZero();
    assertThat(made).hasContent("mine");
    assertThat(bindings(kernels.toString(), "--package", "my-kernels")).isEqualTo(2);
    assertThat(bindings(kernels.resolve("none").toString())).isEqualTo(2);
  }
}
