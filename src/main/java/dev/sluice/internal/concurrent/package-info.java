/** Waiting for another thread. Uses no other package. */
@NullMarked
package dev.sluice.internal.concurrent;

import org.jspecify.annotations.NullMarked;
