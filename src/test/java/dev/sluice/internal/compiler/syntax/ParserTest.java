package dev.sluice.internal.compiler.syntax;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.Driver;
import dev.sluice.error.BuildException;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Layout;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.preprocess.Preprocessor;
import dev.sluice.internal.compiler.rewrite.Library;
import dev.sluice.internal.compiler.source.SourceFile;
import dev.sluice.internal.lowering.Options;
import dev.sluice.internal.lowering.Source;
import dev.sluice.internal.lowering.Target;
import dev.sluice.type.Fallback;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Trees, types and layout. */
class ParserTest {
  static Unit parse(String source) {
    return DeepStack.call(
        () ->
            Parser.parse(
                Preprocessor.run(SourceFile.of("a.cl", source), Map.of(), List.of()).tokens()));
  }

  @Test
  void printingAndParsingAgainChangesNoTree() throws IOException {
    for (Path file : Driver.cases()) {
      // The printer adds a cast on purpose where an overload takes a const field.
      Source source =
          DeepStack.call(
              () ->
                  file.endsWith("pasted_minus.cl") || file.endsWith("overload_on_a_const_field.cl")
                      ? null
                      : Source.read(
                          SourceFile.read(file), Options.of(Fallback.AUTO), Target.PLAIN));
      if (source != null && source.unit() != null) {
        List<String> shapes =
            Stream.of(source.unit(), parse(Printer.unit(source.unit())))
                .map(
                    unit ->
                        unit.routines().stream()
                            .flatMap(routine -> routine.body().all(Expr.class).stream())
                            .map(
                                expr ->
                                    expr.getClass().getSimpleName()
                                        + (expr instanceof Expr.Binary binary ? binary.op() : ""))
                            .collect(joining(" ")))
                .toList();
        assertThat(shapes.get(1)).as(file.toString()).isEqualTo(shapes.get(0));
      }
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "c + c|int",
        "u + l|long",
        "u + 1|uint",
        "v * 2|float4",
        "v.xy < 1|int2",
        "v.hi.s0|float",
        "p + 1|__global float *",
        "p - p|ptrdiff_t",
        "c ? 1 : 2.0f|float",
        "c << l|int",
        "abs(c)|uchar",
        "vload8(0, p)|float8",
        "convert_uchar4_sat(v)|uchar4",
        "4294967296|long",
        "0xffffffff|uint",
        "dot(v, v)|float"
      })
  void typesFollowTheSpecification(String expression, String type) {
    Routine routine =
        parse("void f(char c, uint u, long l, float4 v, global float *p) { " + expression + "; }")
            .routines()
            .get(0);
    assertThat(Printer.type(Types.of(((Stmt.Evaluate) routine.body().statements().get(0)).expr())))
        .isEqualTo(type);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "struct { char a; float3 b; short c; }|48",
        "struct __attribute__((packed)) { char a; int b; }|5",
        "union { char a[5]; short b; }|6",
        "struct { char a; char b __attribute__((aligned(8))); }|16",
        "struct { struct { double d; char c; } in[2]; char e; }|40"
      })
  void layoutFollowsTheSpecification(String type, long size) {
    assertThat(Layout.of(Library.type(parse("typedef " + type + " T;"), "T")).orElseThrow().size())
        .isEqualTo(size);
  }

  @Test
  void aSyntaxErrorShowsItsLineWithACaret() {
    assertThatThrownBy(() -> parse("kernel void f(void) {\n  int x = 1\n}"))
        .hasMessage(
            "a.cl:2:12: error: expected ';', but found '}'\n"
                + "    2 |   int x = 1\n"
                + "      |            ^");
  }

  static Stream<String> excesses() {
    return Stream.of(
        "int x = " + "(".repeat(100_000),
        "void f() " + "{".repeat(100_000),
        "int x = 1" + "+1".repeat(100_000) + ";",
        "int " + "*".repeat(100_000) + "p;",
        "#define f(x) x\n" + "f(".repeat(20_000) + ")".repeat(20_000),
        "#define a0 x x\n"
            + IntStream.range(0, 60)
                .mapToObj(i -> "#define a" + (i + 1) + " a" + i + " a" + i + "\n")
                .collect(joining())
            + "a60");
  }

  @ParameterizedTest(name = "{index}")
  @MethodSource("excesses")
  void excessIsRefusedByItsLimit(String source) {
    assertThatThrownBy(() -> parse(source))
        .isInstanceOf(BuildException.class)
        .hasMessageContaining("limit of");
  }

  @Test
  void aFileThatIncludesItselfIsRefused(@TempDir Path folder) throws IOException {
    Path file = Files.writeString(folder.resolve("self.cl"), "#include \"self.cl\"\n");
    assertThatThrownBy(() -> Preprocessor.run(SourceFile.read(file), Map.of(), List.of()))
        .hasMessageContaining("includes nest deeper than the limit");
  }
}
