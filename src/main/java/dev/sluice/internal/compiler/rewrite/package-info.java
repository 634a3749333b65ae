/**
 * What passes rewrite with: inlining, lifting, hidden parameters and shipped code. May use {@code
 * compiler.analysis} and the front end.
 */
@NullMarked
package dev.sluice.internal.compiler.rewrite;

import org.jspecify.annotations.NullMarked;
