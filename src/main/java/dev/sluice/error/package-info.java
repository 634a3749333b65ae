/**
 * The exceptions. All are unchecked, and extend {@link dev.sluice.error.SluiceException}. This
 * package may use only {@code type}.
 */
@NullMarked
package dev.sluice.error;

import org.jspecify.annotations.NullMarked;
