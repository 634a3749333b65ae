/**
 * Facts about a tree that all passes share: uses, jumps, effects and the channel graph. May use the
 * front end.
 */
@NullMarked
package dev.sluice.internal.compiler.analysis;

import org.jspecify.annotations.NullMarked;
