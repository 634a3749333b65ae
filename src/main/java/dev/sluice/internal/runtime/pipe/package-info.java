/** Pipes, and the host's ends of streams. May use {@code runtime.launch} and what is below it. */
@NullMarked
package dev.sluice.internal.runtime.pipe;

import org.jspecify.annotations.NullMarked;
