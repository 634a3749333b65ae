/**
 * One pass for each feature, from tree to tree. May use {@code internal.analysis} and {@code
 * internal.lang}.
 */
@NullMarked
package dev.sluice.internal.lower;

import org.jspecify.annotations.NullMarked;
