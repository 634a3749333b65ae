/**
 * Makes one kernel of a flat loop and of the stages that feed it, with one work-item for each
 * iteration. State and fused channels are not stored, but computed again where they are needed.
 */
@NullMarked
package dev.sluice.internal.compiler.fuse;

import org.jspecify.annotations.NullMarked;
