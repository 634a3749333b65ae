/**
 * Errors and warnings about classic mistakes. May use {@code compiler.analysis} and the front end.
 */
@NullMarked
package dev.sluice.internal.compiler.lint;

import org.jspecify.annotations.NullMarked;
