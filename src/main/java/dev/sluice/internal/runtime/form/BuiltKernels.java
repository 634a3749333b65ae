package dev.sluice.internal.runtime.form;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.ir.Input;
import dev.sluice.internal.compiler.ir.Parameter;
import dev.sluice.internal.compiler.ir.Storage;
import dev.sluice.internal.compiler.strategy.StagePasses;
import dev.sluice.internal.driver.CommandQueue;
import dev.sluice.internal.driver.DeviceKernel;
import dev.sluice.internal.driver.KernelValue;
import dev.sluice.internal.driver.Range;
import dev.sluice.internal.driver.call.Link;
import dev.sluice.internal.runtime.ring.GeneratedProgram;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Generated kernels that a driver has built, with their parameters. Immutable. */
public record BuiltKernels(StagePasses.Program source, GeneratedProgram program) {
  public DeviceKernel kernel(String name) {
    return program.device.kernel(name);
  }

  /** Returns the arguments of a kernel. */
  List<KernelValue> arguments(String name, Function<Parameter, KernelValue> values) {
    List<Parameter> parameters = requireNonNull(source.parameters().get(name));
    List<KernelValue> all = new ArrayList<>(parameters.size());
    for (Parameter parameter : parameters) {
      all.add(
          parameter instanceof Input.Known known
              ? number(known, known.number())
              : values.apply(parameter));
    }
    return all;
  }

  public void launch(
      CommandQueue queue,
      String name,
      Function<Parameter, KernelValue> values,
      Range range,
      Link link) {
    new KernelLaunch(
            program, kernel(name), arguments(name, values).toArray(KernelValue[]::new), range)
        .launch(queue, link);
  }

  static KernelValue number(Input input, long number) {
    return new KernelValue.Bytes(
        Arrays.copyOf(
            ((KernelValue.Bytes) KernelValue.ofLong(number)).array(), Storage.bytes(input.type())));
  }

  /** Returns the role of a parameter that the host supplies, and else null. */
  static @Nullable Enum<?> role(Parameter parameter) {
    return parameter instanceof Input.Supplied number
        ? number.role()
        : parameter instanceof Storage.Supplied memory ? memory.role() : null;
  }

  /**
   * Returns the ring, port or buffer that a supplied parameter is for, or the position of a stage's
   * argument.
   */
  static int number(Parameter parameter) {
    return parameter instanceof Input.Supplied number
        ? number.number()
        : parameter instanceof Storage.Supplied memory
            ? memory.number()
            : parameter instanceof Input.Argument number
                ? number.index()
                : ((Storage.Argument) parameter).index();
  }
}
