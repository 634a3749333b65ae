package dev.sluice.internal.runtime.channel;

import java.util.Random;
import java.util.function.UnaryOperator;

/**
 * A seeded stage that keeps state in some of the ways that FPGA designs do. It is written once with
 * {@code GET} and {@code PUT}, and becomes a channel stage and a plain kernel.
 */
final class RandomStage {
  /**
   * The input holds this value only rarely, so state that it alone changes only seems to be
   * forgotten.
   */
  static final int RARE = 1000;

  static final String HELPERS =
      """
      typedef struct { int cells[40]; short last; float2 pair; } Box;
      int push(int *window, int length, int value) {
        int oldest = window[0];
        for (int k = 0; k < length - 1; k++) window[k] = window[k + 1];
        window[length - 1] = value;
        return oldest;
      }
      int boxed(Box *box, int value) {
        for (int k = 39; k > 0; k--) box->cells[k] = box->cells[k - 1];
        box->cells[0] = value + box->last;
        box->last = value * 911;
        box->pair = (float2)(value, box->pair.x * 0.25f + 1);
        if (value < 0) return box->cells[17];
        return box->cells[39] + (int)box->pair.y;
      }
      """;

  private final Random random;
  private final StringBuilder before = new StringBuilder();
  private final StringBuilder body = new StringBuilder();
  private final StringBuilder after = new StringBuilder();
  private final String text;
  private int names;

  RandomStage(long seed) {
    random = new Random(seed * 7919 + 13);
    random.nextInt();
    for (int parts = 1 + random.nextInt(3); parts > 0; parts--) {
      state();
    }
    String sends =
        oneOf(
            "PUT(v);",
            "PUT(v);",
            "if (i >= 5) PUT(v);",
            "if (i % 3 == 1) PUT(v);",
            "if (v & 2) PUT(v);",
            "for (int k = v & 3; k > 1; k--) PUT(v + k);",
            "z[i] = v; PUT(i);",
            "if (v & 4) z[found++] = v;",
            "z[i] += v; if (i & 1) PUT(v); else PUT(-v);",
            "if (v == 77 && i > 400) break; PUT(v);");
    String iteration = "int v = GET; " + body + sends;
    text =
        "int found = 0; "
            + before
            + oneOf(
                    "for (int i = 0; i < n; i++) { @ }",
                    "int i = 0; uint left = n; while (left != 0) { left--; @ i++; }",
                    "int i = 0; do { @ } while (++i < n);",
                    "for (int row = 0; row < n / 8; row++) for (int i = 8 * row; i < 8 * row + 8;"
                        + " i++) { @ }",
                    "for (int row = 0, i = 0; row < n / 40; row++) for (uchar column = 0; column <"
                        + " 40; column++, i++) { @ }")
                .replace(
                    "@",
                    sends.contains("break")
                        ? "int v = GET; " + body + sends.replace("break", "goto done")
                        : iteration)
            + " done:; "
            + after
            + " PUT(found);";
  }

  private String oneOf(String... choices) {
    return choices[random.nextInt(choices.length)];
  }

  /**
   * Adds a declaration, a step and what follows the loop, in which $ is a new name and # a size.
   */
  private void add(String declaration, String step, String end) {
    String name = "s" + names++;
    String size = oneOf("3", "8", "37", "64");
    UnaryOperator<String> filled = code -> code.replace("$", name).replace("#", size) + " ";
    before.append(filled.apply(declaration));
    body.append(filled.apply(step));
    after.append(filled.apply(end));
  }

  private void state() {
    switch (random.nextInt(20)) {
      case 0 ->
          add(
              "int $[# + 1] = {0};",
              "for (int k = #; k > 0; k--) $[k] = $[k - 1]; $[0] = v; v += $[#] - 2 * $[# / 2];",
              "PUT($[1]);");
      case 1 -> add("int $[2][#] = {{1, 2}};", "v = push($[0], #, v) - push($[1], #, v ^ 5);", "");
      case 2 -> add("Box $ = {{0}};", "v = boxed(&$, v & 1023) - 300;", "PUT($.last);");
      case 3 -> add("int $[#] = {0};", "{ int old = $[i % #]; $[i % #] = v & i; v += old; }", "");
      case 4 ->
          add(
              "short $[#] = {0}, *$_at = $;",
              "{ int old = *$_at; *$_at++ = v; if ($_at == $ + #) $_at = $; v -= old; }", "");
      case 5 ->
          add(
              "int $[2][#] = {{0}}, $_at = 0; bool $_bank = false;",
              "$[$_bank][$_at] = v; v = $[!$_bank][# - 1 - $_at]; if (++$_at == #) { $_at = 0;"
                  + " $_bank = !$_bank; }",
              "");
      case 6 ->
          add(
              "float $ = 0;",
              "$ = (i % # == 0 ? 0 : $) + (v & 255) * 0.37f; v = as_int($) >> 3;",
              "");
      case 7 -> add("int $ = 0;", "if ((v & 7) == 0) $ = 0; $ += v & 63; v ^= $;", "PUT($);");
      case 8 ->
          add(
              "float2 $ = 0;",
              "$ = (float2)(0.5f * $.x - 0.2f * $.y + (v & 511), $.x); v = as_int($.x) >> 2;",
              "");
      case 9 ->
          add(
              "enum { $_a, $_b, $_c } $ = $_a;",
              "switch ($) { case $_a: if (v & 1) $ = $_b; break; case $_b: v += 3; default: $ = v &"
                  + " 2 ? $_c : $_a; } v += $;",
              "");
      case 10 -> add("int $ = 0;", "if (v == " + RARE + ") $ = i; v += $;", "");
      case 11 ->
          add(
              "long $ = 5; uchar $_odd = 0;",
              "$ += v & 15; if (v & 1) $_odd++;",
              "PUT($); PUT($_odd);");
      case 12 -> add("int $ = -5;", "if (v > $) $ = v;", "PUT($);");
      case 13 -> add("uint $ = 1;", "$ = $ * 31 + v; v = $ >> 20;", "");
      case 14 ->
          add(
              "int $[64] = {0}; int $_at = 0;",
              "$[i & 63] = v; v += $[$_at]; $_at = $[(i + 61) & 63] & 63;", "");
      case 15 ->
          add(
              "int $ = 1;",
              "{ int old = $; $ = (v & 31) + 1; v = v / old + v % old; while (old > 9) { old /= 2;"
                  + " v++; } }",
              "");
      case 16 ->
          add(
              "int $[2 * # + 2] = {0};",
              "if (i & 1) { for (int k = 0; k < 2 * #; k++) $[k] = $[k + 2]; $[2 * #] = v; $[2 * #"
                  + " + 1] = i; } v += $[0] - $[3];",
              "");
      case 17 ->
          add(
              "union { int4 all; int one[4]; } $ = {(int4)(1, 2, 3, 4)};",
              "$.all = $.all.yzwx; $.one[3] = v & 4095; v += $.all.lo.y + $.one[0];",
              "");
      case 18 ->
          add("int $[#]; for (int k = 0; k < #; k++) $[k] = x[k] * k;", "v += $[(uint)v % #];", "");
      default ->
          add(
              "char $ = 3; ushort $_wide = 0;",
              "v += $ + $_wide; $_wide = $ * 700; $ = i * 5;",
              "");
    }
  }

  /**
   * Returns the stage between a feed and a drain, and the plain kernel, which gives the count of
   * its results first.
   */
  String kernels(String name) {
    return """
    channel int NAME_in, NAME_out;
    kernel void NAME_feed(global const int *x, int n) { for (int i = 0; i < n; i++) write_channel_intel(NAME_in, x[i]); }
    kernel void NAME_drain(global int *y, int n) { for (int i = 1; i <= n; i++) y[i] = read_channel_intel(NAME_out); y[0] = n; }
    #define GET read_channel_intel(NAME_in)
    #define PUT(value) write_channel_intel(NAME_out, value)
    kernel void NAME(global const int *x, global int *z, int n) { TEXT }
    #undef GET
    #undef PUT
    #define GET x[y[3 * n]++]
    #define PUT(value) y[++y[0]] = (value)
    kernel void NAME_plain(global const int *x, global int *y, global int *z, int n) { TEXT }
    #undef GET
    #undef PUT
    """
        .replace("NAME", name)
        .replace("TEXT", text);
  }

  @Override
  public String toString() {
    return text;
  }
}
