/**
 * Passes from the intermediate representation to itself, one in each file. A pass that meets what
 * it does not understand throws an {@code Obstacle}, or leaves the code as it is.
 */
@NullMarked
package dev.sluice.internal.compiler.transform;

import org.jspecify.annotations.NullMarked;
