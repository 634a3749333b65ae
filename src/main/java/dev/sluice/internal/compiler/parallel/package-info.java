/** The parallel forms of a program's channel stages, as the runtime asks for them. */
@NullMarked
package dev.sluice.internal.compiler.parallel;

import org.jspecify.annotations.NullMarked;
