/** Checked mode: makes each access to memory test its bounds first. */
@NullMarked
package dev.sluice.internal.compiler.bounds;

import org.jspecify.annotations.NullMarked;
