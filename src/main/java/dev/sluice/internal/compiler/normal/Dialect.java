package dev.sluice.internal.compiler.normal;

/**
 * What the normal form must know of the device.
 *
 * @param floatLiterals whether a literal such as 0.5 is a float
 */
public record Dialect(boolean floatLiterals, boolean onCpu) {}
