package dev.sluice.spark;

import dev.sluice.error.UsageException;
import dev.sluice.type.ElementType;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Map;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;

/** The values of one column in a batch, as the device lays them out. One task owns it. */
final class NumberColumn {
  private static final Map<DataType, ElementType<?>> TYPES =
      Map.of(
          DataTypes.ByteType,
          ElementType.CHAR,
          DataTypes.ShortType,
          ElementType.SHORT,
          DataTypes.IntegerType,
          ElementType.INT,
          DataTypes.LongType,
          ElementType.LONG,
          DataTypes.FloatType,
          ElementType.FLOAT,
          DataTypes.DoubleType,
          ElementType.DOUBLE);

  final String name;
  final ElementType<?> type;

  /** Its position in the rows that come in, or among the new columns. */
  final int position;

  private final ByteBuffer values;

  NumberColumn(StructField field, int position, int mostRows) {
    name = field.name();
    type = typeOf(field);
    this.position = position;
    values = ByteBuffer.allocate(mostRows * type.bytes()).order(ByteOrder.nativeOrder());
  }

  static ElementType<?> typeOf(StructField field) {
    ElementType<?> type = TYPES.get(field.dataType());
    if (type == null) {
      throw new UsageException(
          "the column '"
              + field.name()
              + "' is of "
              + field.dataType().simpleString()
              + "; cast it to byte, short, int, long, float or double");
    }
    return type;
  }

  static DataType sparkType(ElementType<?> type) {
    return TYPES.entrySet().stream()
        .filter(entry -> entry.getValue() == type)
        .map(Map.Entry::getKey)
        .findFirst()
        .orElseThrow(
            () ->
                new UsageException(
                    "Spark has no column of "
                        + type
                        + "; use char, short, int, long, float or double"));
  }

  /** Returns the first so many values. */
  ByteBuffer values(int count) {
    return values.slice(0, count * type.bytes()).order(ByteOrder.nativeOrder());
  }

  /** Takes a row's value as its bits, and returns whether it is null. */
  boolean take(UnsafeRow row, int index) {
    boolean missing = row.isNullAt(position);
    switch (type.bytes()) {
      case 1 -> values.put(index, missing ? 0 : row.getByte(position));
      case 2 -> values.putShort(2 * index, missing ? 0 : row.getShort(position));
      case 4 -> values.putInt(4 * index, missing ? 0 : row.getInt(position));
      default -> values.putLong(8 * index, missing ? 0 : row.getLong(position));
    }
    return missing;
  }

  void give(int index, UnsafeRow row) {
    switch (type.bytes()) {
      case 1 -> row.setByte(position, values.get(index));
      case 2 -> row.setShort(position, values.getShort(2 * index));
      case 4 -> row.setInt(position, values.getInt(4 * index));
      default -> row.setLong(position, values.getLong(8 * index));
    }
  }
}
