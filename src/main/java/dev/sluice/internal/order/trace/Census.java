package dev.sluice.internal.order.trace;

/** How many commands wait, run and have failed. */
public record Census(long waiting, long running, long failed) {}
