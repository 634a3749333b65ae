package dev.sluice.benchmarks;

import dev.sluice.DeviceBuffer;
import dev.sluice.KernelCall;
import dev.sluice.Sluice;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/**
 * Requests that each upload, launch and read: from 8 platform threads as the baseline, and from
 * 10,000 virtual threads. Each thread sends its next request when it has the answer to the last.
 */
public final class ManyThreads {
  static final String NAME = "virtual-threads";
  private static final int REQUESTS = 50_000;
  private static final int VIRTUAL = 10_000;
  private static final int PLATFORM = 8;
  private static final int WARM_UPS = 2;
  private static final int ROUNDS = 5;

  /** The time of all requests and of the slowest, in milliseconds. */
  private record Round(double total, double longest) {}

  private final Sluice cl = Checks.open();
  private final KernelCall twice =
      cl.programText("kernel void twice(global int *x) { x[get_global_id(0)] *= 2; }")
          .build()
          .kernel("twice");

  private ManyThreads() {}

  /** Runs it in a process of its own, on the JDK that SLUICE_NEW_JDK names or else on this one. */
  static void fork() {
    String home = System.getenv().getOrDefault("SLUICE_NEW_JDK", "");
    if (home.isEmpty() && Runtime.version().feature() < 21) {
      System.out.printf(Locale.ROOT, "%-18s not run: it needs JDK 21 or later%n", NAME);
      return;
    }
    Path java = Path.of(home.isEmpty() ? System.getProperty("java.home") : home, "bin", "java");
    try {
      Process process =
          new ProcessBuilder(
                  java.toString(),
                  "--enable-native-access=ALL-UNNAMED",
                  "-cp",
                  System.getProperty("java.class.path"),
                  ManyThreads.class.getName())
              .inheritIO()
              .start();
      Checks.equal(process.onExit().join().exitValue(), 0);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public static void main(String[] args) throws ReflectiveOperationException {
    ManyThreads server = new ManyThreads();
    List<Round> few = new ArrayList<>();
    List<Round> many = new ArrayList<>();
    for (int round = 0; round < WARM_UPS + ROUNDS; round++) {
      few.add(server.serve(Executors.newFixedThreadPool(PLATFORM), PLATFORM));
      // The benchmarks are compiled for JDK 17.
      many.add(
          server.serve(
              (ExecutorService)
                  Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null),
              VIRTUAL));
    }
    server.cl.close();
    few.subList(0, WARM_UPS).clear();
    many.subList(0, WARM_UPS).clear();
    System.out.printf(
        Locale.ROOT,
        "%-18s %22.3f %22.3f %7.2f  %,.0f requests/s on Java %d; the longest wait is %.0f ms, where"
            + " equal turns would give %.0f ms%n",
        NAME,
        median(few),
        median(many),
        median(few) / median(many),
        REQUESTS / median(many) * 1e3,
        Runtime.version().feature(),
        many.stream().mapToDouble(Round::longest).max().orElseThrow(),
        median(many) * VIRTUAL / REQUESTS);
  }

  private static double median(List<Round> rounds) {
    return rounds.stream()
        .sorted(Comparator.comparingDouble(Round::total))
        .toList()
        .get(rounds.size() / 2)
        .total;
  }

  private Round serve(ExecutorService threads, int clients) {
    CompletableFuture<Long> go = new CompletableFuture<>();
    List<CompletableFuture<Long>> waits = new ArrayList<>();
    for (int client = 0; client < clients; client++) {
      int first = client;
      waits.add(CompletableFuture.supplyAsync(() -> send(first, clients, go.join()), threads));
    }
    go.complete(System.nanoTime());
    long longest = waits.stream().mapToLong(CompletableFuture::join).max().orElseThrow();
    long total = System.nanoTime() - go.join();
    threads.shutdown();
    return new Round((double) total / 1e6, (double) longest / 1e6);
  }

  /** Returns the longest wait. That for the first answer counts from the common start. */
  private long send(int first, int step, long start) {
    long longest = 0;
    long sent = start;
    for (int request = first; request < REQUESTS; request += step) {
      int[] values = new int[256];
      values[255] = request;
      try (DeviceBuffer<int[]> x = cl.upload(values)) {
        twice.args(x).over(256).launch();
        Checks.equal(x.read()[255], 2L * request);
      }
      long now = System.nanoTime();
      longest = Math.max(longest, now - sent);
      sent = now;
    }
    return longest;
  }
}
