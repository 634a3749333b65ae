package dev.sluice.algorithms;

import static java.util.Objects.requireNonNull;

import dev.sluice.Command;
import dev.sluice.Event;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;

/**
 * Keeps the commands of the latest calls that have been made twice, as in a solver's loop.
 * Preparing a call takes several times as long as launching it. Thread-safe.
 */
final class Repeats {
  private static final int MOST = 16;

  /** A call's command, and the job that owns its spare buffers. */
  private record Kept(Job job, Command command) {}

  private final Kernels kernels;
  private final ReentrantLock lock = new ReentrantLock();
  private final Map<List<Object>, Optional<Kept>> calls = new LinkedHashMap<>(MOST, 0.75f, true);

  Repeats(Kernels kernels) {
    this.kernels = kernels;
  }

  /** Launches a call that is known by its arguments, unless it is new or another thread is here. */
  Optional<Event> launch(List<Object> call, Function<AlgorithmCommands, Command> make) {
    if (!lock.tryLock()) {
      return Optional.empty();
    }
    try {
      boolean isNew = !calls.containsKey(call);
      Optional<Kept> known = calls.computeIfAbsent(call, key -> Optional.empty());
      if (calls.size() > MOST) {
        forget(calls.keySet().iterator().next());
      }
      if (isNew) {
        return Optional.empty();
      }
      Kept kept = known.orElseGet(() -> prepare(make));
      calls.put(call, Optional.of(kept));
      return Optional.of(kept.command.launch());
    } finally {
      lock.unlock();
    }
  }

  private Kept prepare(Function<AlgorithmCommands, Command> make) {
    Job job = new Job(kernels);
    try {
      return new Kept(job, make.apply(AlgorithmCommands.in(job, Job::lasting)));
    } catch (RuntimeException e) {
      job.close();
      throw e;
    }
  }

  private void forget(List<Object> call) {
    requireNonNull(calls.remove(call)).ifPresent(kept -> kept.job.close());
  }

  void clear() {
    lock.lock();
    try {
      List.copyOf(calls.keySet()).forEach(this::forget);
    } finally {
      lock.unlock();
    }
  }
}
