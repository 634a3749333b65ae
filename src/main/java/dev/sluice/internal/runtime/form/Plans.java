package dev.sluice.internal.runtime.form;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.ir.Input;
import dev.sluice.internal.compiler.ir.Parameter;
import dev.sluice.internal.compiler.ir.Storage;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.transform.chunk.ChunkLayout;
import dev.sluice.internal.compiler.transform.chunk.Frame;
import dev.sluice.internal.compiler.transform.chunk.Job;
import dev.sluice.internal.compiler.transform.chunk.Planner;
import dev.sluice.internal.compiler.transform.chunk.Role;
import dev.sluice.internal.driver.CommandQueue;
import dev.sluice.internal.driver.KernelValue;
import dev.sluice.internal.driver.Memory;
import dev.sluice.internal.driver.Range;
import dev.sluice.internal.driver.call.Link;
import dev.sluice.internal.memory.Scratch;
import dev.sluice.internal.runtime.ring.Processor;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * Runs planners, and keeps their plans. A plan depends on no streamed data, so a later launch with
 * the same arguments finds it again.
 */
public final class Plans {
  private static final long MOST_BYTES = 256 << 20;
  private static final int MOST_PLANS = 8192;
  private static final List<Role> MEMORY = List.of(Role.JOB, Role.FRAME, Role.PLAN, Role.MARKS);

  /**
   * The control's state at the start of every so many ticks of a batch.
   *
   * @param shortPort the port whose ring ends the batch, or -1
   * @param leaves whether the loop ends in the tick after the batch
   * @param repeats whether the batch ends because the stage stores to a place again
   */
  public record Plan(
      Memory table, long ticks, long spacing, boolean repeats, boolean leaves, int shortPort) {}

  private final Map<List<Object>, Plan> kept = new LinkedHashMap<>(16, 0.75f, true);
  private long bytes;

  /**
   * Returns the plan for a job that says where the loop is, what its ports allow, and how the plan
   * is to be spaced.
   *
   * @param planning the processor for which the program is built
   */
  public Plan of(
      Planner.Result planner,
      ChunkLayout loop,
      BuiltKernels program,
      Processor planning,
      Processor processor,
      Mailbox mailbox,
      StageArguments arguments) {
    Frame job = loop.stage.job;
    ByteBuffer words = Scratch.bytes(job.bytes());
    for (Object word : planner.words()) {
      job.put(words, word, mailbox.get(word));
    }
    ByteBuffer variables = Scratch.bytes(Math.max(1, mailbox.variables.capacity()));
    for (Value variable : requireNonNull(planner.variables().get((int) mailbox.get(Job.SITE)))) {
      int offset = (int) loop.stage.state.offset(variable);
      variables.put(offset, mailbox.variables, offset, Storage.bytes(variable.type));
    }
    long largest =
        planner.buffers().stream()
            .mapToLong(buffer -> arguments.bytes(BuiltKernels.number(buffer)))
            .max()
            .orElse(0);
    long places = Math.min(Planner.PLACES, Long.highestOneBit(2 * Math.max(128, largest)));
    Map<Role, KernelValue> own = new EnumMap<>(Map.of(Role.FRAME_START, KernelValue.ofLong(0)));
    Function<Parameter, KernelValue> values = arguments.with(own);
    List<KernelValue> numbers =
        program.arguments(
            Planner.NAME,
            parameter ->
                parameter instanceof Input && BuiltKernels.role(parameter) != Role.PLACES
                    ? values.apply(parameter)
                    : KernelValue.Null.POINTER);
    return kept.computeIfAbsent(
        List.of(loop, processor, words, variables, numbers),
        key -> {
          own.put(Role.PLACES, KernelValue.ofLong(places));
          Plan plan =
              run(
                  loop,
                  planning,
                  processor,
                  List.of(words, variables),
                  planner.buffers().size() * places,
                  taken -> {
                    IntStream.range(0, taken.size())
                        .forEach(i -> own.put(MEMORY.get(i), taken.get(i)));
                    program.launch(
                        planning.queue(), Planner.NAME, values, Range.linear(1, 1), Link.NONE);
                  });
          bytes += plan.table.bytes();
          return plan;
        });
  }

  /** The launch gets the {@link #MEMORY}, of which the inputs are the first. */
  private static Plan run(
      ChunkLayout loop,
      Processor planning,
      Processor processor,
      List<ByteBuffer> inputs,
      long places,
      Consumer<List<Memory>> launch) {
    Frame job = loop.stage.job;
    CommandQueue queue = planning.queue();
    List<Memory> taken = new ArrayList<>();
    try {
      for (ByteBuffer input : inputs) {
        taken.add(planning.pool.take(input.capacity()));
        queue.store(taken.get(taken.size() - 1), 0, input);
      }
      Memory table = planning.pool.take(job.get(inputs.get(0), Job.ENTRIES) * loop.entry.bytes());
      taken.add(table);
      Memory marks = planning.pool.take(Math.max(16, places / 8));
      taken.add(marks);
      queue.zero(marks, 0, marks.bytes(), Link.NONE);
      launch.accept(taken);
      ByteBuffer result = queue.fetch(taken.get(0), 0, (int) job.bytes());
      Memory own =
          processor
              .context
              .memories()
              .plain(Math.max(1, job.get(result, Job.ENTRIES)) * loop.entry.bytes());
      if (planning.equals(processor)) {
        queue.copy(table, 0, own, 0, own.bytes(), Link.NONE);
        queue.finish();
      } else {
        planning.copy(table, 0, processor, own, 0, own.bytes());
      }
      return new Plan(
          own,
          job.get(result, Job.TICKS),
          job.get(result, Job.SPACING),
          job.get(result, Job.REPEATS) != 0,
          job.get(result, Job.LEAVES) != 0,
          (int) job.get(result, Job.SHORT) - 1);
    } finally {
      queue.settle();
      taken.forEach(planning.pool::give);
    }
  }

  /** Drops the plans that were used longest ago. No round may be running. */
  public void trim() {
    for (Iterator<Plan> eldest = kept.values().iterator();
        bytes > MOST_BYTES || kept.size() > MOST_PLANS;
        eldest.remove()) {
      Memory table = eldest.next().table;
      bytes -= table.bytes();
      table.close();
    }
  }

  public void release() {
    kept.values().forEach(plan -> plan.table.close());
    kept.clear();
  }
}
