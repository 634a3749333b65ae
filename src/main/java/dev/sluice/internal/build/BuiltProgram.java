package dev.sluice.internal.build;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.analysis.ChannelGraph;
import dev.sluice.internal.driver.DeviceProgram;
import dev.sluice.internal.lang.Feature;
import dev.sluice.internal.lang.Unit;
import dev.sluice.type.Diagnostic;
import java.util.List;
import java.util.Map;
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
  public boolean replaces(Feature feature) {
    return lowering != null && lowering.choices().replaced().containsKey(feature);
  }

  /** Returns the lowering of a program that uses a fallback. */
  public Lowering lowered() {
    return requireNonNull(lowering);
  }

  /** Returns whether a kernel may use channels, which any in a binary without source may. */
  public boolean usesChannels(String kernel) {
    return channels.kernels().contains(kernel) || (lowering == null && parsed.items().isEmpty());
  }
}
