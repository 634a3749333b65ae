/**
 * The passes that make a {@link dev.sluice.internal.compiler.transform.sweep.Sweep}: a kernel whose
 * steps are independent, and whose places in the channels follow from their numbers.
 */
@NullMarked
package dev.sluice.internal.compiler.transform.sweep;

import org.jspecify.annotations.NullMarked;
