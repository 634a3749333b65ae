package dev.sluice.internal.compiler.normal;

/** What the normal form must know of the device. */
public record Dialect(boolean onCpu) {}
