/**
 * Decides in which form each channel stage of a launch runs, and which channels must keep their
 * declared depth.
 */
@NullMarked
package dev.sluice.internal.runtime.placement;

import org.jspecify.annotations.NullMarked;
