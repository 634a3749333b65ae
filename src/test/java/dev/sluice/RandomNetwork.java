package dev.sluice;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A seeded network of channel kernels, as source and as a model. In each round, every kernel reads
 * its inputs and then writes its outputs, at each channel's rate. A channel that leads back starts
 * one round ahead.
 */
final class RandomNetwork {
  private record Link(int number, int from, int to, int rate, Deque<Integer> content) {}

  final int rounds;
  private final Random random;
  private final List<Link> links = new ArrayList<>();
  private final StringBuilder source = new StringBuilder();
  private final List<int[]> expected = new ArrayList<>();

  RandomNetwork(long seed, int mostKernels, int rounds) {
    this.rounds = rounds;
    random = new Random(seed * 7919 + 1);
    int kernels = 2 + random.nextInt(mostKernels - 1);
    for (int to = 1; to < kernels; to++) {
      for (int count = 1 + random.nextInt(2); count > 0; count--) {
        link(random.nextInt(to), to);
      }
    }
    if (random.nextInt(3) == 0) {
      link(1 + random.nextInt(kernels - 1), random.nextInt(2));
    }
    List<Boolean> stateful = Stream.generate(() -> random.nextInt(3) == 0).limit(kernels).toList();
    for (int k = 0; k < kernels; k++) {
      write(k, stateful.get(k));
    }
    model(stateful);
  }

  private void link(int from, int to) {
    Link link = new Link(links.size(), from, to, 1 + random.nextInt(3), new ArrayDeque<>());
    links.add(link);
    source.append(
        "channel uint c# __attribute__((depth(%d)));\nuint get#(uint v) { return 31 * v + read_channel_intel(c#); }\nvoid put#(uint v) { write_channel_intel(c#, v); }\n"
            .formatted(2 * link.rate + random.nextInt(4))
            .replace("#", "" + link.number));
  }

  private String repeated(int times, String statement) {
    return switch (random.nextInt(8)) {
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
      default -> "for (int j = 0; j < N; j++) S".replace("S", statement).replace("N", "" + times);
    };
  }

  private void write(int k, boolean stateful) {
    StringBuilder ahead = new StringBuilder();
    StringBuilder body = new StringBuilder();
    links.stream()
        .filter(link -> link.to == k)
        .forEach(
            link ->
                body.append(
                        repeated(
                            link.rate,
                            (random.nextBoolean()
                                    ? "v = get#(v);"
                                    : "v = 31 * v + read_channel_intel(c#);")
                                .replace("#", "" + link.number)))
                    .append('\n'));
    body.append("mem_fence(CLK_CHANNEL_MEM_FENCE);\n");
    for (Link link : links.stream().filter(candidate -> candidate.from == k).toList()) {
      body.append(
              repeated(
                  link.rate,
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
        "kernel void k%d(global uint *y, int n) {\n%suint last = 1;\nfor (int i = 0; i < n; i++) {\nuint v = i + last;\n%sy[i] = v; %s\n} }\n"
            .formatted(k, ahead, body, stateful ? "last = v;" : ""));
  }

  private void model(List<Boolean> stateful) {
    stateful.forEach(any -> expected.add(new int[rounds]));
    links.stream()
        .filter(link -> link.to <= link.from)
        .forEach(link -> IntStream.range(0, link.rate).forEach(link.content::add));
    for (int i = 0; i < rounds; i++) {
      for (int k = 0; k < stateful.size(); k++) {
        int v = i + (stateful.get(k) && i > 0 ? expected.get(k)[i - 1] : 1);
        for (Link link : links) {
          for (int j = 0; link.to == k && j < link.rate; j++) {
            v = 31 * v + link.content.remove();
          }
        }
        for (Link link : links) {
          for (int j = 0; link.from == k && j < link.rate; j++) {
            link.content.add(v + j);
          }
        }
        expected.get(k)[i] = v;
      }
    }
  }

  String source() {
    return source.toString();
  }

  List<int[]> expected() {
    return expected;
  }
}
