package dev.sluice.internal.runtime.launch;

import dev.sluice.internal.build.Signature;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.bounds.BoundsChecks;
import dev.sluice.internal.compiler.facts.Inputs;
import dev.sluice.internal.compiler.opencl2.WorkGroupFunctions;
import dev.sluice.internal.driver.KernelValue;
import dev.sluice.internal.driver.Range;
import dev.sluice.internal.memory.PointerTargets;
import dev.sluice.internal.memory.Region;
import dev.sluice.internal.runtime.argument.Argument;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/** What the values of a launch's arguments tell. */
final class ArgumentValues {
  private final Launch launch;
  private final List<Argument> arguments;

  ArgumentValues(Launch launch) {
    this.launch = launch;
    arguments = launch.arguments();
  }

  /** Returns the size of an argument that is a buffer or local memory. */
  long bytes(int index) {
    Argument argument = arguments.get(index);
    return argument instanceof Argument.Buffer buffer
        ? buffer.region().bytes()
        : argument instanceof Argument.Value value
                && value.value() instanceof KernelValue.Local local
            ? local.bytes()
            : 0;
  }

  /** Returns the size of all its buffers and local memory. */
  long bytes() {
    return IntStream.range(0, arguments.size()).mapToLong(this::bytes).sum();
  }

  /** Returns the bits of an argument that is one integer. */
  OptionalLong integer(int index) {
    Type type = index < arguments.size() ? launch.parameter(index).type() : Type.UNKNOWN;
    return type.isIntegral()
            && type.lanes() == 1
            && arguments.get(index) instanceof Argument.Value value
            && value.value() instanceof KernelValue.Bytes bytes
        ? OptionalLong.of(
            ByteBuffer.wrap(Arrays.copyOf(bytes.array(), 8))
                .order(ByteOrder.LITTLE_ENDIAN)
                .getLong())
        : OptionalLong.empty();
  }

  private OptionalDouble real(int index) {
    Type type = index < arguments.size() ? launch.parameter(index).type().bare() : Type.UNKNOWN;
    if ((type == Type.Scalar.FLOAT || type == Type.Scalar.DOUBLE)
        && arguments.get(index) instanceof Argument.Value value
        && value.value() instanceof KernelValue.Bytes bytes) {
      ByteBuffer own = ByteBuffer.wrap(bytes.array()).order(ByteOrder.LITTLE_ENDIAN);
      return OptionalDouble.of(type == Type.Scalar.FLOAT ? own.getFloat() : own.getDouble());
    }
    return OptionalDouble.empty();
  }

  /**
   * Returns its sizes, its integer arguments and the sizes of its buffers, by the names that they
   * have in a normal form of its kernel.
   */
  Inputs inputs(Routine lowered) {
    Map<Integer, Long> values = new HashMap<>();
    for (int i = 0; i < lowered.parameters().size(); i++) {
      OptionalLong known =
          i < arguments.size() ? number(i) : hiddenNumber(lowered.parameters().get(i).name());
      if (known.isPresent()) {
        values.put(i, known.getAsLong());
      }
    }
    Range range = launch.range();
    return new Inputs(
        values,
        List.of(range.size(0), range.size(1), range.size(2)),
        List.of(range.start(0), range.start(1), range.start(2)),
        Inputs.NONE.unit());
  }

  private OptionalLong number(int index) {
    if (arguments.get(index) instanceof Argument.Value value
        && value.value() instanceof KernelValue.Local local) {
      return OptionalLong.of(local.bytes());
    }
    OptionalDouble real = real(index);
    return real.isPresent() ? Inputs.kind(real.getAsDouble()) : integer(index);
  }

  private OptionalLong hiddenNumber(String parameter) {
    return parameter.equals(WorkGroupFunctions.SCRATCH)
        ? OptionalLong.of(WorkGroupFunctions.scratchBytes(launch.range().groupItems()))
        : sizeFor(parameter);
  }

  /** Returns the value of a hidden parameter, if it gives the size of an argument. */
  OptionalLong sizeFor(String parameter) {
    OptionalInt sized = BoundsChecks.sized(parameter);
    return sized.isPresent() ? OptionalLong.of(bytes(sized.getAsInt())) : OptionalLong.empty();
  }

  /** OpenCL leaves that undefined for a buffer and its sub-buffer, and for two sub-buffers. */
  boolean writeWhatTwoViewsShare() {
    for (int i = 0; i < arguments.size(); i++) {
      if (arguments.get(i) instanceof Argument.Buffer written
          && launch.parameter(i).writes()
          && written.region().memory().hasParts()) {
        for (Argument other : arguments) {
          if (other instanceof Argument.Buffer buffer
              && buffer.region().isOtherViewOf(written.region())) {
            return true;
          }
        }
      }
    }
    return false;
  }

  void noteKeptPointers() {
    PointerTargets targets = launch.kernel().allocator.pointerTargets();
    for (int i = 0; i < arguments.size(); i++) {
      if (arguments.get(i) instanceof Argument.Buffer buffer && launch.parameter(i).keeps()) {
        if (launch.program().built().parsed().items().isEmpty()) {
          targets.suspect(buffer.region().allocation());
        } else {
          targets.add(buffer.region().allocation());
        }
      }
    }
  }

  /** Returns whether an argument that is exactly this region is used in some way. */
  boolean uses(Region region, Predicate<Signature.Parameter> how) {
    return IntStream.range(0, arguments.size())
        .anyMatch(
            i ->
                arguments.get(i) instanceof Argument.Buffer buffer
                    && buffer.region().equals(region)
                    && how.test(launch.parameter(i)));
  }
}
