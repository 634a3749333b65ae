package dev.sluice.algorithms;

import static dev.sluice.type.ElementType.UCHAR;

import dev.sluice.Command;
import dev.sluice.DeviceBuffer;
import dev.sluice.Program;
import dev.sluice.Scope;
import dev.sluice.Sluice;
import dev.sluice.error.BuildException;
import dev.sluice.error.UsageException;
import dev.sluice.type.ElementType;
import java.util.ArrayList;
import java.util.List;

/**
 * The commands of one algorithm, and the spare buffers that they need. Where a kernel could not
 * take a buffer, or would read what it has written, it gets a copy. One thread owns it.
 */
final class Job implements AutoCloseable {
  private record Written(DeviceBuffer<?> buffer, boolean inStep) {}

  final Kernels kernels;
  final Sluice cl;
  private final List<Command> commands = new ArrayList<>();
  private final List<Command> copiesBack = new ArrayList<>();
  private final List<Written> written = new ArrayList<>();
  private final List<DeviceBuffer<?>> spares = new ArrayList<>();
  private final List<Kernels.Lease> programs = new ArrayList<>();

  Job(Kernels kernels) {
    this.kernels = kernels;
    cl = kernels.cl;
  }

  static void requireSize(String what, DeviceBuffer<?> buffer, long size) {
    if (buffer.size() != size) {
      throw new UsageException(what + " needs " + size + " element(s), but is " + buffer);
    }
  }

  /** Refuses more elements than a uint can number. */
  static void requireCountable(long count) {
    if (count > 0xFFFFFFFFL) {
      throw new UsageException("this algorithm takes fewer than 2^32 elements, and not " + count);
    }
  }

  /**
   * Returns what the kernels write, and may read first. Targets come before sources.
   *
   * @param inStep whether each element is written only after the sources' at its index were read
   */
  <A> DeviceBuffer<A> target(DeviceBuffer<A> given, boolean inStep) {
    if (written.stream().anyMatch(other -> other.buffer.overlaps(given))) {
      throw new UsageException("the two buffers that this algorithm writes overlap");
    }
    written.add(new Written(given, inStep));
    if (!isPinned(given)) {
      return given;
    }
    DeviceBuffer<A> copy = copyOf(given);
    copiesBack.add(cl.copy(copy, given));
    return copy;
  }

  /** Returns what the kernels read, either in step with the targets or at any index. */
  <A> DeviceBuffer<A> source(DeviceBuffer<A> given, boolean inStep) {
    for (Written target : written) {
      if (target.buffer.overlaps(given)
          && !(inStep && target.inStep && target.buffer.as(UCHAR).equals(given.as(UCHAR)))) {
        return copyOf(given);
      }
    }
    return isPinned(given) ? copyOf(given) : given;
  }

  /** An empty slice has no alignment to miss. */
  private static boolean isPinned(DeviceBuffer<?> buffer) {
    return !buffer.slice(0, 0).fitsKernels();
  }

  <A> DeviceBuffer<A> copyOf(DeviceBuffer<A> given) {
    DeviceBuffer<A> copy = spare(given.type(), given.size());
    add(cl.copy(given, copy));
    return copy;
  }

  <A> DeviceBuffer<A> spare(ElementType<A> type, long size) {
    DeviceBuffer<A> buffer = cl.blankBuffer(type, size);
    spares.add(buffer);
    return buffer;
  }

  /** Gives the caller a spare buffer to close. */
  <A> DeviceBuffer<A> result(DeviceBuffer<A> spare) {
    spares.remove(spare);
    return spare;
  }

  /** Returns the program of some code, with more text and then shipped files after it. */
  Program program(Code code, String defines, String... files) {
    Kernels.Lease lease = kernels.take(code.text(files) + defines, code.needsChecks(), files);
    programs.add(lease);
    try {
      return lease.program();
    } catch (BuildException e) {
      throw code.explain(e, files);
    }
  }

  void add(Command command) {
    commands.add(command);
  }

  /** Returns the commands that some work adds, and leaves them out. */
  List<Command> apart(Runnable work) {
    int before = commands.size();
    work.run();
    List<Command> added = commands.subList(before, commands.size());
    List<Command> copy = List.copyOf(added);
    added.clear();
    return copy;
  }

  /** Gives the targets their results, so that another algorithm can follow in this job. */
  void endStep() {
    commands.addAll(copiesBack);
    copiesBack.clear();
    written.clear();
  }

  /** Returns the commands so far as one for a single launch, and forgets them. */
  Command once() {
    endStep();
    Command all = cl.sequence(commands);
    commands.clear();
    return all;
  }

  /**
   * Returns the commands as one for many launches. Its buffers outlast any scope, until this is
   * closed.
   */
  Command lasting() {
    try (Scope scope = cl.scope()) {
      spares.forEach(scope::keep);
    }
    // A failure of one launch must not reach the next through the spare buffers.
    commands.addAll(0, spares.stream().map(cl::discard).toList());
    return once();
  }

  @Override
  public void close() {
    spares.forEach(DeviceBuffer::close);
    spares.clear();
    kernels.giveBack(programs);
    programs.clear();
  }
}
