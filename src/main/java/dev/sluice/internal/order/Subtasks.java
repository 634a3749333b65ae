package dev.sluice.internal.order;

import static java.util.Objects.requireNonNull;

import dev.sluice.error.DependencyException;
import dev.sluice.internal.order.lock.OrderLock;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A task that submits others in its own place in the order, for as long as it likes.
 *
 * <p>The parent declares all that its subtasks use, so later commands wait for it as for any task.
 * It waits for nothing itself. Each subtask waits for the earlier subtasks, and for the commands
 * before the parent, as if it had been submitted right after those. The {@link OrderLock} guards
 * it.
 */
public final class Subtasks {
  /** No more should be unfinished. A parent among them counts for a quarter of that. */
  private static final int MOST_LOAD = 1024;

  /** A copy on the host of so many bytes counts as one more task. */
  private static final int BYTES_OF_A_TASK = 512 << 10;

  /** Those to which this thread's commands go, with one for each order at most. */
  private static final ThreadLocal<List<Subtasks>> ENTERED = ThreadLocal.withInitial(List::of);

  /** How many subtasks there have been with this one, and what it adds to the load. */
  record Place(long number, int weight) {}

  final Task parent;
  final Map<Task, Place> unfinished = new LinkedHashMap<>();

  /** The latest task on each queue of its own; see {@link TaskQueues#lineUp}. */
  final Map<Object, Task> latestByKey = new HashMap<>();

  /** Whether it has submitted its last, so that nothing is left to cancel. */
  boolean isEnding;

  private final Order order;
  private final Set<Resource> held;
  private final Map<Resource, Resource.Uses> uses = new HashMap<>();
  private volatile int load;
  private volatile long submitted;

  /** The number of the latest subtask that has ended, and may have done something. */
  private long latestNotRefused;

  private @Nullable RuntimeException firstFailure;
  private @Nullable Runnable whenLighter;

  Subtasks(Order order, String name, List<Access> accesses, boolean openChannels) {
    this.order = order;
    // A subtask may read what a later one overwrites.
    List<Access> declared =
        accesses.stream()
            .map(own -> own.mode() == Access.Mode.OVERWRITE ? own.as(Access.Mode.WRITE) : own)
            .toList();
    parent =
        new Task(name, declared, Work.Driven.IDLE).failingInParts().withOpenChannels(openChannels);
    parent.measuredAs(Map.of());
    parent.subtasks = this;
    held = parent.accesses.stream().map(Access::resource).collect(Collectors.toSet());
  }

  /** Returns the subtasks of an order to which this thread's commands go, if there are any. */
  static @Nullable Subtasks entered(Order order) {
    for (Subtasks own : ENTERED.get()) {
      if (own.order == order) {
        return own;
      }
    }
    return null;
  }

  /** Returns whether this thread submits for a parent that got a resource before it was closed. */
  static boolean keepOpen(Resource resource) {
    return ENTERED.get().stream().anyMatch(own -> own.held.contains(resource));
  }

  /** Runs code whose commands become subtasks of these parents, each of another order. */
  public static void within(List<Subtasks> parents, Runnable submit) {
    List<Subtasks> before = ENTERED.get();
    ENTERED.set(parents);
    try {
      submit.run();
    } finally {
      ENTERED.set(before);
    }
  }

  public Task parent() {
    return parent;
  }

  /** Returns how many subtasks there have been. */
  public long submitted() {
    return submitted;
  }

  public boolean isFull() {
    return load >= MOST_LOAD;
  }

  /**
   * Returns how many subtasks in a row, up to the first unfinished one, did nothing because of an
   * earlier failure.
   */
  public long refusedInARow() {
    long[] count = {0};
    order.locked(
        () -> {
          long ended =
              unfinished.isEmpty() ? submitted : unfinished.values().iterator().next().number - 1;
          count[0] = Math.max(0, ended - latestNotRefused);
        });
    return count[0];
  }

  /** Takes over what the parent would wait for. It comes before the parent is recorded. */
  void inherit() {
    held.forEach(resource -> uses.put(resource, parent.usesOf(resource).copy()));
  }

  Resource.Uses usesOf(Resource resource) {
    return uses.computeIfAbsent(resource, key -> new Resource.Uses());
  }

  /** Returns the subtasks that use a temporary resource, and forgets it. */
  List<Task> close(Resource resource) {
    Resource.Uses own = held.contains(resource) ? null : uses.remove(resource);
    return own == null ? List.of() : own.take();
  }

  /** Makes a task a subtask. No pointer that a later command stores can concern it. */
  void adopt(Task task) {
    task.siblings = this;
    Predicate<Access> isLater = access -> access.isGuessed() && !held.contains(access.resource());
    if (task.accesses.stream().anyMatch(isLater)) {
      task.accesses = task.accesses.stream().filter(isLater.negate()).toList();
      task.inputs = task.inputs.stream().filter(isLater.negate()).toList();
    }
  }

  @SuppressWarnings("NonAtomicVolatileUpdate") // Only the lock's holder writes.
  void add(Task task) {
    long copied = task.work instanceof Work.OnHost ? task.bytes / BYTES_OF_A_TASK : 0;
    int weight = task.subtasks != null ? MOST_LOAD / 4 : 1 + (int) Math.min(MOST_LOAD, copied);
    unfinished.put(task, new Place(++submitted, weight));
    load += weight;
  }

  @SuppressWarnings("NonAtomicVolatileUpdate") // Only the lock's holder writes.
  void ended(Task task) {
    Place place = requireNonNull(unfinished.remove(task));
    load -= place.weight;
    parent.nanosOfSubtasks += task.failure == null ? task.workNanos() : 0;
    if (!wasRefused(task)) {
      latestNotRefused = Math.max(latestNotRefused, place.number);
    }
    firstFailure = Failures.moreTelling(firstFailure, task.failure);
    Runnable action = whenLighter;
    if (action != null && load <= MOST_LOAD / 2) {
      whenLighter = null;
      action.run();
    }
  }

  /** A task that fails in parts may have run its other parts. */
  private static boolean wasRefused(Task task) {
    return task.failure instanceof DependencyException
        && (task.subtasks != null ? task.subtasks.latestNotRefused == 0 : task.partFailure == null);
  }

  /** Runs an action under the lock when there is room for many more. */
  public void whenHalfEmpty(Runnable action) {
    order.locked(
        () -> {
          if (load <= MOST_LOAD / 2) {
            action.run();
          } else {
            whenLighter = action;
            order.haveEnded(List.copyOf(unfinished.keySet()));
          }
        });
  }

  /** Runs an action under the lock when all so far have ended. */
  public void whenDone(Runnable action) {
    order.locked(() -> order.afterAll(List.copyOf(unfinished.keySet()), action));
  }

  /**
   * Ends the parent after its subtasks and its predecessors. A failure of its own, or a
   * cancellation, spoils all that it writes. Else it takes the first failure of a subtask, and
   * spoils no more than those have.
   */
  public void end(@Nullable RuntimeException own) {
    whenDone(
        () -> {
          isEnding = true;
          order.afterAll(parent.predecessors, () -> order.finish(parent, outcome(own)));
        });
  }

  private @Nullable RuntimeException outcome(@Nullable RuntimeException own) {
    uses.clear();
    latestByKey.clear();
    if (own != null) {
      Optional.ofNullable(firstFailure).ifPresent(order.failures()::note);
      return own;
    }
    return firstFailure == null ? null : parent.failingPartlyBy(firstFailure);
  }
}
