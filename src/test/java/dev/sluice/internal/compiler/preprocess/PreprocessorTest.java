package dev.sluice.internal.compiler.preprocess;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.sluice.Driver;
import dev.sluice.internal.compiler.source.SourceFile;
import dev.sluice.internal.compiler.source.Token;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The expected tokens come from {@code clang -E}. */
class PreprocessorTest {
  @TempDir Path folder;

  private static List<String> spellings(SourceFile file) {
    return Preprocessor.run(file, Map.of(), List.of()).tokens().stream().map(Token::text).toList();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "#define a b + a\n#define b a * b\na b",
        "#define f(x) x g\n#define g(x) f(x)\nf(1)(2)(3) f\n(4) f;",
        "#define id(x) x\n#define loop id(loop) id\nloop(loop)",
        "#define S(x) #x\n"
            + "#define X(x) S(x)\n"
            + "#define N 4\n"
            + "S(N) X(N) S( a  \"b\\n"
            + "\"   'c' ) S() X(__LINE__)",
        "#define J(a, b, c) a ## b ## c\nJ(1, 2, 3) J(, x, ) J(, , ) J(<, <, =) J(a b, , c d)",
        "#define V(f, ...) f(0, ## __VA_ARGS__) #__VA_ARGS__\n"
            + "#define W(rest...) [rest]\n"
            + "V(p) V(p, 1, (2, 3)) W() W(1, 2)",
        "#define E\n#define D(x) x E\n#define C() 7\n#define EVAL(x) x\nD(C)() EVAL(D(C)())",
        "#if -1 > 0u && (2 || 1 / 0) && 'a' == 97 && 1 << 40 && !defined Q && 0x7fffffff + 1 > 0\n"
            + "yes\n"
            + "#elif 1\n"
            + "no\n"
            + "#endif",
        "#if 0\n"
            + "don't #error\n"
            + "#if 1\n"
            + "#else\n"
            + "#endif\n"
            + "#elif defined(A) ? 0 : 3 % 2\n"
            + "one\n"
            + "#else\n"
            + "two\n"
            + "#endif",
        "#define LO\\\n"
            + "NG(x) x /* a\n"
            + "b */ + \\\n"
            + " 1 // c \\\n"
            + " d\n"
            + "LONG(1e+5) LONG(0x1p-3f) a+++++b <: :>",
        "#define F(x) [x]\n"
            + "F(\n"
            + "#ifdef F\n"
            + "1\n"
            + "#else\n"
            + "2\n"
            + "#endif\n"
            + ")\n"
            + "#undef F\n"
            + "F(3)\n"
            + "#line 100\n"
            + "__LINE__ __COUNTER__ __COUNTER__",
        "#ifndef __has_attribute\n"
            + "#define __has_attribute(name) 0\n"
            + "#endif\n"
            + "#if __has_attribute(packed) && __has_attribute(__aligned__)\n"
            + "seen\n"
            + "#endif\n"
            + "#if __has_attribute(none)\n"
            + "unseen\n"
            + "#endif",
        "#line 010\n__LINE__\n# 50 \"other.cl\" 1\n__LINE__ __FILE__\n#line 09\n__LINE__",
        "#define S(x) #x\n#define X(x) S(x)\n#define E\n#define F(a, b) X(a b+b-a ## b)\n"
            + "#define G(a, b) X([a ## b] a ## b)\nX(a E+ E E-E+) F(1,) F(,) F(,2) G(,1) G(1,)",
        "#define S(x) #x\n#define X(x) S(x)\n#define F(a, b) a b\n#define I(a) a\n"
            + "X([F(1,)]) X([I()]) X([F(1,2)]) X([F(I,)(3)])",
        "#include \"operator.h\"\n#include \"operator.h\"",
        "#define H \"once.h\"\n"
            + "#include H\n"
            + "#include \"once.h\"\n"
            + "#if __has_include(\"once.h\") && !__has_include(<none.h>)\n"
            + "seen\n"
            + "#endif"
      })
  void expandsAsClangDoes(String source) throws IOException {
    assumeTrue(Files.exists(Path.of("/usr/bin/clang-15")));
    Files.writeString(folder.resolve("once.h"), "#pragma once\nincluded\n");
    Files.writeString(folder.resolve("operator.h"), "_Pragma(\"once\")\nincluded\n");
    Path file = Files.writeString(folder.resolve("probe.c"), source);
    Driver.Exit clang =
        Driver.run(List.of("clang-15", "-E", "-P", "-w", file.toString()), Map.of());
    assertThat(clang.status()).as(clang.err()).isZero();
    assertThat(spellings(SourceFile.read(file)))
        .isEqualTo(spellings(SourceFile.of("clang", clang.out())));
  }

  @ParameterizedTest
  @CsvSource({"UTF-8,true", "UTF-16LE,true", "UTF-16BE,true", "UTF-16LE,false", "ISO-8859-1,false"})
  void filesAsPeopleSaveThemGiveTheSameTokens(String charset, boolean mark) throws IOException {
    Path file =
        Files.write(
            folder.resolve("with space.cl"),
            ((mark ? "\uFEFF" : "") + "// caf\u00e9\r\n#define A \\\r\n 1\r\nint x = A;")
                .getBytes(charset));
    assertThat(spellings(SourceFile.read(file))).containsExactly("int", "x", "=", "1", ";", "");
  }
}
