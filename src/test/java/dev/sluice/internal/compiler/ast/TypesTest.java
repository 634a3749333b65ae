package dev.sluice.internal.compiler.ast;

import static dev.sluice.internal.compiler.ast.Clang.any;
import static dev.sluice.internal.compiler.ast.Clang.words;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.internal.compiler.rewrite.Generated;
import dev.sluice.internal.compiler.syntax.Printer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Random;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Lets clang assert the type and the constant value that Sluice finds for generated expressions.
 * Those that clang refuses do not count. Each test also says what Sluice may leave unknown.
 */
class TypesTest {
  private static final String DECLARATIONS =
      """
      #pragma OPENCL EXTENSION cl_khr_fp16 : enable
      enum Plain { A, B = 5 }; enum Signed { C = -1 }; enum High { D = 0x80000000, D2 = 1 };
      enum Wide { E = 0x100000000, E2, E3 = sizeof(E2), E4 = 0x80000000L, E5 = sizeof(E4) };
      enum Mixed { F = -1, G = 0x80000000 }; enum Top { H = 0xFFFFFFFFFFFFFFFFUL };
      enum __attribute__((packed)) Tiny { I = 200 }; enum __attribute__((packed)) Small { J = -200 };
      enum Open { K = -CLK_GLOBAL_MEM_FENCE }; enum Long { L = 1ULL << 40, L2 = 3LL };
      typedef struct { char c; int3 v; short a[3]; enum Tiny e; } Record;
      typedef union { uchar3 v; double d; char a[9]; } Either;
      typedef signed char schar; typedef long long llong; typedef unsigned long long ullong;
      typedef float __attribute__((ext_vector_type(4))) quad;
      typedef enum Plain Plain; typedef enum Signed Signed; typedef enum Wide Wide;
      typedef enum Tiny Tiny; typedef enum Open Open;
      typedef global int *Ints; typedef local float4 *Quads; typedef global const uchar *Bytes;
      typedef global half *Halves; typedef float *Floats; typedef global const int *Fixed;
      typedef global void *Any; typedef global atomic_uint *Counter;
      constant uchar wrapped = 0x1FF; constant uint natural = 5;
      """;
  private static final List<String> TYPES =
      words(
          """
          bool char schar uchar short ushort int uint long ulong size_t ptrdiff_t llong ullong half
          float double Plain Signed Wide Tiny Open char2 uchar3 short4 ushort4 int4 uint4 long4
          ulong2 float4 quad float3 double4 float16 half4 Record Either Ints Quads Bytes Halves
          Floats Fixed Any Counter
          """);
  private static final List<String> CONSTANTS =
      words(
          """
          0 -7 3u 5L 9UL 3LL 7ull 0x9E3779B97F4A7C15ULL 2147483648 0x80000000 020000000000 0b101
          0x100000000 0xFFFFFFFFFFFFFFFF 9223372036854775808 4294967296u 'a' '\\xff' '\\377' 'ab'
          1.0 1.f 1e3f 0x1p2 0x1.fp2f 1.0h 1.0L true A C D E E3 E5 F G H I J K L L2 (char)200
          (uchar)-1 (bool)2 sizeof(Record) vec_step(int3) FLT_MAX M_PI M_PI_F NAN HUGE_VAL FP_ILOGB0
          wrapped natural
          """);
  private static final List<String> UNARY =
      words(
          """
          $0 +$0 -$0 ~$0 !$0 *$0 &$0 $0++ --$0 $0[1] $0.x $0.lo $0.odd $0.s01 $0.zyx $0.hi.even $0.v
          $0.a $0.a[1] $0.e $0.d sizeof($0) sizeof(+$0) vec_step($0) ({$0;}) (ushort)$0 (long)$0
          convert_short4_sat($0) convert_uchar($0) as_uint($0) as_size_t($0) vload4(0,$0)
          vload_half(0,$0) vloada_half4(0,$0) atomic_inc($0) atomic_load($0) get_global_id($0)
          work_group_reduce_add($0) work_group_any($0) work_group_broadcast($0,0)
          sub_group_scan_inclusive_max($0)
          """);
  private static final List<String> OPERATORS =
      words("$0+$1 $0-$1 $0*$1 $0/$1 $0%$1 $0^$1 $0<<$1 $0>>$1 $0<$1 $0&&$1 ($0,$1) 1?$0:$1");

  /** What depends on the driver, or on more than the types that Sluice has names for. */
  private static final Pattern MAY_BE_UNKNOWN =
      Pattern.compile("llong|LL|ull|Open|\\bK\\b|\\bL\\b|1\\.0L|9223372036854775808|sub_group");

  @TempDir Path folder;

  private static List<String> variables(List<String> types) {
    return types.stream().map(type -> "a_" + type).toList();
  }

  private static Stream<String> filled(List<String> forms, String hole, List<String> operands) {
    return forms.stream()
        .flatMap(form -> operands.stream().map(operand -> form.replace(hole, "(" + operand + ")")));
  }

  private static List<String> pairs(List<String> forms, List<String> operands) {
    return filled(filled(forms, "$0", operands).toList(), "$1", operands).toList();
  }

  @Test
  void clangAgreesOnOperators() {
    List<String> operands = variables(TYPES);
    List<String> forms = Generated.concat(OPERATORS, words("$0=$1 $0+=$1 $0[$1] $0?$1:$1"));
    assertThat(
            unknownAmong(
                Generated.concat(filled(UNARY, "$0", operands).toList(), pairs(forms, operands)),
                14_000))
        .allMatch(text -> text.matches(".*(\\?|group|atomic|vload).*") || mayBeUnknown(text));
  }

  @Test
  void clangAgreesOnLiteralsAndEnums() {
    assertThat(
            unknownAmong(
                Generated.concat(
                    filled(UNARY, "$0", CONSTANTS).toList(), pairs(OPERATORS, CONSTANTS)),
                25_000))
        .allMatch(TypesTest::mayBeUnknown);
  }

  @Test
  void clangAgreesOnNestedConstants() {
    Random random = new Random(1);
    List<String> integers =
        CONSTANTS.stream().filter(text -> !text.matches(".*(\\.|_|NAN|p2|e3).*")).toList();
    List<String> all = Stream.generate(() -> nested(random, integers, 3)).limit(4000).toList();
    assertThat(unknownAmong(all, 2000)).allMatch(TypesTest::mayBeUnknown);
  }

  private static String nested(Random random, List<String> leaves, int depth) {
    if (depth == 0) {
      return any(random, leaves);
    }
    List<String> forms =
        words(
            "$0+$1 $0-$1 $0*$1 $0/$1 $0%$1 $0|$1 $0<<$1 $0>>$1 $0>=$1 $0||$1 $0?$1:3 -$0"
                + " (short)$0");
    return any(random, forms)
        .replace("$0", "(" + nested(random, leaves, depth - 1) + ")")
        .replace("$1", "(" + nested(random, leaves, random.nextInt(depth)) + ")");
  }

  @Test
  void clangAgreesOnEveryBuiltInFunction() throws IOException {
    List<String> two =
        variables(
            words(
                "bool schar uchar short ushort int uint ulong float double Plain Tiny int4 uint4"
                    + " float4 Floats Ints"));
    List<String> three = variables(words("bool short int uint float double int4 float4 Ints"));
    List<String> all = new ArrayList<>();
    Map<String, Integer> functions = functionsOfNumbers();
    functions.forEach(
        (name, count) ->
            all.addAll(
                count == 1
                    ? filled(List.of(name + "($0)"), "$0", variables(TYPES)).toList()
                    : count == 2
                        ? pairs(List.of(name + "($0,$1)"), two)
                        : pairs(
                            filled(List.of(name + "($0,$1,$2)"), "$2", three).toList(), three)));
    assertThat(functions).hasSizeGreaterThan(140);
    assertThat(unknownAmong(all, 6000))
        .allMatch(
            text ->
                text.matches(".*(native_|half_|fast_|a_Ints|a_Floats).*") || mayBeUnknown(text));
  }

  /** Returns the functions of the standard's chapters on numbers, from clang's own header. */
  private Map<String, Integer> functionsOfNumbers() throws IOException {
    new Clang(folder);
    String header;
    try (Stream<Path> files =
        Files.find(Clang.HEADERS, 3, (file, any) -> file.endsWith("opencl-c.h"))) {
      header = Files.readString(files.findFirst().orElseThrow());
    }
    Map<String, Integer> found = new TreeMap<>(Map.of("shuffle", 2, "shuffle2", 3));
    Pattern.compile("(?m)^\\w+ __ovld (?:__cnfn )?(\\w+)\\((.*)\\);")
        .matcher(
            header.substring(
                header.indexOf("- Math functions"), header.indexOf("- Vector Data Load and Store")))
        .results()
        .forEach(match -> found.put(match.group(1), match.group(2).split(",", -1).length));
    return found;
  }

  private static boolean mayBeUnknown(String text) {
    return MAY_BE_UNKNOWN.matcher(text).find();
  }

  /**
   * Checks at least so many expressions, and returns the legal ones that Sluice has no type for.
   */
  private List<String> unknownAmong(List<String> texts, int least) {
    String head =
        DECLARATIONS
            + "void f(void) {"
            + TYPES.stream().map(type -> type + " a_" + type + ";").collect(joining());
    List<Stmt> body =
        Clang.parse(head + String.join(";\n", texts) + ";}").routines().get(0).body().statements();
    List<String> claims =
        IntStream.range(0, texts.size())
            .mapToObj(i -> claim(texts.get(i), ((Stmt.Evaluate) body.get(TYPES.size() + i)).expr()))
            .toList();
    List<Integer> legal =
        new Clang(folder, "-target", "spir64", "-cl-std=CL2.0").confirm(head, claims, "}");
    List<String> unknown =
        legal.stream().filter(i -> claims.get(i).startsWith("(void)")).map(texts::get).toList();
    assertThat(legal.size() - unknown.size()).isGreaterThan(least);
    return unknown;
  }

  /** Returns a statement that clang accepts only if Sluice is right about an expression. */
  private static String claim(String text, Expr expr) {
    Type type = Types.of(expr);
    if (type.equals(Type.UNKNOWN)) {
      return "(void)(" + text + ");";
    }
    // An enum is compatible with its integer type. Clang tells more pointers apart than Sluice
    // does.
    Type named = type.isPointer() ? type.pointee() : type;
    String claim =
        named.isVoid() || named.equals(Type.UNKNOWN)
            ? "sizeof(" + (type.isPointer() ? "*" : "") + "(" + text + ")) == 1"
            : "SAME(%s, %s(%s))"
                .formatted(Printer.type(named.unqualified()), type.isPointer() ? "*" : "", text);
    OptionalLong value =
        text.contains(",")
                || expr.contains(
                    node -> node instanceof Expr part && Types.of(part).scalar().isFloating())
            ? OptionalLong.empty()
            : Constants.value(expr);
    return Clang.asserted(
        value.isEmpty()
            ? claim
            : claim
                + " && (ulong)("
                + text
                + ") == "
                + Long.toUnsignedString(value.getAsLong())
                + "UL");
  }
}
