package dev.sluice.internal.order;

import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The three rules that order two uses of the same bytes, and the one that keeps a buffer and its
 * sub-buffers apart.
 */
public final class Hazards {
  /** A rule. Tests leave one out, to prove that they would notice. */
  enum Rule {
    READ_AFTER_WRITE,
    WRITE_AFTER_READ,
    WRITE_AFTER_WRITE
  }

  static volatile Set<Rule> rules = EnumSet.allOf(Rule.class);

  private Hazards() {}

  /**
   * Returns the tasks that must end before one is sure to. Only a device's command needs no more
   * than its predecessors: the launch of an endless kernel also waits for the calls that it serves.
   */
  private static Stream<Task> openUpTo(Task task) {
    if (task.opensEnd) {
      return Stream.of(task);
    }
    return task.work instanceof Work.OnDevice || !task.openEnded
        ? task.openAhead.stream()
        : Stream.concat(Stream.of(task), task.openAhead.stream().filter(open -> open.opensEnd));
  }

  /** Gives their predecessors to tasks that are submitted together. */
  static void link(List<Task> together) {
    for (Task task : together) {
      task.predecessors = predecessors(task.accesses, task::usesOf);
      if (task.queueKey != null) {
        // Nothing tells when native channels are stuck.
        task.predecessors.removeIf(before -> mayRunBeside(task, before));
      }
      for (Task before : task.predecessors) {
        task.behindOpenEnded |= before.openEnded;
        task.isInDoubt |= before.isInDoubt;
      }
      if (task.behindOpenEnded) {
        task.openAhead =
            task.predecessors.stream()
                .flatMap(Hazards::openUpTo)
                .filter(open -> !open.hasEnded())
                .distinct()
                .toList();
      }
      task.openEnded |= task.behindOpenEnded;
    }
    // If one member of a pipeline cannot run, the others would wait for it for ever.
    if (together.size() > 1 && together.stream().noneMatch(task -> task.behindOpenEnded)) {
      List<Task> predecessors =
          together.stream().flatMap(task -> task.predecessors.stream()).distinct().toList();
      List<Access> inputs = together.stream().flatMap(task -> task.accesses.stream()).toList();
      for (Task task : together) {
        task.predecessors = predecessors;
        task.inputs = inputs;
        if (task.queueKey != null) {
          // Its own queue may hold it back, and no later command may change its inputs' fate until
          // then.
          task.accesses =
              Stream.concat(
                      task.accesses.stream(),
                      inputs.stream()
                          .filter(own -> own.mode().reads())
                          .map(own -> own.as(Access.Mode.READ)))
                  .distinct()
                  .toList();
        }
      }
    }
  }

  /**
   * Returns whether a command of this thread would wait for one whose end may depend on a later
   * command. The caller may know of some that they end by themselves.
   */
  public static boolean mayWaitForLater(Order order, List<Access> accesses, Predicate<Task> ends) {
    // A shared queue passes the mark on, though the driver needs nothing more to run its tasks.
    Predicate<Task> isOpen =
        task ->
            task.opensEnd
                && !task.hasEnded()
                && (task.queue == null || task.queueKey != null)
                && !ends.test(task);
    return waitsForAny(
        order,
        accesses,
        before -> isOpen.test(before) || before.openAhead.stream().anyMatch(isOpen));
  }

  /** Returns whether a failure has spoiled some ranges, or a check under way may yet do so. */
  public static boolean mayBeSpoiled(Order order, List<Access> accesses) {
    return waitsForAny(order, accesses, before -> before.isInDoubt) || order.isAnySpoiled(accesses);
  }

  /**
   * Returns whether a command that writes what some accesses read can still be cancelled, or fail
   * on the host, without spoiling some results as well.
   */
  public static boolean mayBeSpoiledWithout(
      Order order, List<Access> accesses, List<Access> results) {
    return waitsForAny(
        order,
        accesses.stream()
            .filter(own -> own.mode().reads())
            .map(own -> own.as(Access.Mode.READ))
            .toList(),
        before ->
            !before.isWithDriver() && !results.stream().allMatch(own -> writesAllOf(before, own)));
  }

  private static boolean writesAllOf(Task task, Access range) {
    return task.accesses.stream()
        .anyMatch(own -> own.mode().writes() && own.overlaps(range) && own.covers(range));
  }

  private static boolean waitsForAny(Order order, List<Access> accesses, Predicate<Task> wanted) {
    if (order.ledger.isEmpty) {
      return false;
    }
    Subtasks siblings = order.subtasks();
    AtomicBoolean found = new AtomicBoolean();
    order.locked(
        () -> {
          for (Task before :
              siblings == null
                  ? predecessors(accesses)
                  : predecessors(accesses, siblings::usesOf)) {
            if (wanted.test(before)) {
              found.set(true);
            }
          }
        });
    return found.get();
  }

  /** Returns the unfinished tasks that must end before one with these accesses starts. */
  static List<Task> predecessors(List<Access> accesses) {
    return predecessors(accesses, resource -> resource.uses);
  }

  private static List<Task> predecessors(
      List<Access> accesses, Function<Resource, Resource.Uses> known) {
    List<Task> found = new ArrayList<>(4);
    Set<Rule> applied = rules;
    for (Access access : accesses) {
      Resource.Uses uses = known.apply(access.resource());
      if (applied.contains(access.exclusive() ? Rule.WRITE_AFTER_WRITE : Rule.READ_AFTER_WRITE)) {
        collect(uses.writers, access, true, found);
      }
      if ((access.exclusive() || access.resource().hasParts)
          && applied.contains(Rule.WRITE_AFTER_READ)) {
        collect(uses.readers, access, access.exclusive(), found);
      }
    }
    return found;
  }

  private static void collect(
      List<Resource.Uses.Use> uses, Access access, boolean byRange, List<Task> found) {
    for (Resource.Uses.Use use : uses) {
      if (!use.task().hasEnded()
          && ((byRange && use.access().overlaps(access)) || use.access().crosses(access))
          && (found.size() > 16 || !found.contains(use.task()))) {
        found.add(use.task());
      }
    }
  }

  /**
   * Returns whether two tasks may be the ends of one channel, and only a guess at stored pointers
   * orders them.
   */
  static boolean mayRunBeside(Task task, Task before) {
    return arePeers(task, before)
        && task.accesses.stream()
            .filter(own -> own.mode() != Access.Mode.REACH)
            .noneMatch(
                own ->
                    before.accesses.stream()
                        .anyMatch(
                            other -> other.mode() != Access.Mode.REACH && own.conflicts(other)));
  }

  /** Launches of one kernel never run side by side. */
  private static boolean arePeers(Task task, Task other) {
    return task.isChannelEnd
        && other.isChannelEnd
        && (task.kernel == null || task.kernel != other.kernel);
  }

  /** Forgets the uses that this task stands for from now on, as it ends after them. */
  static void supersede(Task task) {
    for (Access access : task.accesses) {
      Resource.Uses uses = task.usesOf(access.resource());
      if (access.exclusive()) {
        Predicate<Resource.Uses.Use> isCovered =
            use ->
                use.task().hasEnded()
                    || (access.covers(use.access()) && !mayPass(task, access, use));
        uses.readers.removeIf(isCovered);
        uses.writers.removeIf(isCovered);
      } else if (!(task.work instanceof Work.OnDevice)) {
        uses.readers.removeIf(use -> use.task().hasEnded());
      }
    }
  }

  private static boolean mayPass(Task task, Access access, Resource.Uses.Use earlier) {
    return arePeers(task, earlier.task())
        && (access.mode() == Access.Mode.REACH || earlier.access().mode() == Access.Mode.REACH);
  }

  /** Forgets the readers that an enqueued reader stands for, as they are before it on its queue. */
  static void supersedeReaders(Task task) {
    for (Access access : task.accesses) {
      if (!access.exclusive()) {
        List<Resource.Uses.Use> readers = task.usesOf(access.resource()).readers;
        // Thousands of held tasks may follow its own entry.
        int own = 0;
        while (own < readers.size() && readers.get(own).task() != task) {
          own++;
        }
        readers
            .subList(0, own)
            .removeIf(
                use ->
                    use.task().hasEnded()
                        || (use.task().queue == task.queue && access.covers(use.access())));
      }
    }
  }

  /** Forgets a task's own reads, before it is recorded with more. */
  static void forget(Task task) {
    task.accesses.forEach(
        access -> task.usesOf(access.resource()).readers.removeIf(use -> use.task() == task));
  }

  static void record(Task task) {
    for (Access access : task.accesses) {
      access.resource().hasParts |= access.throughPart();
      task.usesOf(access.resource()).add(task, access);
    }
  }

  /** Returns why a task cannot run, if one of its inputs was spoiled by a failure. */
  static @Nullable RuntimeException refusal(Task task) {
    for (Access access : task.inputs) {
      RuntimeException refusal =
          access.mode().reads() ? access.resource().refusal(access, task.name) : null;
      if (refusal != null) {
        return refusal;
      }
    }
    return null;
  }

  /** Returns whether a task reads or overwrites anything that a failure has spoiled. */
  static boolean meetsSpoiled(Task task) {
    for (Access access : task.inputs) {
      if ((access.mode().reads() || access.mode() == Access.Mode.OVERWRITE)
          && access.resource().isSpoiled(access)) {
        return true;
      }
    }
    return false;
  }

  static void succeed(Task task) {
    for (Access access : task.accesses) {
      if (access.mode() == Access.Mode.OVERWRITE) {
        access.resource().heal(access);
      }
    }
  }

  static void fail(Task task, RuntimeException failure) {
    RuntimeException first = Failures.root(failure);
    for (Access access : task.accesses) {
      if (access.mode().writes()) {
        access.resource().spoil(access, task.name, first);
      }
    }
  }

  /**
   * Ends a part of a running task. Returns its failure: that of a spoiled input, or else its own.
   */
  static @Nullable RuntimeException endPart(Task part, @Nullable RuntimeException own) {
    RuntimeException refusal = refusal(part);
    RuntimeException failure = refusal != null ? refusal : own;
    if (failure == null) {
      succeed(part);
    } else {
      fail(part, failure);
    }
    return failure;
  }
}
