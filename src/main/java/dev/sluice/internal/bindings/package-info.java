/**
 * Writes Java classes with typed methods for the kernels in a folder, for the command line and the
 * Maven plugin. It uses the front end, and no device.
 */
@NullMarked
package dev.sluice.internal.bindings;

import org.jspecify.annotations.NullMarked;
