/**
 * The core API. Open a device with {@link dev.sluice.Sluice#open()}, and make buffers, programs and
 * commands from it.
 */
@NullMarked
package dev.sluice;

import org.jspecify.annotations.NullMarked;
