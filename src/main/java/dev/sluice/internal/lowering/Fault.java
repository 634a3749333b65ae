package dev.sluice.internal.lowering;

import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.coroutine.SingleBarrier;
import dev.sluice.internal.compiler.opencl2.InitialValues;
import dev.sluice.internal.compiler.portability.BarrierSpacers;
import dev.sluice.internal.compiler.portability.ByteConversions;
import dev.sluice.internal.compiler.portability.DivisionGuard;
import dev.sluice.internal.compiler.portability.LocalAddresses;
import dev.sluice.internal.compiler.portability.LoopBarriers;
import dev.sluice.internal.compiler.portability.PaddedVectors;
import dev.sluice.internal.compiler.portability.Portability;
import dev.sluice.internal.compiler.portability.SharedLocals;
import dev.sluice.internal.compiler.rewrite.OpaqueBits;

/** A known fault of drivers, for which Sluice rewrites source. */
public enum Fault {
  WIDE_BYTES("a large float leaves 16 bits in a byte", "it is converted by way of a short"),
  READ_CONSTANTS("a constant cannot start from another", "it gets that one's value"),
  UNPADDED_VECTORS("vectors of three lose their padding in constant data", "they are widened"),
  SHARED_LOCAL_SCALARS("two __local scalars get one address", "they become arrays of length 1"),
  LOCAL_ADDRESSES(
      "arithmetic on the address of a __local variable crashes the compiler",
      "the address is hidden from it"),
  CONDITIONAL_BARRIERS(
      "barriers under conditions are miscompiled", "such a kernel gets one barrier in one loop"),
  DIVISION_TRAPS("an integer division by zero ends the process", "divisors are guarded"),
  FLOAT_BITS("the bits of a float may be widened as a number", "their origin is hidden");

  private final String symptom;
  private final String rewrite;

  Fault(String symptom, String rewrite) {
    this.symptom = symptom;
    this.rewrite = rewrite;
  }

  public String describe(boolean present) {
    return symptom + ": " + (present ? "yes, so " + rewrite : "no");
  }

  /**
   * Returns the unit as a target can run it. The target is asked, which may take a probe, only if
   * the unit is at risk.
   */
  public Unit avoided(Unit unit, Target target) {
    return switch (this) {
      case WIDE_BYTES -> target.has(this) ? ByteConversions.throughShorts(unit) : unit;
      case UNPADDED_VECTORS -> target.has(this) ? PaddedVectors.inData(unit) : unit;
      case READ_CONSTANTS -> target.has(this) ? InitialValues.ofConstants(unit) : unit;
      case SHARED_LOCAL_SCALARS ->
          Portability.hasSeveralLocalScalars(unit) && target.has(this)
              ? Portability.localScalarsAsArrays(unit)
              : unit;
      case LOCAL_ADDRESSES -> target.has(this) ? LocalAddresses.hidden(unit) : unit;
      case CONDITIONAL_BARRIERS ->
          target.has(this)
              ? SharedLocals.kept(
                  BarrierSpacers.apply(LoopBarriers.apply(SingleBarrier.apply(unit))))
              : unit;
      case DIVISION_TRAPS -> target.has(this) ? DivisionGuard.apply(unit) : unit;
      case FLOAT_BITS -> target.has(this) ? OpaqueBits.hidden(unit) : unit;
    };
  }
}
