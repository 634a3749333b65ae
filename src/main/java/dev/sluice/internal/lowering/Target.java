package dev.sluice.internal.lowering;

import dev.sluice.internal.compiler.ir.DeviceModel;
import dev.sluice.internal.compiler.language.Feature;
import java.util.Map;
import java.util.Set;

/**
 * What the choice of passes needs to know about a device. The defaults describe plain OpenCL 1.2,
 * for work without one.
 */
public interface Target {
  Target PLAIN = new Target() {};

  /** Whether the device claims a feature, whether it can be trusted with it, and why. */
  record Verdict(boolean claimed, boolean trusted, String reason) {
    public static final Verdict UNCLAIMED =
        new Verdict(false, false, "the device does not claim it");
  }

  default Verdict verdict(Feature feature) {
    return Verdict.UNCLAIMED;
  }

  default boolean has(Fault fault) {
    return false;
  }

  /** Returns the {@code -cl-std} under which the claimed features exist. */
  default String modernLanguage() {
    return "";
  }

  default int version() {
    return 120;
  }

  default Set<String> extensions() {
    return Set.of("cl_khr_fp64", "cl_khr_int64_base_atomics");
  }

  /** Returns whether {@code 0.5} is a double in a version of OpenCL C, with no pragma. */
  default boolean hasDoubleLiterals(int languageVersion) {
    return extensions().contains("cl_khr_fp64") && languageVersion >= 120;
  }

  /** Returns those of these macros that the device's compiler defines. */
  default Map<String, String> macros(Set<String> names) {
    return Map.of();
  }

  default DeviceModel model() {
    return DeviceModel.inLockStep(1, false, 256, 32 << 10, 1024);
  }

  /** Returns how many bytes the private variables of a work-item may take. */
  default long privateBytes() {
    return Long.MAX_VALUE;
  }

  /** Returns how many bytes all constant tables of a program may take. */
  default long constantBytes() {
    return Long.MAX_VALUE;
  }

  /**
   * Returns whether the device can round divisions and square roots of floats correctly, when asked
   * to.
   */
  default boolean roundsOnRequest() {
    return false;
  }

  /** Returns whether the functions of ptx_atomics.cl work. */
  default boolean hasPtxAtomics() {
    return false;
  }

  /** Returns whether the device reports races, so that even harmless ones must be avoided. */
  default boolean checksRaces() {
    return false;
  }
}
