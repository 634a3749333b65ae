package dev.sluice.generated.grammar;

import dev.sluice.generated.design.Code;
import dev.sluice.generated.design.Scalar;
import dev.sluice.generated.grammar.Type.Array;
import dev.sluice.generated.grammar.Type.Field;
import dev.sluice.generated.grammar.Type.Num;
import dev.sluice.generated.grammar.Type.Struct;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/** Chooses types, and declares the structs, unions, enums and typedefs of a library. */
public final class Types {
  private static final List<String> SIMILAR_NAMES =
      List.of(
          "a", "b", "a_b", "a_a", "b_a", "a_0", "a_1", "b_0", "a0", "a_", "_b", "x", "lo", "s0");

  private final Library library;
  private final List<Struct> structs = new ArrayList<>();
  private final Map<Scalar, List<String>> synonyms = new EnumMap<>(Scalar.class);

  Types(Library library) {
    this.library = library;
  }

  private Dice dice() {
    return library.dice;
  }

  void declareSome() {
    for (int i = 0; i < 2 && dice().has(Feature.ENUMS); i++) {
      enumeration();
    }
    String alias = dice().name("Word");
    Scalar aliased = integer();
    library.declare(Code.of("typedef $ $;\n", aliased, alias).declaring(alias));
    synonyms.computeIfAbsent(aliased, key -> new ArrayList<>()).add(alias);
    if (dice().has(Feature.UNIONS)) {
      union();
    }
    for (int i = dice().between(2, 3); i > 0 && dice().has(Feature.STRUCTS); i--) {
      struct();
    }
  }

  public Scalar integer() {
    return dice()
        .<Scalar>choice()
        .or(3, () -> dice().oneOf(Scalar.INT, Scalar.UINT))
        .or(Feature.NARROW_INTEGERS, 3, () -> Scalar.values()[dice().between(1, 4)])
        .or(Feature.LONG_INTEGERS, 2, () -> dice().oneOf(Scalar.LONG, Scalar.ULONG))
        .pick();
  }

  public Scalar floating() {
    return dice().chance(Feature.DOUBLES, 40) ? Scalar.DOUBLE : Scalar.FLOAT;
  }

  /** Returns a type that a vector, a buffer or an argument may have. */
  public Scalar element() {
    return dice().chance(Feature.FLOATS, 30) ? floating() : integer();
  }

  public Num scalar() {
    return Num.of(dice().chance(Feature.BOOLS, 15) ? Scalar.BOOL : element());
  }

  public int lanes() {
    return dice().oneOf(2, 2, 3, 4, 4, 4, 8, 16);
  }

  public Num number() {
    return dice().chance(Feature.VECTORS, 30) ? new Num(element(), lanes()) : scalar();
  }

  /** Returns a type that can be assigned, so no array. */
  public Type value() {
    List<Struct> allowed =
        structs.stream()
            .filter(each -> dice().has(each.union() ? Feature.UNIONS : Feature.STRUCTS))
            .toList();
    return !allowed.isEmpty() && dice().chance(allowed.size() == 1 ? 25 : 40)
        ? dice().among(allowed)
        : number();
  }

  public Type any() {
    if (dice().chance(Feature.ARRAYS, 12)) {
      // Compilers split small variables into values, and keep large ones in memory.
      Type line = new Array(scalar(), dice().oneOf(9, 17, 33, 70));
      return dice().chance(30) ? new Array(line, 2) : line;
    }
    Type type = value();
    for (int rank = 0;
        rank < 3 && type.numbers() < 12 && dice().chance(Feature.ARRAYS, 45);
        rank++) {
      type = new Array(type, dice().between(1, 4));
    }
    return type;
  }

  /** Returns the declaration of a name, in which an integer type may have another spelling. */
  public String declare(Type type, String name) {
    if (!(type instanceof Num num)
        || num.isVector()
        || dice().chance(dice().has(Feature.ENUMS) ? 50 : 70)) {
      return type.declare(name);
    }
    List<String> spellings = new ArrayList<>(synonyms.getOrDefault(num.scalar(), List.of()));
    spellings.addAll(
        switch (num.scalar()) {
          // To overloads, signed char is another type than char.
          case CHAR ->
              List.of(
                  dice().has(Feature.BUILT_INS) || dice().has(Feature.OVERLOADS)
                      ? "char"
                      : "signed char");
          case UCHAR -> List.of("unsigned char");
          case SHORT -> List.of("short int");
          case USHORT -> List.of("unsigned short");
          case INT -> List.of("signed");
          case UINT -> List.of("unsigned", "unsigned int");
          case LONG -> List.of("long int", "ptrdiff_t");
          case ULONG -> List.of("unsigned long", "size_t");
          default -> List.of(num.toString());
        });
    return dice().among(spellings) + " " + name;
  }

  /** An enum is unsigned unless it has a negative constant, but the constants are ints. */
  private void enumeration() {
    List<String> names = new ArrayList<>(List.of(dice().name("Kind")));
    List<String> members = new ArrayList<>();
    boolean negative = false;
    long next = 0;
    for (int i = dice().between(1, 4); i > 0; i--) {
      String name = dice().name("K");
      boolean given = next > Integer.MAX_VALUE || dice().chance(40);
      next =
          given ? Literals.interesting(dice(), Range.around(Integer.MAX_VALUE)).longValue() : next;
      negative |= next < 0;
      String value =
          dice().chance(70)
              ? "" + next
              : dice().oneOf("~" + ~next, "(int)" + next + "L", "(int)sizeof(char) * " + next);
      members.add(given ? name + " = " + value.replace("~-", "~ -") : name);
      names.add(name);
      library.constants.add(Expr.atom(name, Type.INT, Range.of(next, next++)));
    }
    boolean tagged = dice().chance(50);
    String list = String.join(", ", members);
    library.declare(
        (tagged
                ? Code.of("enum $ { $ };\n", names.get(0), list)
                : Code.of("typedef enum { $ } $;\n", list, names.get(0)))
            .declaring(names.toArray(String[]::new)));
    synonyms
        .computeIfAbsent(negative ? Scalar.INT : Scalar.UINT, key -> new ArrayList<>())
        .add((tagged ? "enum " : "") + names.get(0));
  }

  /** All members are integers of one size without padding, so any may be read after any other. */
  private void union() {
    int bytes = dice().oneOf(4, 8, 8, 16, 16, 64, 160);
    int usual = dice().oneOf(1, 2, 4, 4);
    List<Field> fields = new ArrayList<>();
    for (String name : fieldNames(dice().between(2, 3))) {
      int size = Math.min(bytes, dice().chance(70) ? usual : dice().oneOf(1, 2, 4, 8));
      Num element = Num.of(Scalar.integer(8 * size, dice().chance(50)));
      int count = bytes / size;
      Type half = count == 2 ? element : new Array(element, count / 2);
      Type type =
          count == 1
              ? element
              : dice()
                  .<Type>choice()
                  .or(3, () -> new Array(element, count))
                  .or(count > 2 ? 1 : 0, () -> new Array(half, 2))
                  .or(
                      2,
                      () ->
                          declared(
                              List.of(new Field("lo", half), new Field("hi", half)), false, false))
                  .or(Feature.VECTORS, bytes <= 16 ? 3 : 0, () -> new Num(element.scalar(), count))
                  .pick();
      fields.add(new Field(name, type));
    }
    structs.add(declared(fields, true, false));
  }

  private void struct() {
    List<Field> fields = new ArrayList<>();
    Num same = dice().chance(35) ? scalar() : null;
    for (String name : fieldNames(dice().between(1, 5))) {
      Type type =
          same == null
              ? any()
              : dice().chance(60) ? same : new Array(same, dice().oneOf(1, 2, 3, 40));
      fields.add(new Field(name, type.numbers() > (dice().chance(30) ? 70 : 12) ? scalar() : type));
    }
    Field inner = dice().among(fields);
    if (dice().has(Feature.SIMILAR_NAMES)
        && !(inner.type() instanceof Num num && !num.isVector())) {
      Place part = dice().among(Place.variable(inner.name(), inner.type(), null).scalars());
      String joined = part.code().toString().replace("]", "").replaceAll("\\W", "_");
      if (fields.stream().noneMatch(field -> field.name().equals(joined))) {
        fields.add(new Field(joined, part.type()));
      }
    }
    structs.add(declared(fields, false, dice().chance(Feature.LAYOUTS, 70)));
  }

  private List<String> fieldNames(int count) {
    return dice().has(Feature.SIMILAR_NAMES)
        ? dice().shuffled(SIMILAR_NAMES.subList(0, dice().oneOf(5, 8, 14))).subList(0, count)
        : List.of("p", "q", "r", "s", "w").subList(0, count);
  }

  private Struct declared(List<Field> fields, boolean union, boolean oddLayout) {
    String name = dice().name(union ? "Union" : "Struct");
    String keyword = union ? "union" : "struct";
    String attribute =
        oddLayout && dice().chance(50)
            ? " __attribute__(("
                + dice()
                    .oneOf(
                        "packed",
                        "__packed__",
                        "aligned(16)",
                        "aligned(32)",
                        "packed, aligned(4)",
                        "aligned",
                        "aligned(sizeof(long2))")
                + "))"
            : "";
    StringBuilder body = new StringBuilder("{");
    for (Field field : fields) {
      if (oddLayout && field.type() instanceof Num && dice().chance(12)) {
        String alias = dice().name("Aligned");
        library.declare(
            Code.of(
                    "typedef $ $ __attribute__((aligned($)));\n",
                    field.type(),
                    alias,
                    dice().oneOf(1, 2, 16))
                .declaring(alias));
        body.append(' ').append(alias).append(' ').append(field.name());
      } else {
        body.append(' ').append(declare(field.type(), field.name()));
      }
      if (oddLayout && dice().chance(12)) {
        body.append(
            " __attribute__((" + dice().oneOf("packed", "aligned(8)", "aligned(2 * 8)") + "))");
      }
      body.append(';');
    }
    body.append(" }");
    boolean tagged = dice().chance(25);
    String tag = tagged ? " " + name : "";
    String text =
        dice().chance(50)
            ? keyword + attribute + tag + " " + body
            : keyword + tag + " " + body + attribute;
    text = tagged ? text + ";\n" : "typedef " + text + " " + name + ";\n";
    if (oddLayout && dice().chance(25)) {
      int to = dice().oneOf(1, 2, 4);
      text =
          dice().chance(50)
              ? "#pragma pack(push, " + to + ")\n" + text + "#pragma pack(pop)\n"
              : "#pragma pack(" + to + ")\n" + text + "#pragma pack()\n";
    }
    library.declare(Code.of(text).declaring(name));
    return new Struct(
        tagged ? keyword + tag : name, fields, union, text.matches("(?si).*(pack|aligned).*"));
  }
}
