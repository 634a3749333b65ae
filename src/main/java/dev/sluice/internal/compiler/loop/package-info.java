/** The analysis of a stage's loops. May use {@code compiler.rewrite} and what is below it. */
@NullMarked
package dev.sluice.internal.compiler.loop;

import org.jspecify.annotations.NullMarked;
