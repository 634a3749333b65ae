package dev.sluice.generated;

import dev.sluice.internal.compiler.rewrite.Generated;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/**
 * Generated OpenCL C as a tree, so that it can shrink. A {@code #} in it stands for the program's
 * number in its build.
 *
 * @param optional whether the program stays legal, and free of undefined behaviour, without it
 */
record Code(String open, List<Code> inner, String close, boolean optional) {
  static Code line(String text) {
    return new Code(text, List.of(), "", false);
  }

  static Code optional(String text) {
    return new Code(text, List.of(), "", true);
  }

  static Code block(String open, List<Code> inner) {
    return new Code(open + " {", inner, "}", false);
  }

  /** Returns each tree that lacks one optional part of this one. */
  List<Code> smaller() {
    List<Code> all = new ArrayList<>();
    for (int i = 0; i < inner.size(); i++) {
      List<List<Code>> replacements =
          new ArrayList<>(inner.get(i).optional ? List.of(List.of()) : List.of());
      inner.get(i).smaller().forEach(part -> replacements.add(List.of(part)));
      for (List<Code> replacement : replacements) {
        all.add(
            new Code(
                open,
                Generated.concat(
                    inner.subList(0, i), replacement, inner.subList(i + 1, inner.size())),
                close,
                optional));
      }
    }
    return all;
  }

  String text(int number) {
    String body = inner.stream().map(part -> part.text(number)).collect(Collectors.joining());
    return (open.isEmpty()
            ? body
            : open
                + "\n"
                + body.indent(body.isEmpty() ? 0 : 2)
                + (close.isEmpty() ? "" : close + "\n"))
        .replace("#", String.valueOf(number));
  }
}
