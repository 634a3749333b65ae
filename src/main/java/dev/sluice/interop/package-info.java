/**
 * Raw JOCL handles, for applications that also use other OpenCL libraries. May use the public API
 * and the internal packages.
 */
@NullMarked
package dev.sluice.interop;

import org.jspecify.annotations.NullMarked;
