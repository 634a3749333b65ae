package dev.sluice.stream;

import dev.sluice.Event;
import dev.sluice.Sluice;
import java.util.function.Function;

/** A device, with the work that it does on each chunk. */
record DeviceWork<A, B>(Sluice cl, Function<Chunk<A, B>, Event> work) {}
