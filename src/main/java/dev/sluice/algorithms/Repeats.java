package dev.sluice.algorithms;

import static java.util.Objects.requireNonNull;

import dev.sluice.Command;
import dev.sluice.Event;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * Keeps the commands of the latest calls that have been made twice, as in a solver's loop.
 * Preparing a call takes several times as long as launching it. Thread-safe, by the monitor of its
 * {@link Kernels}.
 */
final class Repeats {
  private static final int MOST = 16;

  /** A call's commands, and the job that owns their spare buffers. */
  private record Kept(Job job, Command command) {}

  private final Kernels kernels;
  private final Map<List<Object>, Optional<Kept>> calls = new LinkedHashMap<>(MOST, 0.75f, true);

  Repeats(Kernels kernels) {
    this.kernels = kernels;
  }

  /** Launches a call that is known by its arguments, unless it is new. */
  Optional<Event> launch(List<Object> call, Consumer<Job> work) {
    synchronized (kernels) {
      boolean isNew = !calls.containsKey(call);
      Optional<Kept> known = calls.computeIfAbsent(call, key -> Optional.empty());
      if (calls.size() > MOST) {
        forget(calls.keySet().iterator().next());
      }
      if (isNew) {
        return Optional.empty();
      }
      Kept kept = known.orElseGet(() -> prepare(work));
      calls.put(call, Optional.of(kept));
      return Optional.of(kept.command.launch());
    }
  }

  private Kept prepare(Consumer<Job> work) {
    Job job = new Job(kernels, true);
    try {
      work.accept(job);
      return new Kept(job, job.command());
    } catch (RuntimeException e) {
      job.close();
      throw e;
    }
  }

  private void forget(List<Object> call) {
    requireNonNull(calls.remove(call)).ifPresent(kept -> kept.job.close());
  }

  /** Forgets all, as a program that they may use is about to close. */
  void clear() {
    List.copyOf(calls.keySet()).forEach(this::forget);
  }
}
