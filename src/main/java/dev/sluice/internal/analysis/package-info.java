/**
 * Reads trees and changes none: access modes, the channel graph, loop shapes and mistakes. May use
 * {@code internal.lang}.
 */
@NullMarked
package dev.sluice.internal.analysis;

import org.jspecify.annotations.NullMarked;
