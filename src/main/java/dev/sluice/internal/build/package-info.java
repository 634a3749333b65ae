/**
 * Source to device program: chooses the passes, builds, caches, and maps errors back. May use the
 * front end, the passes and {@code internal.driver}.
 */
@NullMarked
package dev.sluice.internal.build;

import org.jspecify.annotations.NullMarked;
