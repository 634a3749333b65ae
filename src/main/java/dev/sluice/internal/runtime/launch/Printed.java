package dev.sluice.internal.runtime.launch;

import dev.sluice.internal.compiler.bounds.CheckTable;
import dev.sluice.internal.compiler.bounds.Prints;
import dev.sluice.internal.compiler.bounds.report.PrintFormat;
import dev.sluice.internal.driver.CommandQueue;
import dev.sluice.internal.driver.Memory;
import dev.sluice.internal.memory.Pool;
import dev.sluice.internal.memory.Scratch;
import dev.sluice.internal.order.Resource;
import java.nio.ByteBuffer;
import java.nio.LongBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The buffers into which a program's kernels print, and the way to the user's consumer.
 * Thread-safe.
 */
final class Printed {
  private static final Logger LOG = LoggerFactory.getLogger(Printed.class);

  /** The launches that print into the common buffer take turns with it. */
  final Resource turns = new Resource("the output of printf");

  private final CheckTable table;
  private final Consumer<String> consumer;
  private final Memory common;

  /** Stages run beside other kernels, so each has a buffer of its own. */
  private final Map<String, Memory> ofStages = new HashMap<>();

  Printed(
      CheckTable table, Consumer<String> consumer, List<String> stages, Supplier<Memory> empty) {
    this.table = table;
    this.consumer = consumer;
    common = empty.get();
    stages.forEach(stage -> ofStages.put(stage, empty.get()));
  }

  Memory memory(String kernel) {
    return ofStages.getOrDefault(kernel, common);
  }

  /** Hands over what a kernel has printed. No kernel may be running on its buffer. */
  void drain(String kernel, CommandQueue queue) {
    Memory memory = memory(kernel);
    ByteBuffer counts = queue.fetch(memory, 0, Long.BYTES);
    int used = counts.getInt(0);
    int lost = counts.getInt(Integer.BYTES);
    if (used == 0) {
      return;
    }
    LongBuffer words = queue.fetch(memory, Long.BYTES, used * Long.BYTES).asLongBuffer();
    queue.store(memory, 0, Scratch.bytes(Long.BYTES));
    try {
      while (words.hasRemaining()) {
        PrintFormat.Call call = table.print((int) words.get());
        consumer.accept(call.format().text(call, words));
      }
    } catch (RuntimeException e) {
      LOG.error(
          "the consumer of printf has thrown, so the rest of this output of '{}' is lost",
          kernel,
          e);
    }
    if (lost != 0) {
      LOG.warn(
          "{} calls of printf in '{}' are lost, as a launch has room for {} MiB",
          Integer.toUnsignedString(lost),
          kernel,
          Prints.BYTES >> 20);
    }
  }

  void release(Pool pool) {
    pool.give(common);
    ofStages.values().forEach(pool::give);
  }
}
