/** How a flat loop is cut into steps, and which bytes each of those touches. */
@NullMarked
package dev.sluice.internal.compiler.facts.step;

import org.jspecify.annotations.NullMarked;
