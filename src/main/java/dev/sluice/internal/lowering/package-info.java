/** Takes a source through the passes for a target. It needs no device. */
@NullMarked
package dev.sluice.internal.lowering;

import org.jspecify.annotations.NullMarked;
