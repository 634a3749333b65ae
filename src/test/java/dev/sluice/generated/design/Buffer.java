package dev.sluice.generated.design;

import java.io.Serializable;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;

/** A buffer of scalars or vectors, with its little-endian bytes before the first launch. */
public record Buffer(String name, Scalar scalar, int lanes, byte[] bytes) implements Serializable {
  /** Makes a buffer whose scalars are a function of their index. */
  public static Buffer of(
      String name, Scalar scalar, int lanes, int elements, IntFunction<Number> values) {
    ByteBuffer bytes =
        ByteBuffer.allocate(elements * lanes * scalar.bytes()).order(ByteOrder.LITTLE_ENDIAN);
    for (int i = 0; bytes.hasRemaining(); i++) {
      scalar.put(bytes, values.apply(i));
    }
    return new Buffer(name, scalar, lanes, bytes.array());
  }

  public String type() {
    return scalar + (lanes == 1 ? "" : String.valueOf(lanes));
  }

  public int elements() {
    return bytes.length / (lanes * scalar.bytes());
  }

  /** Returns the scalars that some content of this buffer stands for. */
  public List<Number> numbers(byte[] content) {
    ByteBuffer rest = ByteBuffer.wrap(content).order(ByteOrder.LITTLE_ENDIAN);
    List<Number> numbers = new ArrayList<>();
    while (rest.hasRemaining()) {
      numbers.add(scalar.get(rest));
    }
    return numbers;
  }
}
