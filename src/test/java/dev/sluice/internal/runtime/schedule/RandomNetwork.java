package dev.sluice.internal.runtime.schedule;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;

/**
 * A seeded network of channel kernels, as source and as a model. In each round, every kernel reads
 * its inputs and then writes its outputs, at each channel's rate. A channel that leads back starts
 * one round ahead, and one that lags is not read in the first rounds, nor written in the last.
 * Networks of even seeds have only such loops as can run in parallel.
 */
final class RandomNetwork {
  private record Link(int number, int from, int to, int rate, int lag, Deque<Integer> content) {}

  /** What a kernel does beside its channels. All but a SILENT one store each round's value. */
  enum Kind {
    PLAIN,
    SILENT,
    CARRIES,
    SHIFTS_UP,
    SHIFTS_DOWN,
    SUMS
  }

  private static final int WINDOW = 5;

  final List<Kind> kinds = new ArrayList<>();
  final boolean plain;

  final int rounds;
  private final Random random;
  private final List<Link> links = new ArrayList<>();
  private final StringBuilder source = new StringBuilder();
  private final List<int[]> expected = new ArrayList<>();

  RandomNetwork(long seed, int mostKernels, int rounds) {
    this.rounds = rounds;
    random = new Random(seed * 7919 + 1);
    plain = seed % 2 == 0;
    int kernels = 2 + random.nextInt(mostKernels - 1);
    for (int to = 1; to < kernels; to++) {
      for (int count = 1 + random.nextInt(2); count > 0; count--) {
        link(random.nextInt(to), to);
      }
    }
    if (!plain && random.nextInt(3) == 0) {
      link(1 + random.nextInt(kernels - 1), random.nextInt(2));
    }
    for (int k = 0; k < kernels; k++) {
      kinds.add(
          k == 0 && plain ? Kind.SILENT : Kind.values()[random.nextInt(Kind.values().length)]);
      write(k, kinds.get(k));
    }
    model();
  }

  private void link(int from, int to) {
    Link link =
        new Link(
            links.size(),
            from,
            to,
            1 + random.nextInt(3),
            from < to && random.nextInt(3) == 0 ? 2 : 0,
            new ArrayDeque<>());
    links.add(link);
    source.append(
        "channel uint c# __attribute__((depth(%d)));\nuint get#(uint v) { return 31 * v + read_channel_intel(c#); }\nvoid put#(uint v) { write_channel_intel(c#, v); }\n"
            .formatted((2 + link.lag) * link.rate + random.nextInt(4))
            .replace("#", "" + link.number));
  }

  /** A window cannot look back into a loop whose length only the launch tells. */
  private String repeated(int times, boolean mayStayALoop, String statement) {
    return switch (plain ? 7 - random.nextInt(mayStayALoop ? 2 : 1) : random.nextInt(8)) {
      case 0 ->
          "{ int j = 0; do { S } while (++j < N); }"
              .replace("S", statement)
              .replace("N", "" + times);
      case 1 ->
          "for (int j = 0; j < N; j++) if (v & 1) { S } else { S }"
              .replace("S", statement)
              .replace("N", "" + times);
      case 2 ->
          "for (int j = 0; j < N; j++) switch (j) { case 1: S continue; default: S }"
              .replace("S", statement)
              .replace("N", "" + times);
      case 6 ->
          "for (int j = 0; j < N + n / INT_MAX; j++) S"
              .replace("S", statement)
              .replace("j < N", "j < " + times);
      default -> "for (int j = 0; j < N; j++) S".replace("S", statement).replace("N", "" + times);
    };
  }

  private void write(int k, Kind kind) {
    StringBuilder ahead = new StringBuilder();
    StringBuilder body = new StringBuilder();
    links.stream()
        .filter(link -> link.to == k)
        .forEach(
            link ->
                body.append(link.lag == 0 ? "" : "if (i >= " + link.lag + ") ")
                    .append(
                        repeated(
                            link.rate,
                            kind != Kind.SHIFTS_UP && kind != Kind.SHIFTS_DOWN,
                            (random.nextBoolean()
                                    ? "v = get#(v);"
                                    : "v = 31 * v + read_channel_intel(c#);")
                                .replace("#", "" + link.number)))
                    .append('\n'));
    body.append(
        switch (kind) {
          case SHIFTS_UP ->
              "for (int j = 4; j > 0; j--) w[j] = w[j - 1];\nw[0] = v; v += 3 * w[1] ^ w[4];\n";
          case SHIFTS_DOWN ->
              "for (int j = 0; j < 4; j++) w[j] = w[j + 1];\nw[4] = v; v += 3 * w[3] ^ w[0];\n";
          case SUMS -> "sum += v;\n";
          default -> "";
        });
    body.append("mem_fence(CLK_CHANNEL_MEM_FENCE);\n");
    for (Link link : links.stream().filter(candidate -> candidate.from == k).toList()) {
      body.append(link.lag == 0 ? "" : "if (i + " + link.lag + " < n) ")
          .append(
              repeated(
                  link.rate,
                  true,
                  (random.nextBoolean() ? "put#(v + j);" : "write_channel_intel(c#, v + j);")
                      .replace("#", "" + link.number)))
          .append('\n');
      if (link.to <= k) {
        ahead.append(
            "for (int j = 0; j < %d; j++) put%d(j); mem_fence(CLK_CHANNEL_MEM_FENCE);\n"
                .formatted(link.rate, link.number));
      }
    }
    source.append(
        """
        kernel void k%d(global uint *y, int n) {
        %suint last = 1, sum = 7, w[5] = {0};
        for (int i = 0; i < n; i++) {
        uint v = i + last;
        %s%s %s
        } %s }
        """
            .formatted(
                k,
                ahead,
                body,
                kind == Kind.SILENT ? "" : "y[i] = v;",
                kind == Kind.CARRIES ? "last = v;" : "",
                kind == Kind.SUMS ? "y[0] = sum;" : ""));
  }

  private void model() {
    kinds.forEach(any -> expected.add(new int[rounds]));
    int[][] inputs = new int[kinds.size()][WINDOW + rounds];
    links.stream()
        .filter(link -> link.to <= link.from)
        .forEach(link -> IntStream.range(0, link.rate).forEach(link.content::add));
    for (int i = 0; i < rounds; i++) {
      for (int k = 0; k < kinds.size(); k++) {
        Kind kind = kinds.get(k);
        int v = i + (kind == Kind.CARRIES && i > 0 ? expected.get(k)[i - 1] : 1);
        for (Link link : links) {
          for (int j = 0; link.to == k && i >= link.lag && j < link.rate; j++) {
            v = 31 * v + link.content.remove();
          }
        }
        inputs[k][WINDOW + i] = v;
        v +=
            kind == Kind.SHIFTS_UP || kind == Kind.SHIFTS_DOWN
                ? 3 * inputs[k][WINDOW + i - 1] ^ inputs[k][i + 1]
                : 0;
        for (Link link : links) {
          for (int j = 0; link.from == k && i + link.lag < rounds && j < link.rate; j++) {
            link.content.add(v + j);
          }
        }
        expected.get(k)[i] = kind == Kind.SILENT ? 0 : v;
      }
    }
    IntStream.range(0, kinds.size())
        .filter(k -> kinds.get(k) == Kind.SUMS)
        .forEach(k -> expected.get(k)[0] = 7 + IntStream.of(expected.get(k)).sum());
  }

  String source() {
    return source.toString();
  }

  List<int[]> expected() {
    return expected;
  }
}
