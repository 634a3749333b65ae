/** Launches of plain kernels that the host accompanies: in loops, in slices, or in debug mode. */
@NullMarked
package dev.sluice.internal.runtime.run;

import org.jspecify.annotations.NullMarked;
