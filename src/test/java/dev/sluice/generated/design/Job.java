package dev.sluice.generated.design;

import java.io.Serializable;
import java.util.List;

/**
 * The launches of one network of kernels. Its result is the content of its buffers after them.
 *
 * @param kernels the names of its kernels, with each writer of a channel before its reader
 * @param capacity no channel ever holds more elements, even if each kernel runs to its end before
 *     the next starts
 */
public record Job(List<String> kernels, List<Buffer> buffers, List<Launch> launches, int capacity)
    implements Serializable {

  public Job with(List<Launch> others) {
    return new Job(kernels, buffers, others, capacity);
  }
}
