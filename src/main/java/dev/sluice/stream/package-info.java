/**
 * Processes data that is too large for a device in chunks, on one device or several. Start with
 * {@link dev.sluice.stream.ChunkStream}. This package uses only Sluice's public API.
 */
@NullMarked
package dev.sluice.stream;

import org.jspecify.annotations.NullMarked;
