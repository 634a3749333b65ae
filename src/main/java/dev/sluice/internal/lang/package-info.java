/**
 * OpenCL C as text and as a tree: preprocessor, parser, types and printer. Knows nothing of
 * devices. May use {@code type} and {@code error}.
 */
@NullMarked
package dev.sluice.internal.lang;

import org.jspecify.annotations.NullMarked;
