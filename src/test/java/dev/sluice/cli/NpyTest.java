package dev.sluice.cli;

import static dev.sluice.type.ElementType.UCHAR;
import static dev.sluice.type.ElementType.USHORT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.sluice.type.ElementType;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.FloatBuffer;
import java.nio.ShortBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The expected bytes follow NumPy's description of its format. */
class NpyTest {
  private static ByteBuffer file(int version, String header, int... data) {
    ByteBuffer bytes =
        ByteBuffer.allocate(512)
            .order(ByteOrder.LITTLE_ENDIAN)
            .put("\u0093NUMPY".getBytes(StandardCharsets.ISO_8859_1))
            .put((byte) version)
            .put((byte) 0);
    (version == 1 ? bytes.putShort((short) header.length()) : bytes.putInt(header.length()))
        .put(header.getBytes(StandardCharsets.US_ASCII));
    IntStream.of(data).forEach(value -> bytes.put((byte) value));
    return bytes.flip();
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3})
  void readsBigEndianFortranOrder(int version) {
    Npy array =
        Npy.parse(
            "a",
            file(
                version,
                "{'descr': '>u2', 'fortran_order': True, 'shape': (2, 3), }\n",
                0,
                1,
                0,
                4,
                0,
                2,
                0,
                5,
                0,
                3,
                0,
                6));
    assertThat(array.type()).isEqualTo(USHORT);
    assertThat(array.data().asShortBuffer())
        .isEqualTo(ShortBuffer.wrap(new short[] {1, 2, 3, 4, 5, 6}));
  }

  @Test
  void complexNumbersArePairs(@TempDir Path folder) throws IOException {
    String header = "{'descr': '>c8', 'fortran_order': False, 'shape': (1,), }\n";
    Npy array = Npy.parse("a", file(1, header, 0x3F, 0x80, 0, 0, 0xC0, 0, 0, 0));
    assertThat(array.type()).isEqualTo(ElementType.FLOAT2);
    assertThat(array.data().asFloatBuffer()).isEqualTo(FloatBuffer.wrap(new float[] {1, -2}));
    new Npy(ElementType.DOUBLE2, List.of(1L), ByteBuffer.allocate(16))
        .write(folder.resolve("a.npy"));
    assertThat(Files.readString(folder.resolve("a.npy"), StandardCharsets.ISO_8859_1))
        .contains("'descr': '<c16'", "'shape': (1,)");
  }

  @Test
  void writesAHeaderPaddedTo64Bytes(@TempDir Path folder) throws IOException {
    new Npy(UCHAR, List.of(2L), ByteBuffer.wrap(new byte[] {7, 8})).write(folder.resolve("a.npy"));
    assertThat(ByteBuffer.wrap(Files.readAllBytes(folder.resolve("a.npy"))))
        .isEqualTo(
            file(
                1,
                "%-117s\n".formatted("{'descr': '|u1', 'fortran_order': False, 'shape': (2,), }"),
                7,
                8));
  }

  @Test
  void aMutatedFileGivesAnArrayOrAClearError() {
    Random random = new Random(1);
    for (int round = 0; round < 20_000; round++) {
      ByteBuffer bytes =
          file(
              1 + round % 3,
              "{'descr': '<i2', 'fortran_order': True, 'shape': (2, 2), }\n",
              1,
              0,
              2,
              0,
              3,
              0,
              4,
              0);
      bytes
          .put(
              random.nextInt(bytes.limit()),
              (byte) (random.nextBoolean() ? random.nextInt() : '0' + random.nextInt(10)))
          .limit(random.nextInt(4) == 0 ? random.nextInt(bytes.limit()) : bytes.limit());
      assertThat(
              Optional.ofNullable(catchThrowable(() -> Npy.parse("a", bytes)))
                  .filter(e -> !(e instanceof WrongUsage)))
          .isEmpty();
    }
  }
}
