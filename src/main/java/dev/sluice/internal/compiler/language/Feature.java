package dev.sluice.internal.compiler.language;

import java.util.Locale;

/** A part of the kernel language that only some devices have. */
public enum Feature {
  /** Intel FPGA channels, and the blocking pipes of Intel and AMD (Xilinx) FPGAs. */
  CHANNELS,
  /** OpenCL 2.0 pipes. */
  PIPES,
  /** {@code enqueue_kernel} and blocks. */
  DEVICE_ENQUEUE,
  /** Writable variables at program scope, and static ones in functions. */
  PROGRAM_VARIABLES,
  /** Broadcast, votes, reductions and scans over a work-group. */
  WORK_GROUP_FUNCTIONS,
  /** Pointers that name no address space. */
  GENERIC_POINTERS,
  /** The {@code atomic_int} family of types and their functions. */
  C11_ATOMICS;

  /** Returns the name as it stands in a sentence, such as "device enqueue". */
  @Override
  public String toString() {
    return switch (this) {
      case WORK_GROUP_FUNCTIONS -> "work-group functions";
      case C11_ATOMICS -> "C11 atomics";
      default -> name().toLowerCase(Locale.ROOT).replace('_', ' ');
    };
  }
}
