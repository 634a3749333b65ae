package dev.sluice.internal.runtime.launch;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.build.Signature;
import dev.sluice.internal.compiler.rewrite.Generated;
import dev.sluice.internal.driver.Memory;
import dev.sluice.internal.memory.Region;
import dev.sluice.internal.order.Access;
import dev.sluice.internal.runtime.argument.Argument;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a launch reads and writes. Launches that differ only in copied values share it. Thread-safe.
 */
final class LaunchAccesses {
  /** Its own accesses, together with those that stored pointers allow. */
  private record Reach(List<Access> targets, List<Access> all) {}

  private final Kernel kernel;
  private final List<Argument> arguments;
  private final boolean shifts;
  private final boolean sharesMemory;
  private final List<Access> own;
  private volatile @Nullable Reach reach;

  /** {@code shifts} says that the kernel takes each buffer whole, with the offset of its slice. */
  LaunchAccesses(Kernel kernel, List<Argument> arguments, boolean shifts) {
    this.kernel = kernel;
    this.arguments = arguments;
    this.shifts = shifts;
    sharesMemory =
        arguments.stream()
            .anyMatch(
                argument ->
                    argument instanceof Argument.Buffer buffer
                        && buffer.region().memory().kind() == Memory.Kind.SHARED);
    own = ofArgumentsAndProgram();
  }

  @SuppressWarnings(
      "ReferenceEquality") // The list of targets stays the same object until it changes.
  List<Access> all() {
    if (!followsPointers()) {
      return own;
    }
    List<Access> targets = kernel.allocator.pointerTargets().accesses();
    Reach known = reach;
    if (known == null || known.targets != targets) {
      known = new Reach(targets, Generated.concat(own, targets));
      reach = known;
    }
    return known.all;
  }

  boolean followsPointers() {
    return sharesMemory || kernel.signature.followsPointers();
  }

  RecordSlot.Scope scope() {
    if (followsPointers() && arguments.stream().anyMatch(this::isSliceOfTarget)) {
      return RecordSlot.Scope.AROUND_A_SLICE;
    }
    return sharesMemory
            || kernel.program.state().exists
            || (followsPointers() && all().stream().anyMatch(this::isBeyondArguments))
        ? RecordSlot.Scope.OTHER_MEMORY
        : RecordSlot.Scope.ARGUMENTS;
  }

  private boolean isSliceOfTarget(Argument argument) {
    return argument instanceof Argument.Buffer buffer
        && buffer.region().bytes() < buffer.region().allocation().whole().bytes()
        && all().contains(Access.whole(buffer.region().allocation().resource(), Access.Mode.REACH));
  }

  private boolean isBeyondArguments(Access access) {
    return access.mode() == Access.Mode.REACH
        && own.stream().noneMatch(mine -> mine.resource() == access.resource());
  }

  private List<Access> ofArgumentsAndProgram() {
    ProgramOnDevice program = kernel.program;
    List<Access> accesses = new ArrayList<>(arguments.size() + 2);
    for (int i = 0; i < arguments.size(); i++) {
      if (arguments.get(i) instanceof Argument.Buffer) {
        accesses.add(of(i));
      } else if (arguments.get(i) instanceof Argument.Pipe pipe) {
        accesses.add(
            Access.whole(
                pipe.resource(), kernel.streamsPipes ? Access.Mode.HOLD : Access.Mode.READ_WRITE));
      }
    }
    accesses.add(Access.whole(program.resource(), Access.Mode.HOLD));
    if (kernel.usesChannels) {
      accesses.add(Access.whole(kernel.turns, Access.Mode.READ));
    }
    if (kernel.printsInTurn()) {
      accesses.add(Access.whole(requireNonNull(program.printed).turns, Access.Mode.TURN));
    }
    if (program.state().exists) {
      accesses.add(
          program
              .state()
              .access(mode(kernel.signature.readsVariables(), kernel.signature.writesVariables())));
    }
    return accesses;
  }

  /** Returns the use of an argument that is a buffer. */
  Access of(int index) {
    Region region = ((Argument.Buffer) arguments.get(index)).region();
    Signature.Parameter parameter = kernel.signature.parameters().get(index);
    Access.Mode mode = mode(parameter.reads(), parameter.writes());
    return shifts && kernel.pointers.contains(index)
        ? region.access(mode)
        : region.argumentAccess(mode);
  }

  private static Access.Mode mode(boolean reads, boolean writes) {
    return reads
        ? (writes ? Access.Mode.READ_WRITE : Access.Mode.READ)
        : writes ? Access.Mode.WRITE : Access.Mode.HOLD;
  }
}
