/**
 * Runs an NDRange stage with barriers or local memory as real work-groups, in which each work-item
 * computes its places in the channels.
 */
@NullMarked
package dev.sluice.internal.compiler.group;

import org.jspecify.annotations.NullMarked;
