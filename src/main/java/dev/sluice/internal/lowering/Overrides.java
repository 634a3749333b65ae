package dev.sluice.internal.lowering;

/**
 * Choices that the API does not offer, since Sluice makes them by itself. None changes a result.
 *
 * @param eagerForms stages run in parallel however short their streams are, and serial ones move to
 *     the CPU at once
 * @param stagesAsWritten all stages stay serial, with the user's own code, for the race check
 * @param joinsKernels a CPU joins the kernels of a loop, as a GPU does
 * @param constantBytes the room for constant tables, if that is less than the device's
 * @param cpuBeside a part of the name of the device to take for the CPU beside the chosen one, or
 *     empty
 */
public record Overrides(
    boolean eagerForms,
    boolean stagesAsWritten,
    boolean joinsKernels,
    long constantBytes,
    String cpuBeside,
    Start start) {
  /** How a launch starts whose parallel forms, or whose forms for the CPU, are not built yet. */
  public enum Start {
    SOONEST,
    AFTER_BUILDS,
    SERIALLY
  }

  public static final Overrides NONE =
      new Overrides(false, false, false, Long.MAX_VALUE, "", Start.SOONEST);

  public Overrides withEagerForms() {
    return new Overrides(
        true, stagesAsWritten, joinsKernels, constantBytes, cpuBeside, Start.AFTER_BUILDS);
  }

  public Overrides withStart(Start chosen) {
    return new Overrides(
        eagerForms, stagesAsWritten, joinsKernels, constantBytes, cpuBeside, chosen);
  }

  public Overrides withStagesAsWritten() {
    return new Overrides(eagerForms, true, joinsKernels, constantBytes, cpuBeside, start);
  }

  public Overrides withJoinedKernels() {
    return new Overrides(eagerForms, stagesAsWritten, true, constantBytes, cpuBeside, start);
  }

  public Overrides withConstantBytes(long bytes) {
    return new Overrides(eagerForms, stagesAsWritten, joinsKernels, bytes, cpuBeside, start);
  }

  public Overrides withCpuBeside(String name) {
    return new Overrides(eagerForms, stagesAsWritten, joinsKernels, constantBytes, name, start);
  }
}
