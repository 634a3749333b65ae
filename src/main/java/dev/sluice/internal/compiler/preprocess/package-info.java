/** Directives and macros. May use {@code compiler.syntax}, for conditions, and what is below it. */
@NullMarked
package dev.sluice.internal.compiler.preprocess;

import org.jspecify.annotations.NullMarked;
