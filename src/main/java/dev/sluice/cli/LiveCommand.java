package dev.sluice.cli;

import dev.sluice.Sluice;
import dev.sluice.samples.LiveFilter;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.sound.sampled.AudioFileFormat;
import javax.sound.sampled.AudioFormat;
import javax.sound.sampled.AudioInputStream;
import javax.sound.sampled.AudioSystem;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code sluice live}. */
@CommandLine.Command(
    name = "live",
    description =
        "Runs a sample that streams a sound through channel kernels while it changes their gain."
            + " Prints the latency and the throughput.")
final class LiveCommand extends Subcommand {
  private static final int MOST_FRAMES = 1 << 20;
  private static final String NUMBER = "(\\d{1,9}(?:\\.\\d*)?|\\.\\d+)";
  private static final Pattern GAIN = Pattern.compile(NUMBER + "=" + NUMBER);

  @Parameters(
      arity = "0..1",
      paramLabel = "SOUND",
      description = "A WAV file. The default is -, for standard input.")
  Path input = Path.of("-");

  @Option(
      names = "--out",
      paramLabel = "FILE",
      description = "The WAV file to write. The default is out/live.wav.")
  Path output = Path.of("out", "live.wav");

  @Option(
      names = "--gain",
      paramLabel = "SECONDS=FACTOR",
      description =
          "Sets the gain from that time on. You may repeat this option. The default is 1=0.5 and"
              + " 2=1.")
  List<String> gains = List.of("1=0.5", "2=1");

  @Option(
      names = "--cutoff",
      paramLabel = "HZ",
      description =
          "The highest frequency that the filter passes. The default is an eighth of the sample"
              + " rate.")
  @Nullable Double cutoff;

  @Option(
      names = "--block",
      paramLabel = "FRAMES",
      description = "The number of frames that are sent at a time. The default is 256.")
  int block = 256;

  @Option(
      names = "--raw",
      paramLabel = "RATE",
      description = "Reads one track of raw 16-bit little-endian samples at this sample rate.")
  @Nullable Integer rawRate;

  @Mixin DeviceFlags where = new DeviceFlags();

  private static void require(boolean condition, String message) {
    if (!condition) {
      throw new WrongUsage(message);
    }
  }

  @Override
  public Integer call() throws IOException {
    require(
        block >= 1 && block <= MOST_FRAMES,
        "--block needs from 1 to " + MOST_FRAMES + " frames, and not " + block);
    require(rawRate == null || rawRate > 0, "--raw needs a positive rate, and not " + rawRate);
    require(!Files.isDirectory(output), "--out needs a file, and " + output + " is a folder");
    if (input.toString().equals("-")) {
      filter(System.in, "standard input");
      return 0;
    }
    require(Files.exists(input) && !Files.isDirectory(input), "there is no file " + input);
    require(
        !Files.exists(output) || !Files.isSameFile(input, output),
        "--out would overwrite the sound while it is read");
    try (InputStream bytes = Files.newInputStream(input)) {
      filter(bytes, input.toString());
    }
    return 0;
  }

  private void filter(InputStream bytes, String name) throws IOException {
    AudioInputStream sound = rawRate == null ? Sounds.wav(bytes, name) : Sounds.raw(bytes, rawRate);
    AudioFormat format = sound.getFormat();
    double rate = format.getFrameRate();
    double highest = cutoff == null ? rate / 8 : cutoff;
    require(
        highest >= rate / 1e6 && highest < rate / 2,
        "--cutoff must lie between 0 and half the rate, which is " + rate / 2 + " Hz");
    NavigableMap<Long, Float> changes = changes(rate);
    Files.createDirectories(output.toAbsolutePath().resolve("..").normalize());
    try (Sluice cl = where.builder().open();
        LiveFilter filter = new LiveFilter(cl, format.getChannels(), highest / rate, block)) {
      FilteredSound filtered = new FilteredSound(sound, filter, changes, block);
      AudioSystem.write(
          new AudioInputStream(filtered, format, AudioSystem.NOT_SPECIFIED),
          AudioFileFormat.Type.WAVE,
          output.toFile());
      require(filtered.frames() > 0, name + " has no samples");
      // A program that writes to a pipe cannot know the length, and puts any into the head.
      require(
          !Files.isRegularFile(input) || filtered.frames() >= sound.getFrameLength(),
          String.format(
              "%s ends after %d of its %d frames; %s has those",
              name, filtered.frames(), sound.getFrameLength(), output));
      out().println("device: " + cl.device() + "\n" + filtered.report() + "\nwrote " + output);
    }
  }

  /** Returns the gains by the frames from which they count. */
  private NavigableMap<Long, Float> changes(double rate) {
    NavigableMap<Long, Float> changes = new TreeMap<>();
    for (String gain : gains) {
      Matcher parts = GAIN.matcher(gain);
      require(parts.matches(), "--gain needs SECONDS=FACTOR, such as 1.5=0.25, and not " + gain);
      changes.put(
          Math.round(Double.parseDouble(parts.group(1)) * rate), Float.parseFloat(parts.group(2)));
    }
    return changes;
  }
}
