package dev.sluice.cli;

import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import javax.sound.sampled.AudioFormat;
import javax.sound.sampled.AudioInputStream;
import javax.sound.sampled.AudioSystem;
import javax.sound.sampled.UnsupportedAudioFileException;

/** Opens sounds as signed samples of 16 bits, with the low byte first. */
final class Sounds {
  private static final int MOST_TRACKS = 8;
  private static final int HEAD_BYTES = 12;
  private static final int CHUNK_HEAD_BYTES = 8;
  private static final int FRAME_BYTES_AT = 12;

  /** Tags and pictures may stand before the samples, and each of Java's readers starts over. */
  private static final int MOST_BYTES_BEFORE = 16 << 20;

  private Sounds() {}

  private static AudioFormat format(float rate, int tracks) {
    return new AudioFormat(rate, Short.SIZE, tracks, true, false);
  }

  /** Takes the bytes for the samples of one track. */
  static AudioInputStream raw(InputStream bytes, int rate) {
    return new AudioInputStream(bytes, format(rate, 1), AudioSystem.NOT_SPECIFIED);
  }

  private static ByteBuffer next(InputStream bytes, int count) throws IOException {
    byte[] read = new byte[count];
    new DataInputStream(bytes).readFully(read);
    return ByteBuffer.wrap(read).order(ByteOrder.LITTLE_ENDIAN);
  }

  /** Java's readers ignore this field, and would take the padding of samples for sound. */
  private static int statedFrameBytes(InputStream marked) throws IOException {
    marked.mark(MOST_BYTES_BEFORE);
    marked.skipNBytes(HEAD_BYTES);
    ByteBuffer chunk = next(marked, CHUNK_HEAD_BYTES);
    while (!StandardCharsets.ISO_8859_1.decode(chunk).toString().startsWith("fmt ")) {
      long length = Integer.toUnsignedLong(chunk.getInt(Integer.BYTES));
      marked.skipNBytes(length + length % 2);
      chunk = next(marked, CHUNK_HEAD_BYTES);
    }
    marked.skipNBytes(FRAME_BYTES_AT);
    int frameBytes = Short.toUnsignedInt(next(marked, Short.BYTES).getShort());
    marked.reset();
    return frameBytes;
  }

  /** Reads the head of a WAV file. {@code name} stands for it in messages. */
  static AudioInputStream wav(InputStream bytes, String name) throws IOException {
    InputStream marked = new BufferedInputStream(bytes, MOST_BYTES_BEFORE);
    marked.mark(HEAD_BYTES);
    String head = new String(marked.readNBytes(HEAD_BYTES), StandardCharsets.ISO_8859_1);
    marked.reset();
    if (!head.matches("(?s)RIFF....WAVE")) {
      throw new WrongUsage(
          name
              + (head.isEmpty()
                  ? " is empty"
                  : " is no WAV file; for bare samples of 16 bits, give --raw RATE"));
    }
    try {
      int frameBytes = statedFrameBytes(marked);
      AudioInputStream sound = AudioSystem.getAudioInputStream(marked);
      AudioFormat own = sound.getFormat();
      if (own.getChannels() > MOST_TRACKS || !(own.getSampleRate() >= 1)) {
        throw new WrongUsage(
            name + " must have a rate and at most " + MOST_TRACKS + " tracks, but is " + own);
      }
      if (frameBytes != own.getFrameSize()) {
        throw new WrongUsage(
            name + " has frames of " + frameBytes + " bytes, which do not fit its format: " + own);
      }
      return AudioSystem.getAudioInputStream(format(own.getSampleRate(), own.getChannels()), sound);
    } catch (UnsupportedAudioFileException | EOFException | IllegalArgumentException e) {
      throw new WrongUsage(name + " has a broken head, or samples that are compressed");
    }
  }
}
