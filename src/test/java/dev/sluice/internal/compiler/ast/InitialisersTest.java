package dev.sluice.internal.compiler.ast;

import static dev.sluice.internal.compiler.ast.Clang.any;
import static dev.sluice.internal.compiler.ast.Clang.words;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.internal.compiler.initialiser.ConstantBytes;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Compares the bytes that random initialisers give with those in clang's object file. */
class InitialisersTest {
  private static final String DECLARATIONS =
      """
      typedef struct { int a, b; } Pair;
      typedef struct { Pair p; short s[3]; float f; } Nest;
      typedef union { int a; uchar s[4]; Pair p; } Either;
      typedef struct { char c; struct { int a; union { float f; ushort s[2]; }; }; long b; } Hidden;
      typedef struct { int2 v; Either p; double f; bool b; float4 w; } Mixed;
      """;
  private static final List<String> OBJECTS =
      words(
          """
          Pair@ Nest@ Either@ Hidden@ Mixed@ int@[] int@[3] float@[][2] Pair@[] Nest@[2] Either@[]
          Hidden@[] int2@[] char@[] char@[][3] float4@ double@ uchar@
          """);
  private static final List<String> VALUES =
      words(
          """
          1 -2 300 7u 'x' true 16777217 -9007199254740993L 0x80000000 1ULL<<33 5 6 8 9 2+3*4 0.1f 0.1
          -0.f 1/3.f 1.f/3 1./3 (float)0.1+0.2 16777217*1.f 0x1.8p-140f 1e39 (int2)(3,4) (int2)(5)
          (float4)(true) (float4)(1,2,3,.1) "ab"
          """);
  private static final List<String> DESIGNATORS =
      words(".a .b .p .p .f .s .p.a .p.b .s[1] .v .w [0] [1] [1] [3] [1].p [0].a [1][1] [0].s[1]");

  private final Random random = new Random(1);

  private String braces(int depth) {
    return Stream.generate(
            () ->
                (random.nextInt(4) == 0 ? any(random, DESIGNATORS) + "=" : "")
                    + (depth > 0 && random.nextInt(4) == 0
                        ? braces(depth - 1)
                        : any(random, VALUES)))
        .limit(1 + random.nextInt(2 + depth))
        .collect(joining(",", "{", "}"));
  }

  @Test
  void clangGivesTheSameBytes(@TempDir Path folder) throws IOException {
    List<String> all =
        IntStream.range(0, 20_000)
            .mapToObj(
                i ->
                    "constant "
                        + any(random, OBJECTS).replace("@", " v" + i)
                        + "="
                        + braces(2)
                        + ";")
            .toList();
    List<Stmt.Declare> declared =
        Clang.parse(DECLARATIONS + String.join("\n", all)).all(Stmt.Declare.class);
    List<String> sized =
        IntStream.range(0, all.size())
            .mapToObj(
                i ->
                    all.get(i)
                        + Layout.of(declared.get(i).variable().type())
                            .map(layout -> Clang.asserted("sizeof v" + i + " == " + layout.size()))
                            .orElse(""))
            .toList();
    Clang clang = new Clang(folder, "-target", "x86_64-linux");
    Set<Integer> refused = clang.errors(DECLARATIONS, all, "").keySet();
    assertThat(
            clang.errors(DECLARATIONS, sized, "").keySet().stream()
                .filter(i -> !refused.contains(i))
                .map(sized::get))
        .isEmpty();
    Map<Integer, byte[]> known = new TreeMap<>();
    IntStream.range(0, all.size())
        .filter(i -> !refused.contains(i))
        .forEach(
            i ->
                ConstantBytes.of(declared.get(i).variable(), declared.get(i).initial())
                    .ifPresent(bytes -> known.put(i, bytes)));
    Map<String, byte[]> sections =
        clang.sections(DECLARATIONS + known.keySet().stream().map(all::get).collect(joining("\n")));
    known.forEach(
        (i, bytes) -> assertThat(bytes).as(all.get(i)).isEqualTo(sections.get(".rodata.v" + i)));
    assertThat(known.size()).isGreaterThan(1500);
  }
}
