package dev.sluice.internal.build;

import static java.util.Objects.requireNonNull;

import dev.sluice.error.DriverException;
import dev.sluice.error.UsageException;
import dev.sluice.internal.compiler.analysis.ChannelGraph;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.bounds.BoundsChecks;
import dev.sluice.internal.compiler.bounds.Prints;
import dev.sluice.internal.compiler.bounds.Shadows;
import dev.sluice.internal.compiler.language.Feature;
import dev.sluice.internal.compiler.opencl2.DeviceEnqueue;
import dev.sluice.internal.compiler.opencl2.ProgramVariables;
import dev.sluice.internal.compiler.opencl2.WorkGroupFunctions;
import dev.sluice.internal.compiler.portability.ConstantTables;
import dev.sluice.internal.compiler.stage.Stages;
import dev.sluice.internal.driver.DeviceKernel;
import dev.sluice.internal.driver.DeviceProgram;
import dev.sluice.internal.lowering.Lowering;
import dev.sluice.internal.lowering.Options;
import dev.sluice.type.Diagnostic;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A program on the device, with what the front end found out about it.
 *
 * @param lowering is missing for a binary, which is taken as it is
 * @param parsed is empty where there is no source that Sluice understands
 */
public record BuiltProgram(
    String name,
    DeviceProgram device,
    Map<String, Signature> kernels,
    Options options,
    @Nullable Lowering lowering,
    Unit parsed,
    ChannelGraph channels,
    List<Diagnostic> warnings) {
  private static final Set<String> HIDDEN =
      Set.of(
          ProgramVariables.BUFFER,
          BoundsChecks.RECORDS,
          BoundsChecks.SLOT,
          Shadows.BUFFER,
          Prints.BUFFER,
          ConstantTables.BUFFER,
          WorkGroupFunctions.SCRATCH,
          DeviceEnqueue.QUEUE);

  public boolean replaces(Feature feature) {
    return lowering != null && lowering.choices().replaced().containsKey(feature);
  }

  /** Returns the lowering of a program that uses a fallback. */
  public Lowering lowered() {
    return requireNonNull(lowering);
  }

  BuiltProgram withOptions(Options asked) {
    return new BuiltProgram(name, device, kernels, asked, lowering, parsed, channels, warnings);
  }

  /** Returns a checked program as it is without checks. Kernels for it must still be built. */
  public Optional<BuiltProgram> unchecked() {
    return Optional.ofNullable(lowering)
        .flatMap(Lowering::unchecked)
        .map(
            plain ->
                new BuiltProgram(
                    name, device, kernels, options, plain, parsed, channels, warnings));
  }

  /** Returns whether a kernel may use channels, which any in a binary without source may. */
  public boolean usesChannels(String kernel) {
    return channels.kernels().contains(kernel) || (lowering == null && parsed.items().isEmpty());
  }

  /**
   * Returns whether a checked kernel notes its bad accesses in a record that all its launches
   * share.
   */
  public boolean ownsRecord(String kernel) {
    return usesChannels(kernel)
        || lowered().stages().stream().anyMatch(stage -> stage.kernel().name().equals(kernel));
  }

  /** Returns the names of the parameters that passes have added to a kernel. */
  public List<String> hiddenOf(String kernel) {
    if (lowering == null) {
      return List.of();
    }
    Optional<Routine> lowered =
        lowering.stages().stream()
            .map(Stages.Staged::kernel)
            .filter(stage -> stage.name().equals(kernel))
            .findFirst()
            .or(() -> lowering.unit().routine(lowering.driverName(kernel)));
    return lowered.stream()
        .flatMap(routine -> routine.parameters().stream())
        .map(Variable::name)
        .filter(name -> HIDDEN.contains(name) || BoundsChecks.sized(name).isPresent())
        .toList();
  }

  /** Returns whether a kernel, or a child of it, may print into a hidden buffer. */
  public boolean mayPrint(String kernel) {
    List<String> hidden = hiddenOf(kernel);
    return hidden.contains(Prints.BUFFER)
        || (hidden.contains(DeviceEnqueue.QUEUE)
            && lowered().unit().kernels().stream()
                .flatMap(other -> other.parameters().stream())
                .anyMatch(parameter -> parameter.name().equals(Prints.BUFFER)));
  }

  public DeviceKernel deviceKernel(String name) {
    String known = lowering == null ? name : lowering.driverName(name);
    try {
      return device.kernel(known);
    } catch (DriverException e) {
      if (device.kernelNames().contains(known)) {
        throw e;
      }
      throw new UsageException(
          "the driver has no kernel '"
              + name
              + "'; if a built-in function has that name, rename the kernel");
    }
  }
}
