package dev.sluice.internal.runtime.form;

import dev.sluice.internal.compiler.transform.chunk.Frame;
import dev.sluice.internal.compiler.transform.chunk.Job;
import dev.sluice.internal.compiler.transform.chunk.StageLayout;
import dev.sluice.internal.driver.CommandQueue;
import dev.sluice.internal.driver.Memory;
import dev.sluice.internal.driver.call.Link;
import dev.sluice.internal.runtime.ring.Processor;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A stage's {@link Job} on one processor, with the host's copies of it and of the stage's
 * variables. Its transfers do not block.
 */
public final class Mailbox {
  public final Memory memory;

  /** The stage's variables, as of the latest {@link #collect}. */
  public final ByteBuffer variables;

  private final Frame job;
  private final Processor processor;
  private final ByteBuffer words;

  /** A GPU's driver would wait for each transfer from memory that is not pinned. */
  private final @Nullable Memory pinned;

  public Mailbox(StageLayout layout, Processor processor) {
    this.processor = processor;
    job = layout.job;
    int bytes = (int) job.bytes();
    pinned =
        processor.device().runsOnHost()
            ? null
            : processor.context.memories().pinned(bytes + layout.variableBytes);
    ByteBuffer host =
        pinned == null
            ? ByteBuffer.allocateDirect(bytes + layout.variableBytes)
            : pinned.pinned(0, bytes + layout.variableBytes);
    words = host.slice(0, bytes).order(ByteOrder.nativeOrder());
    variables = host.slice(bytes, layout.variableBytes).order(ByteOrder.nativeOrder());
    memory = processor.pool.take(bytes);
  }

  public long get(Object word) {
    return job.get(words, word);
  }

  public void put(Object word, long value) {
    job.put(words, word, value);
  }

  public void send(CommandQueue queue) {
    queue.write(memory, 0, words, Link.NONE);
  }

  public void receive(CommandQueue queue) {
    queue.read(memory, 0, words, Link.NONE);
  }

  /** Receives the job, and the variables from their place in the arena. */
  public void collect(CommandQueue queue, long frame) {
    receive(queue);
    if (variables.capacity() > 0) {
      queue.read(processor.memory(), frame, variables, Link.NONE);
    }
  }

  public void release() {
    processor.pool.give(memory);
    Optional.ofNullable(pinned).ifPresent(Memory::close);
  }
}
