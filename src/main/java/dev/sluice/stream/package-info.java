/**
 * Data that is larger than a device, in chunks, on one device or several; start at {@link
 * dev.sluice.stream.ChunkStream}. Uses only the public API.
 */
@NullMarked
package dev.sluice.stream;

import org.jspecify.annotations.NullMarked;
