package dev.sluice.internal.compiler.emit;

import dev.sluice.internal.compiler.ast.Operator;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Graph;
import dev.sluice.internal.compiler.ir.Storage;
import dev.sluice.internal.compiler.ir.Value;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * Loads and stores pieces at constant distances from a pointer. It joins aligned neighbours into
 * vectors, which a GPU moves at once.
 */
public final class Packing {
  private static final int WIDEST = 16;
  private final Code code;
  private final int joinedBytes;

  /** It joins the numbers that have at most so many bytes. */
  public Packing(Code code, int joinedBytes) {
    this.code = code;
    this.joinedBytes = joinedBytes;
  }

  /**
   * Writes the loads or the stores.
   *
   * @param qualifiers those of the memory, such as {@code global}
   * @param pointer a pointer to bytes
   * @param alignment a power of two that divides its address
   */
  public void move(
      boolean stores,
      String qualifiers,
      String pointer,
      long alignment,
      List<Effect.Piece> unsorted) {
    List<Effect.Piece> pieces =
        unsorted.stream().sorted(Comparator.comparingLong(Effect.Piece::offset)).toList();
    for (int first = 0; first < pieces.size(); ) {
      List<Effect.Piece> run =
          run(
              pieces.subList(first, pieces.size()),
              pieces.get(first).value().type.scalar().bytes() <= joinedBytes
                  ? Math.min(WIDEST, alignment)
                  : 0);
      first += run.size();
      Value value = run.get(0).value();
      Type type =
          Type.of(
              value.type.scalar(),
              run.stream().mapToInt(piece -> piece.value().type.lanes()).sum());
      String place =
          code.filled(
              "*(%s %s *)(%s + %s)", qualifiers, Code.stored(type), pointer, run.get(0).offset());
      if (run.size() == 1) {
        code.line(stores ? "%1$s = %2$s;" : "%2$s = %1$s;", place, value);
      } else if (stores) {
        code.line(
            "%s = (%s)(%s);",
            place,
            Code.type(type),
            run.stream().map(piece -> code.of(piece.value())).collect(Collectors.joining(", ")));
      } else {
        unpack(type, place, run);
      }
    }
  }

  private void unpack(Type type, String place, List<Effect.Piece> run) {
    String whole = code.temporary();
    code.line("%s %s = %s;", Code.type(type), whole, place);
    int lane = 0;
    for (Effect.Piece piece : run) {
      int lanes = piece.value().type.lanes();
      code.line(
          "%s = %s.s%s;",
          piece.value(),
          whole,
          IntStream.range(lane, lane + lanes)
              .mapToObj(Integer::toHexString)
              .collect(Collectors.joining()));
      lane += lanes;
    }
  }

  /** Returns the most leading pieces that fill an aligned vector, or the first alone. */
  private static List<Effect.Piece> run(List<Effect.Piece> pieces, long widest) {
    Effect.Piece first = pieces.get(0);
    Type.Scalar scalar = first.value().type.scalar();
    int best = 1;
    long bytes = 0;
    for (int i = 0; i < pieces.size() && bytes < widest && scalar != Type.Scalar.BOOL; i++) {
      Type type = pieces.get(i).value().type;
      if (type.scalar() != scalar
          || type.lanes() == 3
          || pieces.get(i).offset() != first.offset() + bytes) {
        break;
      }
      bytes += Storage.bytes(type);
      best =
          Long.bitCount(bytes) == 1 && bytes <= widest && first.offset() % bytes == 0
              ? i + 1
              : best;
    }
    return pieces.subList(0, best);
  }

  /**
   * Returns an element's pieces so that they cover all its bytes, with small ones joined into
   * words. A GPU must read a sector of its memory before it can write a part of it.
   */
  public static List<Effect.Piece> whole(Graph graph, List<Effect.Piece> pieces, long bytes) {
    if (bytes % WIDEST != 0
        || pieces.stream().mapToLong(piece -> Storage.bytes(piece.value().type)).sum() == bytes
        || pieces.stream()
            .anyMatch(
                piece ->
                    piece.offset() % Storage.bytes(piece.value().type) != 0
                        || (Storage.bytes(piece.value().type) < 4 && !piece.value().isInteger()))) {
      return pieces;
    }
    Map<Long, Value> words = new TreeMap<>();
    LongStream.range(0, bytes / 4)
        .forEach(word -> words.put(4 * word, graph.constant(Type.Scalar.UINT, 0)));
    List<Effect.Piece> result = new ArrayList<>();
    for (Effect.Piece piece : pieces) {
      Value value = piece.value();
      int size = Storage.bytes(value.type);
      if (size > 4) {
        words
            .keySet()
            .removeIf(offset -> offset >= piece.offset() && offset < piece.offset() + size);
        result.add(piece);
      } else {
        Value bits =
            size == 4
                ? graph.call(Type.Scalar.UINT, "as_uint", List.of(value))
                : graph.convert(
                    Type.Scalar.UINT, graph.convert(Type.Scalar.integer(size, true), value));
        words.merge(
            piece.offset() & -4,
            graph.with(Operator.SHIFT_LEFT, bits, piece.offset() % 4 * 8),
            (a, b) -> graph.binary(Operator.OR, a, b));
      }
    }
    words.forEach((offset, word) -> result.add(new Effect.Piece(offset, word)));
    return result;
  }
}
