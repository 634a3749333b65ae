package dev.sluice.stream;

import dev.sluice.Sluice;
import java.util.function.Consumer;

/** A device, with the work that it does on each chunk. */
record Station<A, B>(Sluice cl, Consumer<Chunk<A, B>> work) {}
