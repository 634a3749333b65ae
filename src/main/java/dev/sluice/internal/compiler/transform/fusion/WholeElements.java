package dev.sluice.internal.compiler.transform.fusion;

import static dev.sluice.internal.compiler.ast.Type.Scalar.UINT;

import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Storage;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.language.Operator;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.LongStream;

/** Fills the padding of the elements that a GPU writes to a ring. */
final class WholeElements {
  private static final int SECTOR = 16;

  private WholeElements() {}

  /**
   * Returns an element's pieces so that they cover all its bytes, with small ones joined into
   * words. A GPU must read a sector of its memory before it can write a part of it.
   */
  static List<Effect.Piece> of(List<Effect.Piece> pieces, long bytes) {
    if (bytes % SECTOR != 0
        || pieces.stream().mapToLong(piece -> Storage.bytes(piece.value().type)).sum() == bytes
        || pieces.stream()
            .anyMatch(
                piece ->
                    piece.offset() % Storage.bytes(piece.value().type) != 0
                        || (Storage.bytes(piece.value().type) < 4 && !piece.value().isInteger()))) {
      return pieces;
    }
    Map<Long, Value> words = new TreeMap<>();
    LongStream.range(0, bytes / 4).forEach(word -> words.put(4 * word, Value.of(UINT, 0)));
    List<Effect.Piece> result = new ArrayList<>();
    for (Effect.Piece piece : pieces) {
      Value value = piece.value();
      int size = Storage.bytes(value.type);
      if (size > 4 || value.type.lanes() == 3) {
        words
            .keySet()
            .removeIf(offset -> offset >= piece.offset() && offset < piece.offset() + size);
        result.add(piece);
      } else {
        Value bits =
            size == 4
                ? Value.call(UINT, "as_uint", List.of(value))
                : value.as(Type.Scalar.integer(size, true)).as(UINT);
        words.merge(
            piece.offset() & -4,
            bits.apply(Operator.SHIFT_LEFT, piece.offset() % 4 * 8),
            Value::or);
      }
    }
    words.forEach((offset, word) -> result.add(new Effect.Piece(offset, word)));
    return result;
  }
}
