/**
 * The passes that make the kernels of a stage which runs in chunks. Each of those can stop and go
 * on, and keeps the stage's state in a {@link dev.sluice.internal.compiler.transform.chunk.Frame}.
 */
@NullMarked
package dev.sluice.internal.compiler.transform.chunk;

import org.jspecify.annotations.NullMarked;
