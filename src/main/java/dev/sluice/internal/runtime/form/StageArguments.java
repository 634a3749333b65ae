package dev.sluice.internal.runtime.form;

import dev.sluice.internal.compiler.facts.Inputs;
import dev.sluice.internal.compiler.ir.Input;
import dev.sluice.internal.compiler.ir.Parameter;
import dev.sluice.internal.compiler.transform.chunk.Role;
import dev.sluice.internal.driver.KernelValue;
import dev.sluice.internal.driver.Memory;
import dev.sluice.internal.runtime.ring.Processor;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/**
 * What the kernels of a stage that runs in chunks take from its launch and its place.
 *
 * @param values the launch's arguments, as the processor's kernels take them
 * @param elements the memory that holds the elements of each port that can borrow
 */
public record StageArguments(
    Inputs inputs,
    List<KernelValue> values,
    Memory job,
    Processor processor,
    long frame,
    Map<Integer, KernelValue> elements) {
  /** Returns the arguments, with those that only some kernels have. */
  public Function<Parameter, KernelValue> with(Map<Role, KernelValue> own) {
    return parameter -> {
      if (parameter instanceof Input.OfLaunch quantity) {
        return BuiltKernels.number(quantity, inputs.of(quantity).orElseThrow());
      }
      int number = BuiltKernels.number(parameter);
      if (!(BuiltKernels.role(parameter) instanceof Role role)) {
        return values.get(number);
      }
      return own.containsKey(role)
          ? own.get(role)
          : switch (role) {
            case JOB -> job;
            case FRAME, ARENA -> processor.memory();
            case FRAME_START -> KernelValue.ofLong(frame);
            case ELEMENTS -> elements.getOrDefault(number, processor.memory());
            case BYTES -> KernelValue.ofLong(bytes(number));
            default -> throw new IllegalStateException("this kernel has no " + role);
          };
    };
  }

  /** Returns the size of a buffer argument. */
  long bytes(int index) {
    return values.get(index) instanceof Memory buffer ? buffer.bytes() : 0;
  }
}
