/** The exceptions, all unchecked. May use {@code type}. */
@NullMarked
package dev.sluice.error;

import org.jspecify.annotations.NullMarked;
