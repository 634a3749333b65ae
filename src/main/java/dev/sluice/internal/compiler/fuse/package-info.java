/**
 * Stages with independent iterations, fused into NDRange kernels. May use {@code compiler.loop} and
 * {@code compiler.stage}.
 */
@NullMarked
package dev.sluice.internal.compiler.fuse;

import org.jspecify.annotations.NullMarked;
