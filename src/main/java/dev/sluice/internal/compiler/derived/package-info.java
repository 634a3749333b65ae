/** Other forms of one lowered kernel, which the host builds when a launch needs them. */
@NullMarked
package dev.sluice.internal.compiler.derived;

import org.jspecify.annotations.NullMarked;
