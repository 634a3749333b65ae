package dev.sluice.cli;

import dev.sluice.samples.LiveFilter;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.ShortBuffer;
import java.util.Locale;
import java.util.NavigableMap;
import java.util.Objects;
import javax.sound.sampled.AudioInputStream;

/**
 * The bytes of a sound after a {@link LiveFilter}, which gets each block as soon as it is there.
 */
final class FilteredSound extends InputStream {
  private static final int MOST_MICROS = 1_000_000;

  private final AudioInputStream source;
  private final LiveFilter filter;
  private final NavigableMap<Long, Float> gains;
  private final int frameBytes;
  private final ByteBuffer block;

  /** How many blocks have taken each number of microseconds, so that memory stays flat. */
  private final long[] latencies = new long[MOST_MICROS + 1];

  private long blocks;
  private long frames;
  private long nanos;

  /** {@code gains} has the frames at which the gain changes. */
  FilteredSound(
      AudioInputStream source,
      LiveFilter filter,
      NavigableMap<Long, Float> gains,
      int blockFrames) {
    this.source = source;
    this.filter = filter;
    this.gains = gains;
    frameBytes = source.getFormat().getFrameSize();
    block = ByteBuffer.allocate(blockFrames * frameBytes).order(ByteOrder.LITTLE_ENDIAN).limit(0);
  }

  long frames() {
    return frames;
  }

  private boolean hasMore() throws IOException {
    while (!block.hasRemaining()) {
      long untilChange =
          Objects.requireNonNullElse(gains.higherKey(frames), Long.MAX_VALUE) - frames;
      int most = (int) Math.min(block.capacity() / frameBytes, untilChange) * frameBytes;
      int bytes = source.read(block.array(), 0, most);
      if (bytes < 0) {
        return false;
      }
      if (bytes > 0) {
        process(block.position(0).limit(bytes).asShortBuffer());
        frames += bytes / frameBytes;
      }
    }
    return true;
  }

  private void process(ShortBuffer view) {
    short[] samples = new short[view.remaining()];
    view.get(0, samples);
    long start = System.nanoTime();
    Float gain = gains.get(frames);
    if (gain != null) {
      filter.setGain(gain);
    }
    filter.process(samples);
    long took = System.nanoTime() - start;
    view.put(0, samples);
    latencies[(int) Math.min(MOST_MICROS, took / 1000)]++;
    nanos += took;
    blocks++;
  }

  @Override
  public int read() throws IOException {
    return hasMore() ? Byte.toUnsignedInt(block.get()) : -1;
  }

  @Override
  public int read(byte[] target, int from, int most) throws IOException {
    if (!hasMore()) {
      return -1;
    }
    int bytes = Math.min(most, block.remaining());
    block.get(target, from, bytes);
    return bytes;
  }

  private double percentileMillis(int percent) {
    int micros = 0;
    for (long seen = latencies[0]; 100 * seen < percent * blocks; seen += latencies[micros]) {
      micros++;
    }
    return micros / 1e3;
  }

  /** Returns the latency and the throughput, without the time spent on input and output. */
  String report() {
    double perSecond = (double) frames * 1e9 / (double) nanos;
    return String.format(
        Locale.ROOT,
        "latency: median %.3f ms, 99th percentile %.3f ms, of %d blocks%n"
            + "throughput: %,.0f samples/s, which is %.1f times real time",
        percentileMillis(50),
        percentileMillis(99),
        blocks,
        perSecond * source.getFormat().getChannels(),
        perSecond / source.getFormat().getFrameRate());
  }
}
