/**
 * An open device and its programs. It puts the parts below it together, and gives each launch to
 * the one that runs it.
 */
@NullMarked
package dev.sluice.internal.runtime;

import org.jspecify.annotations.NullMarked;
