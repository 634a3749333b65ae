/** Java's arrays, records and buffers as the bytes that a transfer moves. */
@NullMarked
package dev.sluice.internal.memory.host;

import org.jspecify.annotations.NullMarked;
