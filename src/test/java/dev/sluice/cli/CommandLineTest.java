package dev.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.sluice.Driver;
import dev.sluice.Need;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Flags, files and exit statuses. */
@Tag("driver")
class CommandLineTest {
  private static final String SQUARE = "src/test/resources/cases/first/shared_buffer.cl";

  @TempDir Path folder;

  @BeforeEach
  void onlyOnce() {
    assumeTrue(Driver.isDefault());
  }

  private static Driver.Exit sluice(String line) {
    return CasesTest.sluice(List.of(line.split(" ")));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "run none.cl|2",
        "run FILE --buffer x=real[4]|2",
        "run FILE --buffer x=uchar:256|2",
        "run FILE --launch square(x,y)|2",
        "run FILE --launch square(|2",
        "run FILE --frobnicate|2",
        "run FILE --print x|2",
        "run FILE --queue-bytes 1|2",
        "run FILE --tap nothing|2",
        "run docs/level.cl --feed held|2",
        "run docs/level.cl --feed held=float:1|2",
        "run docs/level.cl --feed held=int:1 --feed held=int:2|2",
        "run docs/level.cl --tap held --buffer held=int[1]|2",
        "run docs/level.cl --print held|2",
        "run docs/level.cl --cycles|1",
        "run FILE --trace no/such/folder.json|2",
        "run FILE --launch 0*{square()}|2",
        "run FILE a.aocx|2",
        "run docs/level.cl --join held=held|1",
        "--version|0",
        "run FILE --launch cube()|1",
        "run FILE --device abacus|3",
        "run FILE --device abacus --device cpu|0",
        "devices|0",
        "doctor|0"
      })
  void exitStatusSaysWhoseMistakeItIs(String line, int status) {
    assertThat(sluice(line.replace("FILE", SQUARE)).status()).isEqualTo(status);
  }

  @Test
  void readsSeveralFilesAsOneAndRepeatsAGroup() throws IOException {
    Path headers = Files.createDirectory(folder.resolve("headers"));
    Files.writeString(headers.resolve("step.h"), "#define STEP 3");
    Path first =
        Files.writeString(
            folder.resolve("it's first.cl"), "kernel void add(global int *y) { *y += STEP; }");
    Path second =
        Files.writeString(
            folder.resolve("second.cl"), "kernel void twice(global int *y) { *y *= 2; }");
    Driver.Exit exit =
        CasesTest.sluice(
            List.of(
                "run",
                first.toString(),
                second.toString(),
                "-I",
                headers.toString(),
                "--options=-include step.h",
                "--buffer=y=int[1]",
                "--launch=3*{add(y); twice(y)}",
                "--launch=add(y)",
                "--print=y"));
    assertThat(exit.out()).contains("y = 45");
  }

  @Test
  void explainsEachLaunchOfTheSameKernels() throws IOException {
    Path file =
        Files.writeString(
            folder.resolve("twice.cl"),
            """
            #pragma OPENCL EXTENSION cl_intel_channels : enable
            channel int c;
            kernel void send(int n) { for (int i = 0; i < n; i++) write_channel_intel(c, i); }
            kernel void keep(global int *y, int n) {
              for (int i = 0; i < n; i++) y[i] = read_channel_intel(c);
            }
            """);
    Driver.Exit exit =
        CasesTest.sluice(
            List.of(
                "run",
                file.toString(),
                "--timeout=60",
                "--buffer=y=int[9000]",
                "--launch=send(9000)|keep(y,9000)",
                "--launch=send(7)|keep(y,7)",
                "--explain"));
    assertThat(exit.out())
        .containsSubsequence("channel c", " 9000 elements", "channel c", "7 elements");
  }

  @Test
  void savesAndLoadsArraysAndTimesRepeats() {
    Path file = folder.resolve("y.npy");
    assertThat(
            sluice(
                    "run "
                        + SQUARE
                        + " --buffer x=float:1,2.5 --buffer y=float[2] --launch square(x,y)@2"
                        + " --repeat 3 --save y="
                        + file)
                .out())
        .matches("seconds = 0\\.\\d+\\s*");
    assertThat(
            sluice(
                    "run "
                        + SQUARE
                        + " --buffer y="
                        + file
                        + " --buffer u=ulong2:18446744073709551615,1 --print y --print u")
                .out()
                .lines())
        .containsExactly("y = 1 6.25", "u = 18446744073709551615 1");
  }

  @Test
  void lowerShowsTheFallbackWithTheUsersNames() {
    assertThat(sluice("lower src/test/resources/cases/first/feedback.cl").out())
        .contains("sluice_frame->value = value;")
        .doesNotContain("read_channel_intel");
  }

  @Test
  void racesAndOverrunsAreReportedAtTheUsersLines() throws IOException {
    assumeTrue(Files.exists(Path.of("/usr/lib/oclgrind")));
    Path file =
        Files.writeString(
            folder.resolve("racy.cl"),
            "#include \"put.h\"\n"
                + "kernel void k(global int *y) {\n"
                + "  y[0] = get_global_id(0);\n"
                + "  put(y);\n"
                + "  int unset[2];\n"
                + "  y[2 + get_global_id(0)] = unset[get_global_id(0)];\n"
                + "}\n");
    Files.writeString(folder.resolve("put.h"), "\nvoid put(global int *y) { y[9] = 1; }\n");
    Driver.Exit exit = sluice("run " + file + " --races --buffer y=int[4] --launch k(y)@2/1");
    assertThat(exit.status()).isEqualTo(1);
    assertThat(exit.err())
        .containsPattern("racy.cl:3:.*race")
        .containsPattern("put.h:2:.*out-of-bounds")
        .containsPattern("racy.cl:6:.*ninitialised");
  }

  @Test
  void doctorNamesADriverThatDoesNotLoad() throws IOException {
    Files.writeString(folder.resolve("broken.icd"), "libmissing-driver.so\n");
    Driver.Exit exit =
        Driver.run(Driver.java(Main.class, "doctor"), Map.of("OCL_ICD_VENDORS", folder.toString()));
    assertThat(exit.status()).isEqualTo(3);
    assertThat(exit.out())
        .contains(
            "broken.icd",
            "libmissing-driver.so: cannot open shared object file",
            "apt-get install");
  }

  @Test
  void xrtWithoutItsVariableIsNeverLoaded() throws IOException {
    assumeTrue(System.getenv("XILINX_XRT") == null);
    Files.writeString(folder.resolve("xilinx.icd"), "libxilinxopencl.so\n");
    Driver.Exit exit =
        Driver.run(
            Driver.java(Main.class, "devices"), Map.of("OCL_ICD_VENDORS", folder.toString()));
    assertThat(exit.status()).isEqualTo(3);
    assertThat(exit.err()).contains("XILINX_XRT is not set");
  }

  @Test
  void demoWritesBothPictures() {
    assertThat(sluice("demo --out " + folder).out())
        .contains("device:", "kernel sobel: parallel", "time:");
    assertThat(folder.toFile().list()).containsExactlyInAnyOrder("denoised.png", "edges.png");
  }

  @Test
  void checkTakesSeveralFilesAndBuildsThemOnADevice(@TempDir Path folder) throws IOException {
    String good =
        Files.writeString(folder.resolve("good.cl"), "kernel void k(global int *y) { *y = 1; }")
            .toString();
    String typo =
        Files.writeString(folder.resolve("typo.cl"), "kernel void k(global int *y) { *y = one; }")
            .toString();
    String builtin =
        Files.writeString(
                folder.resolve("builtin.cl"),
                "kernel void k(global int *y) { *y = __builtin_popcount(); }")
            .toString();
    Driver.Exit alone = CasesTest.sluice(List.of("check", typo, good, builtin));
    assertThat(alone.status()).isEqualTo(1);
    assertThat(alone.out()).contains("typo.cl:1:").doesNotContain("good.cl", "builtin.cl");
    Driver.Exit built =
        CasesTest.sluice(List.of("check", "--device", Driver.device().name(), good, builtin));
    assertThat(built.status()).isEqualTo(1);
    assertThat(built.out()).contains("builtin.cl:1:").doesNotContain("good.cl");
  }

  @Test
  void aQuotedIncludeFolderMayHoldASpace(@TempDir Path folder) throws IOException {
    Path headers = Files.createDirectory(folder.resolve("my headers"));
    Files.writeString(headers.resolve("n.h"), "#define N 41");
    Path file =
        Files.writeString(
            folder.resolve("k.cl"), "#include <n.h>\nkernel void k(global int *y) { *y = N + M; }");
    assertThat(
            CasesTest.sluice(
                    List.of(
                        "lower",
                        file.toString(),
                        "--options",
                        "-I \"" + headers + "\" -DM='2 - 1'",
                        "--after",
                        "prelude"))
                .out())
        .contains("*y = 41 + 2 - 1;");
  }

  @Test
  void macrosThatDoubleAreRefusedInASmallHeap(@TempDir Path folder) throws IOException {
    Need.ONE_DRIVER.assume();
    Path file =
        Files.writeString(
            folder.resolve("k.cl"),
            "#define A0 x\n"
                + IntStream.range(0, 25)
                    .mapToObj(i -> "#define A" + (i + 1) + " A" + i + " A" + i + "\n")
                    .collect(Collectors.joining())
                + "A25");
    Driver.Exit exit =
        Driver.run(
            Driver.java(Main.class, "check", file.toString()),
            Map.of("JAVA_TOOL_OPTIONS", "-Xmx512m"));
    assertThat(exit.out()).contains("macro expansion passes the limit");
  }

  @Test
  void savesAndLoadsStructsAsNumPyRecords() throws IOException {
    Path file =
        Files.writeString(
            folder.resolve("k.cl"),
            "typedef struct { uchar tag; short3 at; int list[2]; } Row; kernel void k(global Row"
                + " *y) { y[1].list[1]++; }");
    Path saved = folder.resolve("rows.npy");
    assertThat(
            sluice(
                    "run "
                        + file
                        + " --buffer y=Row:1,2,3,4,5,6,7,8,9,10,11,12 --launch k(y) --save y="
                        + saved)
                .status())
        .isZero();
    assertThat(Files.readString(saved, StandardCharsets.ISO_8859_1))
        .contains(
            "[('tag', '|u1'), ('', '|V7'), ('at', [('xyz', '<i2', (3,)), ('', '|V2')]), ('list',"
                + " '<i4', (2,))]",
            "'shape': (2,)");
    assertThat(sluice("run " + file + " --buffer y=" + saved + " --launch k(y) --print y").out())
        .contains("y = 1 2 3 4 5 6 7 8 9 10 11 14");
  }
}
