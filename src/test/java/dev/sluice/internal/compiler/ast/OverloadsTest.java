package dev.sluice.internal.compiler.ast;

import static dev.sluice.internal.compiler.ast.Clang.any;
import static dev.sluice.internal.compiler.ast.Clang.words;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.internal.compiler.syntax.Printer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Each overload has a result type of its own, so clang can assert which one a call means. */
class OverloadsTest {
  private static final String OVERLOADABLE = "__attribute__((overloadable)) ";
  private static final String DECLARATIONS =
      """
      typedef enum { A } Plain; typedef enum { B = -1 } Signed; typedef signed char schar;
      typedef enum __attribute__((packed)) { C } Tiny; typedef long long llong;
      typedef struct { int x; } Pair; typedef struct { char x; } R0; typedef struct { short x; } R1;
      typedef struct { int x; } R2; typedef struct { long x; } R3;
      typedef global int *Ints; typedef global const int *Fixed; typedef local int *Shared;
      typedef global const volatile int *Both; typedef global float *Floats; typedef int *Own;
      typedef global void *Any; typedef constant int *Table; typedef private int *Private;
      typedef global uint *Naturals;
      """;
  private static final List<List<String>> FAMILIES =
      List.of(
          words("bool char schar uchar short int uint long ulong size_t Plain Signed Tiny llong"),
          words("short int uint float double float4 int4 float2 Pair"),
          words("Ints Fixed Shared Both Floats Own Any Table Private Naturals bool int"));

  @ParameterizedTest
  @ValueSource(strings = {"-cl-std=CL1.2", "-cl-std=CL2.0"})
  void clangChoosesTheSameOverload(String version, @TempDir Path folder) {
    Random random = new Random(version.hashCode());
    List<String> lines = new ArrayList<>();
    for (int set = 0; set < 1500; set++) {
      List<String> types = FAMILIES.get(set % FAMILIES.size());
      int count = 1 + random.nextInt(2);
      StringBuilder declared = new StringBuilder();
      List<String> taken = new ArrayList<>();
      for (int k = 0; k < 4; k++) {
        List<String> own = Stream.generate(() -> any(random, types)).limit(count).toList();
        String key = own.toString().replace("size_t", "ulong").replace("Private", "Own");
        if (!taken.contains(key)) {
          taken.add(key);
          declared.append(
              "%sR%s f%s(%s a%s) {}"
                  .formatted(
                      OVERLOADABLE, k, set, own.get(0), count == 1 ? "" : "," + own.get(1) + " b"));
        }
      }
      lines.add(declared.toString());
      for (int k = 0; k < 4; k++) {
        String call =
            Stream.generate(() -> random.nextInt(15) == 0 ? "0" : "(" + any(random, types) + "){0}")
                .limit(count)
                .collect(joining(",", "f" + set + "(", ")"));
        List<Routine> routines =
            Clang.parse(DECLARATIONS + declared + "void g(void) {" + call + ";}").routines();
        Type type = Types.of(routines.get(routines.size() - 1).body().all(Expr.class).get(0));
        String claim =
            type.equals(Type.UNKNOWN)
                ? "sizeof " + call
                : "SAME(" + Printer.type(type) + "," + call + ")";
        lines.add("void g" + lines.size() + "(void) {" + Clang.asserted(claim) + "}");
      }
    }
    List<String> legal =
        new Clang(folder, "-target", "spir64", version)
            .confirm(DECLARATIONS, lines, "").stream().map(lines::get).toList();
    assertThat(legal.stream().filter(line -> line.contains("SAME")).count()).isGreaterThan(1200);
    assertThat(legal.stream().filter(line -> line.matches(".*SAME.*(Ints|Fixed|Own).*")).count())
        .isGreaterThan(150);
    // Among numbers whose sizes are fixed, Sluice always knows.
    assertThat(legal.stream().filter(line -> line.matches(".*sizeof f\\d+\\(.*")))
        .noneMatch(line -> Integer.parseInt(line.replaceAll(".*sizeof f(\\d+).*", "$1")) % 3 == 1);
  }

  /** Returns for each call in {@code g} the result type of its definition, or else its name. */
  private static List<String> meanings(String source) {
    Unit unit = Clang.parse(source.replace("@", OVERLOADABLE));
    return unit.routine("g").orElseThrow().body().all(Expr.Call.class).stream()
        .map(
            call ->
                unit.callee(call)
                    .map(callee -> Printer.type(callee.result()))
                    .orElse((unit.isBuiltIn(call) ? "built-in " : "open ") + call.name()))
        .toList();
  }

  @Test
  void aCallSeesOnlyWhatIsDeclaredBeforeIt() {
    assertThat(meanings("@int f(int a){} void g(float x){ f(x); } @float f(float a){}"))
        .containsExactly("int");
    assertThat(
            meanings(
                "@int f(int a){} @float f(float); void g(float x){ f(x); } @float f(float a){}"))
        .containsExactly("float");
  }

  @Test
  void ownOverloadsStandBesideBuiltInOnes() {
    assertThat(
            meanings(
                """
                typedef struct { int x; } P;
                @P min(P a, P b){} @char sqrt(int a){} @short mix(float a, float b){}
                @long atomic_add(volatile global float *p, float a){}
                void g(P p, global int *i, global float *f) {
                  min(p, p); min(1, 2); sqrt(4); mix(1, 2); atomic_add(f, 1.f); atomic_add(i, 1);
                }
                """))
        .containsExactly("P", "built-in min", "char", "short", "long", "built-in atomic_add");
  }

  @Test
  void whatTheDriverMustChooseStaysOpen() {
    assertThat(meanings("@char sqrt(int a){} void g(void){ sqrt(2.f); }"))
        .containsExactly("open sqrt");
    assertThat(meanings("@int f(int a){} @long f(long a){} void g(void){ f(CLK_RGBA); }"))
        .containsExactly("open f");
    assertThatThrownBy(
            () ->
                meanings(
                    "@int f(int a){} void h(void){ f(1.f); } @float f(float a){}"
                        + " void g(void){ f(CLK_RGBA); }"))
        .hasMessageContaining("cannot tell which 'f'");
  }
}
