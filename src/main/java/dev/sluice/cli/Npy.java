package dev.sluice.cli;

import static java.util.stream.Collectors.joining;

import dev.sluice.type.ElementType;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * An array in NumPy's file format, versions 1 to 3.
 *
 * @param data the numbers in C order, in the byte order that the buffer says
 * @param records describes a structured array, whose data are bytes
 */
record Npy(ElementType<?> type, List<Long> shape, ByteBuffer data, @Nullable NpyRecords records) {
  private static final byte[] MAGIC = {(byte) 0x93, 'N', 'U', 'M', 'P', 'Y'};
  private static final int MOST_HEADER_BYTES = 1 << 16;
  private static final Map<String, String> TYPES =
      Map.ofEntries(
          Map.entry("i1", "char"),
          Map.entry("u1", "uchar"),
          Map.entry("i2", "short"),
          Map.entry("u2", "ushort"),
          Map.entry("i4", "int"),
          Map.entry("u4", "uint"),
          Map.entry("i8", "long"),
          Map.entry("u8", "ulong"),
          Map.entry("f2", "half"),
          Map.entry("f4", "float"),
          Map.entry("f8", "double"),
          Map.entry("c8", "float2"),
          Map.entry("c16", "double2"));

  Npy(ElementType<?> type, List<Long> shape, ByteBuffer data) {
    this(type, shape, data, null);
  }

  static Npy read(Path file) throws IOException {
    try (FileChannel in = FileChannel.open(file)) {
      if (in.size() > Integer.MAX_VALUE) {
        throw new WrongUsage(file + " is larger than the limit of 2 GiB for an .npy file");
      }
      return parse(file.toString(), in.map(FileChannel.MapMode.READ_ONLY, 0, in.size()));
    }
  }

  static Npy parse(String name, ByteBuffer bytes) {
    bytes.order(ByteOrder.LITTLE_ENDIAN);
    if (bytes.limit() < 12
        || !bytes.slice(0, MAGIC.length).equals(ByteBuffer.wrap(MAGIC))
        || bytes.get(6) < 1
        || bytes.get(6) > 3) {
      throw new WrongUsage(name + " is no .npy file of version 1 to 3");
    }
    int start = bytes.get(6) == 1 ? 10 : 12;
    int length = start == 10 ? Short.toUnsignedInt(bytes.getShort(8)) : bytes.getInt(8);
    if (length < 0 || length > MOST_HEADER_BYTES || length > bytes.limit() - start) {
      throw new WrongUsage(
          name
              + " has a header that is cut short, or longer than the limit of "
              + MOST_HEADER_BYTES
              + " bytes");
    }
    String header = StandardCharsets.UTF_8.decode(bytes.slice(start, length)).toString();
    Matcher list = Pattern.compile("['\"]descr['\"]\\s*:\\s*(?=\\[)").matcher(header);
    NpyRecords records = list.find() ? NpyRecords.parse(name, header.substring(list.end())) : null;
    String descr = records != null ? "|u1" : entry(name, header, "descr", "['\"]([^'\"]*)['\"]");
    ElementType<?> type = type(name, descr);
    int size = records != null ? records.bytes() : type.bytes();
    List<Long> shape =
        Pattern.compile("\\d+")
            .matcher(entry(name, header, "shape", "\\(([\\d\\s,L]*)\\)"))
            .results()
            .map(
                digits ->
                    new BigInteger(digits.group()).min(BigInteger.ONE.shiftLeft(40)).longValue())
            .toList();
    double wanted =
        shape.contains(0L)
            ? 0
            : shape.stream().mapToDouble(Long::doubleValue).reduce(size, (a, b) -> a * b);
    int present = bytes.limit() - start - length;
    if (wanted > present || shape.size() > 64) {
      throw new WrongUsage(
          name + " has " + present + " bytes of data, too few for the shape in its header");
    }
    ByteBuffer data = bytes.slice(start + length, (int) wanted);
    boolean fortran = entry(name, header, "fortran_order", "(True|False)").equals("True");
    return new Npy(
        type,
        shape,
        (fortran ? inCOrder(data, shape, size) : data)
            .order(descr.startsWith(">") ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN),
        records);
  }

  static ElementType<?> type(String file, String descr) {
    return ElementType.named(
            TYPES.getOrDefault(descr.replaceFirst("^[<>|=]", "").replace("b1", "u1"), ""))
        .orElseThrow(
            () -> new WrongUsage(file + " holds '" + descr + "', which is no OpenCL type"));
  }

  static String code(ElementType<?> type) {
    return (type.bytes() == 1 ? "|" : "<")
        + TYPES.entrySet().stream()
            .filter(entry -> entry.getValue().equals(type.name()))
            .findFirst()
            .orElseThrow()
            .getKey();
  }

  static String tuple(List<Long> shape) {
    return shape.stream()
        .map(String::valueOf)
        .collect(joining(", ", "(", shape.size() == 1 ? ",)" : ")"));
  }

  private static String entry(String name, String header, String key, String value) {
    Matcher found = Pattern.compile("['\"]" + key + "['\"]\\s*:\\s*" + value).matcher(header);
    if (!found.find()) {
      throw new WrongUsage(
          name + " has no plain '" + key + "' in its header; only arrays of numbers can be read");
    }
    return found.group(1);
  }

  private static ByteBuffer inCOrder(ByteBuffer data, List<Long> shape, int size) {
    ByteBuffer result = ByteBuffer.allocate(data.limit());
    for (int from = 0; from < data.limit() / size; from++) {
      long rest = from;
      long to = 0;
      for (long extent : shape) {
        to = to * extent + rest % extent;
        rest /= extent;
      }
      result.put((int) to * size, data, from * size, size);
    }
    return result;
  }

  /** Writes version 1, as NumPy does. The data must be little-endian. */
  void write(Path file) throws IOException {
    write(file, "'" + code(type) + "'");
  }

  void write(Path file, String descr) throws IOException {
    String header =
        "{'descr': " + descr + ", 'fortran_order': False, 'shape': " + tuple(shape) + ", }";
    if (header.length() > MOST_HEADER_BYTES - 128) {
      throw new WrongUsage(
          "the header of " + file + " would pass the limit of " + MOST_HEADER_BYTES + " bytes");
    }
    byte[] padded =
        (header + " ".repeat(63 - (10 + header.length()) % 64) + "\n")
            .getBytes(StandardCharsets.US_ASCII);
    ByteBuffer head =
        ByteBuffer.allocate(10 + padded.length)
            .order(ByteOrder.LITTLE_ENDIAN)
            .put(MAGIC)
            .put((byte) 1)
            .put((byte) 0)
            .putShort((short) padded.length)
            .put(padded)
            .flip();
    try (FileChannel out =
        FileChannel.open(
            file,
            StandardOpenOption.CREATE,
            StandardOpenOption.WRITE,
            StandardOpenOption.TRUNCATE_EXISTING)) {
      ByteBuffer[] parts = {head, data.duplicate()};
      while (head.hasRemaining() || parts[1].hasRemaining()) {
        out.write(parts);
      }
    }
  }
}
