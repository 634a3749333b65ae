package dev.sluice.internal.runtime;

import dev.sluice.type.Counters;

/** One reading of the counters. */
record CounterValues(
    long bytesInUse,
    long bytesPooled,
    long commandsWaiting,
    long commandsRunning,
    long builds,
    long failures)
    implements Counters {}
