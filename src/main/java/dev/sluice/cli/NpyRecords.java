package dev.sluice.cli;

import dev.sluice.type.ElementType;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * The numbers in each record of a structured .npy file, as a list such as {@code [('a', '<i2'),
 * ('b', '<f4', (3,))]} describes them.
 */
record NpyRecords(List<Column> columns, int bytes) {
  /** One number of a record. */
  record Column(int offset, ElementType<?> type, boolean bigEndian) {}

  private static final int MOST_BYTES = 1 << 20;
  private static final int MOST_DEPTH = 32;

  /** Reads the list that a text starts with. */
  static NpyRecords parse(String file, String text) {
    Deque<String> words =
        Pattern.compile("'[^']*'|\"[^\"]*\"|\\d{1,7}|[\\[\\]()]")
            .matcher(text)
            .results()
            .map(found -> found.group())
            .collect(Collectors.toCollection(ArrayDeque::new));
    try {
      NpyRecords records = item(file, words, 0);
      if (!records.columns.isEmpty()) {
        return records;
      }
    } catch (NoSuchElementException | NumberFormatException e) {
      // The refusal follows.
    }
    throw new WrongUsage(file + " has records that Sluice cannot read");
  }

  private static NpyRecords item(String file, Deque<String> words, int depth) {
    String first = words.remove();
    if (!first.equals("[") || depth > MOST_DEPTH) {
      String code = first.replaceAll("['\"]", "");
      if (code.startsWith("|V")) {
        return new NpyRecords(List.of(), Integer.parseUnsignedInt(code.substring(2)));
      }
      ElementType<?> type = Npy.type(file, code);
      ElementType<?> part = type.component();
      return new NpyRecords(
          IntStream.range(0, type.width())
              .mapToObj(i -> new Column(i * part.bytes(), part, code.startsWith(">")))
              .toList(),
          type.bytes());
    }
    List<Column> columns = new ArrayList<>();
    int bytes = 0;
    while (words.remove().equals("(")) {
      words.remove();
      NpyRecords field = item(file, words, depth + 1);
      long count = 1;
      if (words.remove().equals("(")) {
        for (String extent = words.remove(); !extent.equals(")"); extent = words.remove()) {
          count = Math.min(count * Long.parseLong(extent), MOST_BYTES + 1);
        }
        words.remove();
      }
      if (field.bytes < 0 || bytes + count * field.bytes > MOST_BYTES) {
        throw new WrongUsage(file + " has records above the limit of 1 MiB");
      }
      for (int i = 0; i < count && field.bytes > 0; i++, bytes += field.bytes) {
        int start = bytes;
        field.columns.forEach(
            column ->
                columns.add(new Column(start + column.offset, column.type, column.bigEndian)));
      }
    }
    return new NpyRecords(columns, bytes);
  }
}
