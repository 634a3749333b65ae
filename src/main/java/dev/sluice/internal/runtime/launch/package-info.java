/**
 * Checks arguments and ranges, and turns them into a driver's values. May use {@code build}, {@code
 * memory}, {@code order} and {@code driver}.
 */
@NullMarked
package dev.sluice.internal.runtime.launch;

import org.jspecify.annotations.NullMarked;
