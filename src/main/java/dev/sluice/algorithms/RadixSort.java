package dev.sluice.algorithms;

import static dev.sluice.type.ElementType.UCHAR;
import static dev.sluice.type.ElementType.UINT;

import dev.sluice.DeviceBuffer;
import dev.sluice.Event;
import dev.sluice.KernelCall;
import dev.sluice.Program;
import dev.sluice.Scope;
import dev.sluice.Sluice;
import dev.sluice.error.UsageException;
import dev.sluice.type.ElementType;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A stable sort that takes the keys' digits from the lowest to the highest. */
final class RadixSort {
  private static final int ITEMS = 15;

  /** The local memory of a work-item in sort.cl, beside its keys. */
  private static final int TABLE_BYTES = 80;

  private final Sluice cl;
  private final ElementType<?> word;
  private final Tiling tiling;
  private final int bits;
  private final Program program;
  private final Scans sums;

  RadixSort(Kernels kernels, ElementType<?> key, @Nullable ElementType<?> value) {
    if (key.width() != 1 || !key.fields().isEmpty()) {
      throw new UsageException(
          "a key is one number, and not a "
              + key
              + "; map the elements to keys, and sort by those");
    }
    cl = kernels.cl;
    word = Kernels.word(key.bytes());

    String order =
        Operator.isFloating(key)
            ? "#define FLOAT_INFINITY "
                + (key.bytes() == 2
                    ? "0x7C00"
                    : key.bytes() == 4 ? "0x7F800000U" : "0x7FF0000000000000UL")
                + "\n"
            : key.name().startsWith("u") ? "" : "#define SIGNED\n";
    Tiling.Built built =
        Tiling.widest(
            kernels,
            ITEMS,
            ITEMS * key.bytes() + TABLE_BYTES,
            tried ->
                kernels.program(
                    Operator.SUM.source(UINT)
                        + tried.defines()
                        + order
                        + "#define BITS "
                        + digitBits(tried, key)
                        + "\ntypedef "
                        + word
                        + " K;\n"
                        + (value == null ? "" : "#define VALUES\n" + Kernels.opaque(value)),
                    "tiles.cl",
                    "sort.cl"));
    tiling = built.tiling();
    program = built.program();
    bits = digitBits(tiling, key);
    sums = new Scans(kernels, UINT, Operator.SUM);
  }

  private static int digitBits(Tiling tiling, ElementType<?> key) {
    return tiling.side() == 1 && key.bytes() > 1 ? 8 : 4;
  }

  /** The number of passes is even, so the last one writes the given buffers. */
  @SuppressWarnings("try") // The scope closes the spare buffers.
  Event sort(DeviceBuffer<?> keys, @Nullable DeviceBuffer<?> values) {
    long count = keys.size();
    try (Scope scope = cl.scope()) {
      List<DeviceBuffer<?>> words = List.of(keys.as(word), cl.buffer(word, count));
      List<DeviceBuffer<?>> bytes =
          values == null
              ? List.of()
              : List.of(values.as(UCHAR), cl.buffer(UCHAR, count * values.type().bytes()));
      DeviceBuffer<int[]> counts = cl.buffer(UINT, tiling.tiles(count) << bits);
      for (int shift = 0, from = 0; ; shift += bits, from = 1 - from) {
        List<Object> arguments =
            new ArrayList<>(List.of(words.get(from), count, shift, counts, words.get(1 - from)));
        arguments.addAll(
            bytes.isEmpty() ? List.of() : List.of(bytes.get(from), bytes.get(1 - from)));
        KernelCall scatter =
            tiling.over(program.kernel("scatter").args(arguments.toArray()), count);
        tiling
            .over(program.kernel("count_digits").args(words.get(from), count, shift, counts), count)
            .launch();
        sums.scan(counts, counts, false);
        Event pass = scatter.launch();
        if (shift + bits == 8 * word.bytes()) {
          return pass;
        }
      }
    }
  }
}
