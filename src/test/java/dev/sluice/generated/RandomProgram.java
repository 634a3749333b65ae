package dev.sluice.generated;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.regex.Pattern;

/**
 * Makes a chain of channel stages from a seed. Each is a kernel {@code stageS_#}, passes {@link
 * #COUNT} values on, and keeps some kinds of state. No program has undefined behaviour, and none
 * waits for room in a channel.
 */
final class RandomProgram {
  static final int ROWS = 4;
  static final int COLUMNS = 6;
  static final int COUNT = ROWS * COLUMNS;

  /** A stage stores its values, and then what it has kept. */
  static final int RESULTS = COUNT + 4;

  /** What all programs of a build share. */
  static final String HEADER =
      """
      #pragma OPENCL EXTENSION cl_intel_channels : enable
      typedef enum { FINE, WARNING, FAULT, FATAL } Level;
      typedef enum { BELOW = -2, LEVEL = 0, ABOVE = 1 } Sign;
      typedef struct { uchar tag; short part[2]; uint whole; } Packet;
      constant short table[8] = {3, -1, 4, -1, 5, -9, 2, 600};
      uint blend(uint a, uint b) { if (a & 1) return a ^ b; return a * 3 + b; }
      void bump(uint *to, uint by) { *to += by; }
      int swap_in(int *cell, int value) { int old = *cell; *cell = value; return old; }
      void push(int *cells, int value) { cells[2] = cells[1]; cells[1] = cells[0]; cells[0] = value; }
      Packet pack(uint v) { Packet p = {v, {v >> 3, v >> 9}, v * 7}; return p; }
      uint unpack(const Packet *p) { return p->tag + p->part[0] - p->part[1] + p->whole; }
      """;

  private static final List<String> INTEGERS =
      List.of("char", "uchar", "short", "ushort", "int", "uint", "long", "ulong");

  /** A channel's type, with the ways to make one of a number and a number of one. */
  private record Element(String type, String wrap, String unwrap) {}

  private static final List<Element> ELEMENTS =
      List.of(
          new Element("int", "(int)(%s)", "got"),
          new Element("uchar", "(uchar)(%s)", "got"),
          new Element("short", "(short)(%s)", "got"),
          new Element("ulong", "(ulong)(%s)", "got"),
          new Element("Packet", "pack(%s)", "unpack(&got)"),
          new Element("uint4", "(uint4)((uint)(%s)) * (uint4)(1, 2, 3, 5)", "got.y ^ got.w"),
          new Element("char3", "(char3)((char)(%s), 1, -2)", "got.x + got.z"));

  private final Random random;
  private final List<String> values = new ArrayList<>();
  private final List<Code> before = new ArrayList<>();
  private final List<Code> eachRow = new ArrayList<>();
  private final List<Code> body = new ArrayList<>();
  private final List<String> kept = new ArrayList<>();
  private int names;

  private RandomProgram(Random random) {
    this.random = random;
  }

  private static int stages(long seed) {
    return seed % 4 == 0 ? 3 : 2;
  }

  static Code of(long seed) {
    Random random = new Random(new SplittableRandom(seed).nextLong());
    List<Code> parts = new ArrayList<>();
    Element in = null;
    for (int stage = 0; stage < stages(seed); stage++) {
      Element out =
          stage + 1 == stages(seed) ? null : ELEMENTS.get(random.nextInt(ELEMENTS.size()));
      if (out != null) {
        parts.add(
            Code.line(
                "channel "
                    + out.type
                    + " link"
                    + stage
                    + "_# __attribute__((depth("
                    + 2 * COUNT
                    + ")));"));
      }
      parts.add(new RandomProgram(random).stage(stage, in, out));
      in = out;
    }
    return new Code("", parts, "", false);
  }

  private String any(List<String> options) {
    return options.get(random.nextInt(options.size()));
  }

  private String any(String... options) {
    return any(List.of(options));
  }

  /**
   * Replaces each E by an expression, each C by a condition, each T by one integer type, and each @
   * by a new number.
   */
  private String filled(String form, int depth, String type, int name) {
    return Pattern.compile("\\b[ECT]\\b|@")
        .matcher(form)
        .replaceAll(
            found ->
                switch (found.group()) {
                  case "E" -> expression(depth);
                  case "C" ->
                      filled(
                          any("E < E", "E > 2", "(E & 3) == 1", "E != E && E >= 0", "!E || E < 9"),
                          Math.max(0, depth - 1),
                          type,
                          name);
                  case "T" -> type;
                  default -> String.valueOf(name);
                });
  }

  private String expression(int depth) {
    if (depth == 0 || random.nextInt(4) == 0) {
      return random.nextInt(6) == 0 ? any("1", "7", "(-3)", "200u", "70000", "FAULT") : any(values);
    }
    return "("
        + filled(
            any(
                "(T)((ulong)E + E)",
                "(T)((ulong)E - E)",
                "(T)((ulong)E * E)",
                "(short)E + (char)E",
                "E ^ E",
                "E & E",
                "E | E",
                "~E",
                "E >> (E & 7)",
                "(uint)E << 3",
                "(T)E",
                "E / ((E & 7) + 1)",
                "E % 5",
                "C ? E : E",
                "min((T)E, (T)E)",
                "max((T)E, (T)E)",
                "abs((short)E)",
                "blend(E, E)",
                "table[E & 7]",
                "convert_uchar_sat((int)E)",
                "((short2)((short)E, (short)E) >> (short2)(1, 2)).y",
                "as_uchar4((uint)E).z",
                "pack(E).part[1]",
                "x[E & 15]"),
            depth - 1,
            any(INTEGERS),
            0)
        + ")";
  }

  /**
   * Adds a kind of state: its declaration, what happens between rows, its update, and the value
   * that later code may use.
   */
  private void state(
      String declaration, String row, String update, String value, boolean isResult) {
    String type = any(INTEGERS);
    int name = names++;
    before.add(Code.line(filled(declaration, 0, type, name)));
    if (!row.isEmpty()) {
      eachRow.add(Code.line(filled(row, 0, type, name)));
    }
    String code = filled(update, 1, type, name);
    body.add(
        random.nextInt(6) > 0
            ? Code.optional(code)
            : new Code(filled("if (C) {", 1, type, name), List.of(Code.optional(code)), "}", true));
    (isResult && random.nextInt(5) > 0 ? kept : values).add(filled(value, 0, type, name));
  }

  private void statement(boolean inRows) {
    int kind = random.nextInt(24);
    if (kind < 8) {
      accumulatorOrDelay(kind);
    } else if (kind < 16) {
      counterOrMemory(kind, inRows);
    } else {
      temporary();
    }
  }

  private void accumulatorOrDelay(int kind) {
    switch (kind) {
      case 0 ->
          state(
              "T sum@ = 1;",
              "",
              any("sum@ = (ulong)sum@ + E;", "sum@ ^= E;", "sum@ |= E;"),
              "sum@",
              true);
      case 1 ->
          state(
              "uint sum@ = 0;",
              "",
              any(
                  "sum@ += (uint)E;",
                  "sum@ -= (short)E;",
                  "sum@ *= (uint)E | 1;",
                  "bump(&sum@, E);",
                  "sum@ = sum@ * 3 + (uint)E;"),
              "sum@",
              true);
      case 2 ->
          state(
              "T most@ = 2;",
              "",
              any(
                  "{ T now = E; if (now > most@) most@ = now; }",
                  "most@ = min(most@, (T)E);",
                  "{ long now = E; if (now < most@) most@ = now; }"),
              "most@",
              true);
      case 3 ->
          state(
              "Level worst@ = FINE;",
              "",
              "{ Level now = (Level)(E & 3); if (now " + any(">", "<") + " worst@) worst@ = now; }",
              "worst@",
              true);
      case 4 ->
          state(
              "Sign sign@ = LEVEL;",
              "",
              "{ Sign now = C ? BELOW : ABOVE; sign@ = now "
                  + any(">", "<")
                  + " sign@ ? now : sign@; }",
              "sign@",
              true);
      case 5 ->
          state("T last@ = 5, older@ = 0;", "", "{ older@ = last@; last@ = E; }", "older@", false);
      case 6 ->
          state(
              "int cells@[3] = {1, 2, 3};",
              "",
              any(
                  "push(cells@, E);",
                  "{ for (int j = 2; j > 0; j--) cells@[j] = cells@[j - 1]; cells@[0] = E; }"),
              "cells@[2]",
              false);
      default -> state("int cell@ = 4, old@ = 0;", "", "old@ = swap_in(&cell@, E);", "old@", false);
    }
  }

  private void counterOrMemory(int kind, boolean inRows) {
    switch (kind) {
      case 8 ->
          state(
              "T count@ = 0;",
              inRows && random.nextBoolean() ? "count@ = 1;" : "",
              any(
                  "if (++count@ == 5) count@ = 0;",
                  "count@ = (count@ + 1) % 3;",
                  "count@ += 50;",
                  "count@--;"),
              "count@",
              false);
      case 9 ->
          state(
              "T line@[6] = {0}, above@ = 0;",
              "",
              "{ above@ = line@[(uint)i % " + any("6", "4") + "]; line@[(uint)i % 6] = E; }",
              "above@",
              false);
      case 10 ->
          state(
              "int even@[6] = {0}, odd@[6] = {0}, up@ = 0;",
              "int *now@ = row & 1 ? odd@ : even@, *then@ = row & 1 ? even@ : odd@;",
              "{ now@[(uint)i % 6] = E; up@ = then@[(uint)i % 6]; }",
              "up@",
              false);
      case 11 ->
          state(
              "Packet held@ = {1, {2, 3}, 4};",
              "",
              any(
                  "{ held@.part[1] = held@.part[0]; held@.part[0] = E; }",
                  "held@ = pack(E);",
                  "held@.whole += (uint)E;"),
              "unpack(&held@)",
              random.nextBoolean());
      case 12 ->
          state(
              "ushort4 lanes@ = (ushort4)(1, 2, 3, 4);",
              "",
              any(
                  "lanes@ = (ushort4)((ushort)E, lanes@.xyz);",
                  "lanes@ += (ushort4)((ushort)E);",
                  "lanes@.w = E;"),
              "lanes@.w",
              random.nextBoolean());
      case 13 ->
          state(
              "global const int *walk@ = x; int seen@ = 0;",
              "",
              "seen@ = *walk@++;",
              "seen@",
              false);
      case 14 -> state("uint bins@[4] = {0};", "", "bins@[E & 3]++;", "bins@[1]", true);
      default -> state("", "", any("spare += 3;", "spare = E;", "spare--;"), "spare", false);
    }
  }

  private void temporary() {
    String name = "t" + names++;
    body.add(Code.line(any(INTEGERS) + " " + name + " = " + any(values) + ";"));
    body.add(
        Code.optional(
            filled(
                any(
                    name + " = E;",
                    name + " = E;",
                    "if (C) " + name + " = E;",
                    "for (int j = 0; j < 3; j++) { if (C) break; " + name + " ^= j + (char)E; }",
                    "switch (E & 3) { case 0: "
                        + name
                        + " = E; case 1: "
                        + name
                        + " ^= 1; break; default: "
                        + name
                        + " = 9; }",
                    "{ uint own = E, *p = &own; *p += 2; " + name + " = own; }"),
                2,
                any(INTEGERS),
                0)));
    values.add(name);
  }

  private Code stage(int number, Element in, Element out) {
    int shape = random.nextInt(6);
    boolean inRows = shape < 2;
    values.addAll(List.of("v", "v", "i", "spare"));
    body.add(
        Code.line(
            in == null
                ? "int v = x[i];"
                : in.type
                    + " got = read_channel_intel(link"
                    + (number - 1)
                    + "_#); "
                    + any("int", "uint", "long")
                    + " v = "
                    + in.unwrap
                    + ";"));
    for (int count = random.nextInt(4); count > 0; count--) {
      statement(inRows);
    }
    String value = "(" + values.get(values.size() - 1) + " ^ " + expression(2) + ")";
    body.add(
        Code.line(
            out == null
                ? "y[i] = " + value + ";"
                : "write_channel_intel(link" + number + "_#, " + out.wrap.formatted(value) + ");"));
    if (random.nextInt(5) == 0) {
      // Only the last stage may leave early, since a reader would wait for ever.
      body.add(
          Code.optional(
              filled(
                  "if (C) "
                      + (out == null
                          ? any("continue;", "break;", "return;", "goto done;")
                          : "continue;"),
                  1,
                  "int",
                  0)));
      statement(inRows);
    }
    List<Code> all = new ArrayList<>(before);
    all.removeIf(line -> line.open().isEmpty());
    all.addAll(loops(shape));
    all.add(Code.line("done:;"));
    for (int i = 0; i < kept.size(); i++) {
      all.add(Code.optional("y[" + (COUNT + i) + "] = " + kept.get(i) + ";"));
    }
    return Code.block(
        "kernel void stage"
            + number
            + "_#(global const int *restrict x, global long *restrict y, int n, int rows, int"
            + " columns, uint spare)",
        all);
  }

  private List<Code> loops(int shape) {
    if (shape < 2) {
      body.add(0, Code.line(shape == 0 ? "int i = row * columns + column;" : "int i = next++;"));
      eachRow.add(
          Code.block(
              "for (int column = 0; column < "
                  + any("columns", String.valueOf(COLUMNS))
                  + "; column++)",
              body));
      return List.of(
          Code.line("int next = 0;"), Code.block("for (int row = 0; row < rows; row++)", eachRow));
    }
    body.addAll(0, eachRow);
    body.add(0, Code.line((shape == 2 ? "int i = n; " : "") + "int row = i / " + COLUMNS + ";"));
    return List.of(
        Code.block(
            switch (shape) {
              case 2 -> "while (n-- > 0)";
              case 3 -> "for (" + any("uchar", "uint", "long") + " i = 0; i != n; i += 1)";
              default -> "for (int i = 0; i < n; i++)";
            },
            body));
  }
}
