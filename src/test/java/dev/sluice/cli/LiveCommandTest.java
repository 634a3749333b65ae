package dev.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.sluice.Driver;
import dev.sluice.Need;
import dev.sluice.Needs;
import dev.sluice.internal.lowering.Overrides;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.ShortBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.stream.Stream;
import javax.sound.sampled.AudioFileFormat;
import javax.sound.sampled.AudioFormat;
import javax.sound.sampled.AudioInputStream;
import javax.sound.sampled.AudioSystem;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** {@code sluice live}, on tones whose fate in a low-pass filter is known. */
class LiveCommandTest {
  private static final int RATE = 8_000;
  private static final int FRAMES = 4_000;
  private static final int LOUD = 10_000;

  /** A symmetric filter of 32 taps delays every tone by so many frames. */
  private static final double DELAY = 15.5;

  @TempDir Path folder;

  private static double tone(double hertz, double frame) {
    return LOUD * Math.sin(2 * Math.PI * hertz * frame / RATE);
  }

  /** The left track has a low tone and a high one, and the right one only another low tone. */
  private Path stereo() throws IOException {
    ByteBuffer bytes = ByteBuffer.allocate(4 * FRAMES).order(ByteOrder.LITTLE_ENDIAN);
    for (int i = 0; i < FRAMES; i++) {
      bytes.putShort((short) (tone(100, i) + tone(3_000, i))).putShort((short) tone(170, i));
    }
    Path file = folder.resolve("in.wav");
    AudioSystem.write(
        new AudioInputStream(
            new ByteArrayInputStream(bytes.array()),
            new AudioFormat(RATE, 16, 2, true, false),
            FRAMES),
        AudioFileFormat.Type.WAVE,
        file.toFile());
    return file;
  }

  private Driver.Exit live(String... arguments) {
    StringWriter out = new StringWriter();
    StringWriter err = new StringWriter();
    int status =
        Main.run(
            new PrintWriter(out),
            new PrintWriter(err),
            Overrides.NONE,
            Stream.concat(
                    Stream.of("live", "--out", folder.resolve("out.wav").toString()),
                    Stream.of(arguments))
                .toArray(String[]::new));
    return new Driver.Exit(status, out.toString(), err.toString());
  }

  private ShortBuffer written() throws Exception {
    try (AudioInputStream sound =
        AudioSystem.getAudioInputStream(folder.resolve("out.wav").toFile())) {
      return ByteBuffer.wrap(sound.readAllBytes()).order(ByteOrder.LITTLE_ENDIAN).asShortBuffer();
    }
  }

  @Test
  @Needs(Need.ONE_DRIVER)
  void lowTonesPassWithTheGainOfTheirTime() throws Exception {
    Driver.Exit exit = live(stereo().toString(), "--gain", "0.1=0.5", "--gain", "0.3=2");
    assertThat(exit.err()).isEmpty();
    assertThat(exit.out()).contains("latency: median", "times real time");
    ShortBuffer got = written();
    assertThat(got.remaining()).isEqualTo(2 * FRAMES);
    for (int i = 32; i < FRAMES; i++) {
      double gain = i < 800 ? 1 : i < 2_400 ? 0.5 : 2;
      assertThat(got.get(2 * i) / gain).isCloseTo(tone(100, i - DELAY), within(LOUD / 100.0));
      assertThat(got.get(2 * i + 1) / gain).isCloseTo(tone(170, i - DELAY), within(LOUD / 100.0));
    }
  }

  @Test
  @Needs(Need.ONE_DRIVER)
  void standardInputMayHoldBareSamplesAndLoudResultsAreClipped() throws Exception {
    byte[] constant = new byte[2 * 300];
    Arrays.fill(constant, (byte) 0x10);
    InputStream before = System.in;
    System.setIn(new ByteArrayInputStream(constant));
    try {
      assertThat(live("--raw", "100", "--gain", "2=100").status()).isZero();
    } finally {
      System.setIn(before);
    }
    ShortBuffer got = written();
    assertThat(got.remaining()).isEqualTo(300);
    assertThat(new short[] {got.get(199), got.get(200)}).containsExactly(0x1010, Short.MAX_VALUE);
  }

  @Test
  @Needs(Need.ONE_DRIVER)
  void aFileThatIsCutShortIsAnError() throws IOException {
    Path file = stereo();
    Files.write(file, Arrays.copyOf(Files.readAllBytes(file), 44 + 4 * 100));
    Driver.Exit exit = live(file.toString());
    assertThat(exit.status()).isEqualTo(2);
    assertThat(exit.err()).contains("ends after 100 of its 4000 frames");
  }

  @Test
  @Needs(Need.ONE_DRIVER)
  void aLongChunkMayStandBeforeTheFormat() throws Exception {
    byte[] plain = Files.readAllBytes(stereo());
    int junk = 100_001;
    ByteBuffer bytes =
        ByteBuffer.allocate(plain.length + 8 + junk + 1).order(ByteOrder.LITTLE_ENDIAN);
    bytes.put(plain, 0, 12).put(new byte[] {'J', 'U', 'N', 'K'}).putInt(junk);
    bytes.put(new byte[junk + 1]).put(plain, 12, plain.length - 12).putInt(4, bytes.limit() - 8);
    Driver.Exit exit = live(Files.write(folder.resolve("junk.wav"), bytes.array()).toString());
    assertThat(exit.err()).isEmpty();
    assertThat(written().remaining()).isEqualTo(2 * FRAMES);
  }

  @ParameterizedTest
  @CsvSource({
    "missing.wav, --block=1, there is no file",
    "text.wav, --block=1, is no WAV file",
    "empty.wav, --block=1, is empty",
    "head.wav, --block=1, has a broken head",
    "padded.wav, --block=1, has frames of 8 bytes",
    "out.wav, --block=1, would overwrite",
    "in.wav, --block=0, --block needs",
    "in.wav, --gain=loud, SECONDS=FACTOR",
    "in.wav, --cutoff=4000, half the rate",
    "in.wav, --cutoff=NaN, half the rate",
    "in.wav, --raw=0, positive rate"
  })
  void badInputIsNamed(String file, String option, String message) throws IOException {
    Files.write(folder.resolve("head.wav"), Arrays.copyOf(Files.readAllBytes(stereo()), 25));
    byte[] padded = Files.readAllBytes(stereo());
    padded[32] = 8;
    padded[34] = 24;
    Files.write(folder.resolve("padded.wav"), padded);
    Files.writeString(folder.resolve("text.wav"), "These are words, and no sound.");
    Files.writeString(folder.resolve("empty.wav"), "");
    Files.writeString(folder.resolve("out.wav"), "older");
    Driver.Exit exit = live(folder.resolve(file).toString(), option);
    assertThat(exit.status()).isEqualTo(2);
    assertThat(exit.err()).startsWith("error: ").contains(message);
    assertThat(folder.resolve("out.wav")).hasContent("older");
  }
}
