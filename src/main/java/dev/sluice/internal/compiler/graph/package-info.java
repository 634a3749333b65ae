/** Walks over directed graphs of any nodes. */
@NullMarked
package dev.sluice.internal.compiler.graph;

import org.jspecify.annotations.NullMarked;
