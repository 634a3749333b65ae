package dev.sluice.internal.compiler.chunk;

import dev.sluice.internal.compiler.ast.Layout;
import dev.sluice.internal.compiler.emit.Code;
import dev.sluice.internal.compiler.emit.Packing;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Storage;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;

/**
 * Passes a chunk's channel elements through local memory on a GPU. Neighbouring work-items are far
 * apart in a ring, so each moves whole blocks of it at once, and waits for memory once a block.
 */
public final class Staging {
  private static final int WORD = 16;
  public static final long LARGEST_BLOCK = 256;

  private final StageLayout layout;
  private final Code code;

  /** The bytes of a block, for each port that has one. */
  private final Map<Integer, Long> blocks = new TreeMap<>();

  Staging(ChunkedLoop loop, Code code, boolean writes) {
    this.code = code;
    layout = loop.layout;
    List<Integer> ports =
        loop.ports.stream()
            .filter(
                port ->
                    !layout.onCpu
                        && (writes || !layout.ports.get(port).writes())
                        && layout.forwarded.keySet().stream()
                            .noneMatch(write -> write.port().equals(layout.ports.get(port))))
            .toList();
    // Chunks with arrays are few, which leaves more local memory to each.
    long each =
        Math.min(
            LARGEST_BLOCK,
            Long.highestOneBit((loop.hasArrays() ? 512L : 128L) / Math.max(1, ports.size())));
    ports.stream()
        .filter(port -> each >= 2 * WORD && Long.bitCount(bytes(port)) == 1 && bytes(port) < each)
        .forEach(port -> blocks.put(port, each));
  }

  private long bytes(int port) {
    return layout.ports.get(port).bytes();
  }

  private long elements(int port) {
    return blocks.getOrDefault(port, 0L) / bytes(port);
  }

  private static String slot(int port) {
    return "(sluice_first" + port + " + " + StageLayout.moved(port) + ")";
  }

  /** Declares the blocks, which must stand in a kernel's outermost scope. The rings are open. */
  void declare() {
    blocks.forEach(
        (port, block) -> {
          // The gap keeps the work-items on different banks.
          long stride = (block + Math.max(WORD, Math.min(bytes(port), alignment(port)))) / WORD;
          code.line(
              "local uint4 sluice_blocks%s[%s] __attribute__((aligned(%s)));",
              port, stride * Seams.LANES, Layout.LARGEST_ALIGNMENT);
          code.line(
              "local uint4 *sluice_block%1$s = sluice_blocks%1$s + get_local_id(0) * %2$s;",
              port, stride);
          code.line(
              layout.ports.get(port).writes()
                  ? "uint sluice_held%s = %s %% %s;"
                  : "bool sluice_held%s = false;",
              port,
              slot(port),
              elements(port));
        });
  }

  private long alignment(int port) {
    return layout.form.all(Effect.Transfer.class).stream()
        .filter(transfer -> transfer.port().equals(layout.ports.get(port)))
        .flatMap(transfer -> transfer.pieces().stream())
        .mapToLong(piece -> Storage.bytes(piece.value().type))
        .max()
        .orElse(1);
  }

  private String inRing(int port, String type) {
    return code.filled(
        "((global %s *)(sluice_ring%s + (ulong)(%s & sluice_mask%2$s & -%s) * %s))",
        type, port, slot(port), elements(port), bytes(port));
  }

  /** Writes a transfer, and returns false if its port has no block. */
  boolean move(Packing packing, Effect.Transfer transfer) {
    int port = layout.ports.indexOf(transfer.port());
    if (!blocks.containsKey(port)) {
      return false;
    }
    int words = (int) (elements(port) * bytes(port) / WORD);
    String lane = code.temporary();
    code.line("uint %s = %s %% %s;", lane, slot(port), elements(port));
    if (!transfer.port().writes()) {
      code.block(
          code.filled("if (%s == 0 || !sluice_held%s)", lane, port),
          () -> {
            IntStream.range(0, words)
                .forEach(
                    i ->
                        code.line("uint4 sluice_word%1$s = %2$s[%1$s];", i, inRing(port, "uint4")));
            IntStream.range(0, words)
                .forEach(i -> code.line("sluice_block%1$s[%2$s] = sluice_word%2$s;", port, i));
            code.line("sluice_held%s = true;", port);
          });
    }
    packing.move(
        transfer.port().writes(),
        "local",
        code.filled("(local char *)sluice_block%s + %s * %s", port, lane, bytes(port)),
        bytes(port),
        transfer.pieces());
    if (transfer.port().writes()) {
      code.block(
          code.filled("if (%s == %s)", lane, elements(port) - 1),
          () -> {
            code.block(
                "if (sluice_held" + port + " == 0)",
                () ->
                    IntStream.range(0, words)
                        .forEach(
                            i ->
                                code.line(
                                    "%2$s[%1$s] = sluice_block%3$s[%1$s];",
                                    i, inRing(port, "uint4"), port)));
            code.block("else", () -> flush(port, Long.toString(elements(port))));
            code.line("sluice_held%s = 0;", port);
          });
    }
    return true;
  }

  /** Writes the elements of a block that are this chunk's, where those are not all. */
  private void flush(int port, String end) {
    String type = bytes(port) >= WORD ? "uint4" : bytes(port) >= 4 ? "uchar4" : "uchar";
    long parts = bytes(port) / (bytes(port) >= WORD ? WORD : bytes(port) >= 4 ? 4 : 1);
    code.line(
        "for (uint i = sluice_held%1$s * %2$s; i < %3$s * %2$s; i++) %4$s[i] = ((local %5$s"
            + " *)sluice_block%1$s)[i];",
        port, parts, end, inRing(port, type), type);
  }

  void finish() {
    blocks.keySet().stream()
        .filter(port -> layout.ports.get(port).writes())
        .forEach(port -> flush(port, slot(port) + " % " + elements(port)));
  }
}
