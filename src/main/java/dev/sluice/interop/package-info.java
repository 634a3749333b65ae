/**
 * Access to JOCL handles, for applications that also call JOCL or other OpenCL libraries. Start
 * with {@link dev.sluice.interop.Interop}. This package may use Sluice's internal packages.
 */
@NullMarked
package dev.sluice.interop;

import org.jspecify.annotations.NullMarked;
