package dev.sluice.internal.compiler.ast;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.sluice.Driver;
import dev.sluice.internal.compiler.preprocess.Preprocessor;
import dev.sluice.internal.compiler.rewrite.Generated;
import dev.sluice.internal.compiler.source.SourceFile;
import dev.sluice.internal.compiler.syntax.Parser;
import dev.sluice.internal.compiler.syntax.Printer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Generates expressions by each type rule, and lets clang assert the type, size, alignment, sign
 * and constant value that Sluice finds. Combinations that clang refuses as expressions do not
 * count.
 */
class TypesTest {
  private static final String DECLARATIONS =
      """
      #pragma OPENCL EXTENSION cl_khr_fp16 : enable
      enum Plain { A, B = 5 }; enum Signed { C = -1 }; enum High { D = 0x80000000, D2 = 1 }; enum Wide { E = 0x100000000 };
      enum Mixed { F = -1, G = 0x80000000 }; enum Top { H = 0xFFFFFFFFFFFFFFFFUL }; enum __attribute__((packed)) Tiny { I = 200 };
      enum __attribute__((packed)) Small { J = -200 };
      typedef struct { char c; int3 v; short a[3]; enum Tiny e; } Record;
      typedef struct __attribute__((packed)) { char c; long l; } Packed;
      typedef union { uchar3 v; double d; char a[9]; } Either;
      typedef struct { char c __attribute__((aligned(32))); bool b; } Aligned;
      """;
  private static final List<String> TYPES =
      List.of(
          ("bool,char,uchar,short,ushort,int,uint,long,ulong,size_t,ptrdiff_t,half,float,double,enum"
               + " Plain,enum Signed,enum Wide,enum Mixed,enum Tiny,enum"
               + " Small,char2,uchar3,short4,ushort4,int4,uint4,long4,ulong2,float4,float3,"
               + "double4,float16,half4")
              .split(","));
  private static final List<String> OBJECTS =
      List.of(
          "Record",
          "Packed",
          "Either",
          "Aligned",
          "global int *",
          "local float4 *",
          "global const uchar *",
          "global half *");
  private static final List<String> CONSTANTS =
      words(
          "0 -7 3u 5L 9UL 2147483648 0x80000000 020000000000 0x100000000 0xFFFFFFFFFFFFFFFF"
              + " 4294967296u 'a' '\\xff' 1.0 1.f 1e3f 0x1p2 0x1.fp2f 1.0h true A B C D D2 E F G H"
              + " I J (char)200 (uchar)-1 (bool)2 sizeof(Record) vec_step(int3) FLT_MAX M_PI M_PI_F"
              + " INFINITY NAN HUGE_VAL MAXFLOAT");
  private static final List<String> UNARY =
      words(
          "+$0 -$0 ~$0 !$0 *$0 &$0 $0++ --$0 $0[1] $0.x $0.lo $0.odd $0.s01 $0.zyx $0.hi.even $0.v"
              + " $0.a $0.a[1] $0.e $0.l $0.d sizeof($0) sizeof(+$0) vec_step($0) abs($0) clz($0)"
              + " popcount($0) sqrt($0) fabs($0) native_sin($0) isnan($0) signbit($0) any($0)"
              + " ilogb($0) nan($0) length($0) normalize($0) convert_short4_sat($0)"
              + " convert_uchar($0) as_uint($0) vload4(0,$0) vload3(0,$0) vload_half(0,$0)"
              + " vloada_half4(0,$0) atomic_inc($0) get_global_id($0) work_group_reduce_add($0)"
              + " work_group_any($0) work_group_broadcast($0,0) sub_group_scan_inclusive_max($0)"
              + " clamp($0,$0,$0) mad($0,$0,$0) select($0,$0,$0) smoothstep(0.f,1.f,$0)"
              + " mix($0,$0,0.5f) mad24($0,$0,$0) ({$0;})");
  private static final List<String> OPERATORS =
      words(
          "$0+$1 $0-$1 $0*$1 $0/$1 $0%$1 $0&$1 $0^$1 $0<<$1 $0>>$1 $0<$1 $0==$1 $0&&$1 ($0,$1)"
              + " 1?$0:$1");
  private static final List<String> BINARY =
      words(
          "$0=$1 $0+=$1 $0[$1] $0?$1:$1 min($0,$1) fmax($0,$1) pow($0,$1) ldexp($0,$1) step($0,$1)"
              + " dot($0,$1) abs_diff($0,$1) add_sat($0,$1) mul24($0,$1) upsample($0,$1)"
              + " isless($0,$1) shuffle($0,$1)");

  private static List<String> words(String text) {
    return List.of(text.split(" "));
  }

  private static List<String> expressions(int variables) {
    List<String> names = IntStream.range(0, variables).mapToObj(i -> "v" + i).toList();
    List<String> all = new ArrayList<>(Generated.concat(names, CONSTANTS));
    List.copyOf(all)
        .forEach(
            operand -> UNARY.forEach(form -> all.add(form.replace("$0", "(" + operand + ")"))));
    for (List<String> operands : List.of(names, CONSTANTS)) {
      for (String form :
          operands.equals(names) ? Generated.<String>concat(OPERATORS, BINARY) : OPERATORS) {
        operands.forEach(
            left ->
                operands.forEach(
                    right ->
                        all.add(
                            form.replace("$0", "(" + left + ")")
                                .replace("$1", "(" + right + ")"))));
      }
    }
    return all;
  }

  /** Returns what clang must find true of an expression. */
  private static String claim(String text, Expr expr) {
    Type type = Types.value(Types.of(expr));
    Layout layout = Layout.of(Types.of(expr)).orElseThrow();
    String claim = "sizeof(" + text + ") == " + layout.size();
    if (type.bare() instanceof Type.Scalar || type.lanes() > 1 || type.isIntegral()) {
      // An enum is compatible with its integer type, and the size types are other names for theirs.
      claim += " && SAME(" + Printer.type(Type.of(type.scalar(), type.lanes())) + ", " + text + ")";
    }
    if (type.isStruct()) {
      claim += " && _Alignof(" + Printer.type(type) + ") == " + layout.alignment();
    }
    OptionalLong value = Constants.value(expr);
    return value.isEmpty()
            || text.contains(",")
            || expr.contains(node -> Types.of((Expr) node).scalar().isFloating())
        ? claim
        : claim + " && (ulong)(" + text + ") == " + Long.toUnsignedString(value.getAsLong()) + "UL";
  }

  @Test
  void clangAgreesOnEveryExpression(@TempDir Path folder) throws IOException {
    assumeTrue(Files.exists(Path.of("/usr/bin/clang-15")));
    List<String> declared = Generated.concat(TYPES, OBJECTS);
    String head =
        DECLARATIONS
            + "void f(void) {"
            + IntStream.range(0, declared.size())
                .mapToObj(i -> declared.get(i) + " v" + i + ";")
                .collect(Collectors.joining())
            + "\n";
    List<String> all = expressions(declared.size());
    Set<Integer> refused =
        errors(folder, head, all.stream().map(text -> "(void)(" + text + ");").toList());
    List<String> legal =
        IntStream.range(0, all.size())
            .filter(i -> !refused.contains(i))
            .mapToObj(all::get)
            .toList();
    List<Stmt> body =
        Parser.parse(
                Preprocessor.run(
                        SourceFile.of("a.cl", head + String.join(";\n", legal) + ";}"),
                        Map.of(),
                        List.of())
                    .tokens())
            .routines()
            .get(0)
            .body()
            .statements();
    List<String> claims = new ArrayList<>();
    List<String> unknown = new ArrayList<>();
    for (int i = 0; i < legal.size(); i++) {
      Expr expr = ((Stmt.Evaluate) body.get(declared.size() + i)).expr();
      if (expr instanceof Expr.Conditional choice
          && Types.of(choice).lanes() > 1
          && (Types.of(choice.then()).bare() instanceof Type.Tagged
              || Types.of(choice.then()) == Type.Scalar.BOOL)) {
        // For these, clang makes vectors of enums and bools, which OpenCL C has no name for.
        continue;
      }
      if (Layout.of(Types.of(expr)).isEmpty()) {
        unknown.add(legal.get(i));
      } else {
        claims.add("_Static_assert(" + claim(legal.get(i), expr) + ", \"\");");
      }
    }

    assertThat(errors(folder, head, claims).stream().map(claims::get).limit(20)).isEmpty();
    assertThat(unknown).isEmpty();
    assertThat(claims).hasSizeGreaterThan(30_000);
  }

  /** Returns the indexes of the lines at which clang reports an error. */
  private static Set<Integer> errors(Path folder, String head, List<String> lines)
      throws IOException {
    Path file =
        Files.writeString(
            folder.resolve("types.cl"),
            "#define SAME(T, ...) __builtin_types_compatible_p(__typeof__(__VA_ARGS__), T)\n"
                + head
                + "#line 1\n"
                + String.join("\n", lines)
                + "\n}");
    String log =
        Driver.run(
                List.of(
                    "clang-15",
                    "-target",
                    "spir64",
                    "-cl-std=CL2.0",
                    "-fsyntax-only",
                    "-w",
                    "-ferror-limit=0",
                    "-fno-caret-diagnostics",
                    "-fshow-overloads=best",
                    file.toString()),
                Map.of())
            .err();
    return Pattern.compile("types\\.cl:(\\d+):\\d+: error")
        .matcher(log)
        .results()
        .map(found -> Integer.parseInt(found.group(1)) - 1)
        .collect(Collectors.toCollection(TreeSet::new));
  }
}
