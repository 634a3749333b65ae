package dev.sluice.internal.compiler.ast;

import static dev.sluice.internal.compiler.ast.Clang.any;
import static dev.sluice.internal.compiler.ast.Clang.words;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.error.BuildException;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.syntax.Printer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Lets clang assert the sizes, alignments and offsets that Sluice finds for random types. */
class LayoutTest {
  private static final List<String> PRAGMAS =
      words(
          """
          pack(1) pack(2) pack() pack(0) pack(3) pack(push) pack(push,1) pack(push,4) pack(push,0x8)
          pack(push,mark) pack(push,mark,2) pack(push,TWO) pack(pop) pack(pop) pack(pop) pack(pop,mark)
          pack(pop,4) pack(pop,absent) pack(show) pack() pack()
          """);
  private static final List<String> ATTRIBUTES =
      words(
          """
          packed __packed__ aligned aligned(1) aligned(2) __aligned__(8) aligned(32) unused
          aligned(sizeof(int)) packed,aligned(4) aligned(4),aligned(16) aligned(1ULL<<3)
          aligned(CLK_GLOBAL_MEM_FENCE)
          """);

  private final Random random = new Random(1);
  private final List<String> types =
      new ArrayList<>(
          words("bool char short int long double char3 float2 int3 float4 long8 size_t"));
  private int names;

  private String attribute() {
    return random.nextInt(5) == 0 ? " __attribute__((" + any(random, ATTRIBUTES) + ")) " : " ";
  }

  private String pragma() {
    String text = any(random, PRAGMAS);
    return switch (random.nextInt(8)) {
      case 0 -> "\n#pragma " + text.replace(",", " , ").replace("(", " ( ") + "\n";
      case 1 -> " _Pragma(\"" + text + "\") ";
      default -> "";
    };
  }

  private String type() {
    return types.get(random.nextInt(random.nextInt(4) == 0 ? types.size() : 12));
  }

  private String members(int depth) {
    StringBuilder text = new StringBuilder("{");
    for (int i = 1 + random.nextInt(4); i > 0; i--) {
      String name = " m" + names++ + (random.nextInt(5) == 0 ? "[" + random.nextInt(4) + "]" : "");
      text.append(
          switch (random.nextInt(depth > 0 ? 12 : 9)) {
            case 0 -> attribute() + type() + name;
            case 1 -> "global int *" + attribute() + name;
            case 2 -> type() + attribute() + name + ", m" + names++;
            case 3 -> random.nextInt(4) == 0 ? type() + "; char" + name : "char" + name;
            case 9, 10 -> keyword() + attribute() + members(depth - 1) + attribute();
            case 11 -> keyword() + " S" + names++ + members(depth - 1) + "; int" + name;
            default -> type() + name + attribute();
          });
      text.append(";");
    }
    return text + "}";
  }

  private String keyword() {
    return random.nextInt(4) == 0 ? "union" : "struct";
  }

  private String definition(String name) {
    String keyword = keyword();
    String tag = " S" + names++;
    String body =
        switch (random.nextInt(10)) {
          case 0 -> type();
          case 1 ->
              "enum%s{E%s = %s}"
                  .formatted(
                      attribute(), names++, any(random, words("1 -1 300 70000 1L<<40 FP_ILOGB0")));
          default -> keyword + attribute() + tag + members(1);
        };
    String announced = random.nextInt(6) == 0 ? keyword + attribute() + tag + ";" : "";
    return pragma()
        + announced
        + pragma()
        + ("typedef" + attribute() + body + attribute() + name + attribute() + ";\n");
  }

  private static void offsets(String name, Type.Tagged whole, Type part, List<String> claims) {
    for (Variable field : ((Type.Tagged) part.bare()).members()) {
      if (field.name().isEmpty()) {
        offsets(name, whole, field.type(), claims);
      } else {
        long offset = Layout.offset(whole, field.name(), Position.GENERATED);
        claims.add("__builtin_offsetof(" + name + ", " + field.name() + ") == " + offset);
      }
    }
  }

  /** The claims must hold for the user's text, and for the text that Sluice prints. */
  @Test
  void clangAgreesOnRandomTypes(@TempDir Path folder) {
    StringBuilder source = new StringBuilder("#define TWO 2\n");
    for (int i = 0; i < 3000; i++) {
      source.append(definition("T" + i));
      types.add("T" + i);
      if (types.size() > 24) {
        types.remove(12);
      }
    }
    Unit unit = Clang.parse(source.toString());
    List<String> claims = new ArrayList<>();
    for (Unit.Definition definition : unit.all(Unit.Definition.class)) {
      if (definition.type() instanceof Type.Alias alias && Layout.of(alias).isPresent()) {
        Layout layout = Layout.of(alias).orElseThrow();
        claims.add(
            "sizeof(%s) == %s && _Alignof(%1$s) == %s"
                .formatted(alias.name(), layout.size(), layout.alignment()));
        if (alias.isStruct()) {
          offsets(alias.name(), (Type.Tagged) alias.bare(), alias, claims);
        }
      }
    }
    assertThat(claims.stream().filter(claim -> claim.startsWith("sizeof")))
        .hasSizeGreaterThan(2000);
    List<String> lines = claims.stream().map(Clang::asserted).toList();
    Clang clang = new Clang(folder, "-target", "spir64");
    assertThat(clang.confirm(source.toString(), lines, "")).hasSameSizeAs(lines);
    assertThat(clang.confirm(Printer.unit(unit), lines, "")).hasSameSizeAs(lines);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "typedef int v __attribute__((vector_size(16)));",
        "struct s { int v __attribute__((__vector_size__(16))); };",
        "typedef int v __attribute__((ext_vector_type(5)));",
        "typedef int byte __attribute__((mode(QI)));",
        "#pragma options align=packed\nstruct s { char c; int i; };",
        "struct s { char c;\n#pragma pack(1)\nint i; };",
        "enum e { LAST = 0x7fffffff, PAST };"
      })
  void whatSluiceCannotLayOutIsNotParsed(String source) {
    assertThatThrownBy(() -> Clang.parse(source)).isInstanceOf(BuildException.class);
  }
}
