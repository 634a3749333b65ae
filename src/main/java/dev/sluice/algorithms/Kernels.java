package dev.sluice.algorithms;

import static dev.sluice.type.ElementType.UCHAR;
import static dev.sluice.type.ElementType.UINT;
import static dev.sluice.type.ElementType.ULONG;
import static dev.sluice.type.ElementType.USHORT;
import static java.util.Objects.requireNonNull;

import dev.sluice.Program;
import dev.sluice.ProgramBuilder;
import dev.sluice.Scope;
import dev.sluice.Sluice;
import dev.sluice.error.SluiceException;
import dev.sluice.error.UsageException;
import dev.sluice.type.ElementType;
import dev.sluice.type.Fallback;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Builds the algorithms' programs, and keeps the latest. Thread-safe. */
final class Kernels {
  private static final int MOST_PROGRAMS = 256;
  private static final Map<String, String> FILES = new ConcurrentHashMap<>();

  final Sluice cl;

  /** Whether work-items share tiles, which pays on a GPU. */
  final boolean wide;

  /** A program, and how many jobs use it. The first of them builds it while the others wait. */
  final class Lease {
    private final String text;
    private final boolean needsChecks;
    private final ReentrantLock building = new ReentrantLock();
    private volatile @Nullable Program program;

    /** The monitor of the kernels guards it. */
    private int users;

    private Lease(String text, boolean needsChecks) {
      this.needsChecks = needsChecks;
      this.text = text;
    }

    Program program() {
      building.lock();
      try {
        Program built = program;
        if (built == null) {
          try (Scope scope = cl.scope()) {
            ProgramBuilder builder = cl.programText(text).fallback(Fallback.AUTO);
            built = scope.keep((needsChecks ? builder : builder.unchecked()).build());
          }
          program = built;
        }
        return built;
      } finally {
        building.unlock();
      }
    }

    private void close() {
      Optional.ofNullable(program).ifPresent(Program::close);
    }
  }

  /** The monitor guards these three, and is not held during a build or a launch. */
  private final Map<List<String>, Lease> programs = new LinkedHashMap<>(16, 0.75f, true);

  private final List<Job> lasting = new ArrayList<>();
  private boolean closed;

  Kernels(Sluice cl, boolean wide) {
    this.cl = cl;
    this.wide = wide;
  }

  /**
   * Returns the program of a text, with shipped files after it. It stays open until it is given
   * back.
   */
  synchronized Lease take(String text, boolean needsChecks, String... files) {
    requireOpen();
    List<String> parts =
        Stream.concat(Stream.of(text), Stream.of(files).map(Kernels::shipped)).toList();
    Lease lease =
        programs.computeIfAbsent(parts, key -> new Lease(String.join("\n", key), needsChecks));
    lease.users++;
    return lease;
  }

  void giveBack(List<Lease> leases) {
    dropUnused(leases).forEach(Lease::close);
  }

  private synchronized List<Lease> dropUnused(List<Lease> returned) {
    returned.forEach(lease -> lease.users--);
    if (closed) {
      return returned;
    }
    List<Lease> dropped = new ArrayList<>();
    for (Iterator<Lease> oldest = programs.values().iterator();
        programs.size() > MOST_PROGRAMS && oldest.hasNext(); ) {
      Lease lease = oldest.next();
      if (lease.users == 0) {
        oldest.remove();
        dropped.add(lease);
      }
    }
    return dropped;
  }

  /** Keeps the buffers and programs of a command until the end. */
  synchronized void keep(Job job) {
    requireOpen();
    lasting.add(job);
  }

  private void requireOpen() {
    if (closed) {
      throw new UsageException("these Algorithms are closed");
    }
  }

  static String shipped(String file) {
    return FILES.computeIfAbsent(file, Kernels::read);
  }

  private static String read(String file) {
    try (InputStream in =
        requireNonNull(Kernels.class.getResourceAsStream("/kernels/sluice/algorithms/" + file))) {
      return new String(in.readAllBytes(), StandardCharsets.UTF_8);
    } catch (IOException e) {
      throw new SluiceException("cannot read " + file + " from Sluice's jar", e);
    }
  }

  /**
   * Returns a typedef of sluice_V, through which kernels move elements of a type without looking
   * into them.
   */
  static String opaque(ElementType<?> type) {
    int word = Math.min(8, type.alignment());
    return "typedef struct { " + word(word) + " words[" + type.bytes() / word + "]; } sluice_V;\n";
  }

  static ElementType<?> word(int bytes) {
    return bytes == 1 ? UCHAR : bytes == 2 ? USHORT : bytes == 4 ? UINT : ULONG;
  }

  void close() {
    List<Job> jobs;
    List<Lease> leases;
    synchronized (this) {
      closed = true;
      jobs = List.copyOf(lasting);
      leases = List.copyOf(programs.values());
      lasting.clear();
      programs.clear();
    }
    jobs.forEach(Job::close);
    leases.forEach(Lease::close);
  }
}
