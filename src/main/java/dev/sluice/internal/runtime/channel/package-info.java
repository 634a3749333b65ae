/** Runs channel stages through the fallback. May use {@code runtime.pipe} and what is below it. */
@NullMarked
package dev.sluice.internal.runtime.channel;

import org.jspecify.annotations.NullMarked;
