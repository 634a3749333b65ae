package dev.sluice.algorithms;

import static dev.sluice.type.ElementType.UCHAR;
import static dev.sluice.type.ElementType.UINT;
import static dev.sluice.type.ElementType.ULONG;
import static dev.sluice.type.ElementType.USHORT;
import static java.util.Objects.requireNonNull;

import dev.sluice.DeviceBuffer;
import dev.sluice.Program;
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
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/** Builds the algorithms' programs, and keeps the latest. Thread-safe. */
final class Kernels {
  private static final int MOST_PROGRAMS = 256;
  private static final Map<String, String> FILES = new ConcurrentHashMap<>();

  final Sluice cl;

  /** Whether work-items share tiles, which pays on a GPU. */
  final boolean wide;

  private final Map<List<String>, Program> programs = new LinkedHashMap<>(16, 0.75f, true);
  private final Set<Program> held = new HashSet<>();
  private final List<DeviceBuffer<?>> heldBuffers = new ArrayList<>();
  final Repeats repeats = new Repeats(this);
  private boolean closed;

  Kernels(Sluice cl, boolean wide) {
    this.cl = cl;
    this.wide = wide;
  }

  /** Returns the program of a text, with shipped files after it. */
  synchronized Program program(String text, String... files) {
    if (closed) {
      throw new UsageException("these Algorithms are closed");
    }
    List<String> parts =
        Stream.concat(
                Stream.of(text),
                Stream.of(files).map(file -> FILES.computeIfAbsent(file, Kernels::read)))
            .toList();
    Program program = programs.get(parts);
    if (program == null) {
      try (Scope scope = cl.scope()) {
        program =
            scope.keep(cl.programText(String.join("\n", parts)).fallback(Fallback.AUTO).build());
      }
      programs.put(parts, program);
      if (programs.size() > MOST_PROGRAMS) {
        Program oldest = requireNonNull(programs.remove(programs.keySet().iterator().next()));
        if (!held.contains(oldest)) {
          repeats.clear();
          oldest.close();
        }
      }
    }
    return program;
  }

  /** Keeps what a command needs until the end. */
  synchronized void hold(List<Program> used, List<DeviceBuffer<?>> spares) {
    held.addAll(used);
    heldBuffers.addAll(spares);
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

  synchronized void close() {
    closed = true;
    repeats.clear();
    programs.values().forEach(Program::close);
    programs.clear();
    held.forEach(Program::close);
    held.clear();
    heldBuffers.forEach(DeviceBuffer::close);
    heldBuffers.clear();
  }
}
