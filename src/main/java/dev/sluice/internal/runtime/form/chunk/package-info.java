/** Runs a stage in chunks, and step by step between their batches. */
@NullMarked
package dev.sluice.internal.runtime.form.chunk;

import org.jspecify.annotations.NullMarked;
