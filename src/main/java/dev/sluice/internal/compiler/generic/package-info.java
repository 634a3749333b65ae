/**
 * Generic pointers, for devices that lack them. May use {@code compiler.rewrite} and what is below
 * it.
 */
@NullMarked
package dev.sluice.internal.compiler.generic;

import org.jspecify.annotations.NullMarked;
