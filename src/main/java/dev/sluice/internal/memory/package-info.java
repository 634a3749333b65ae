/**
 * Allocation, pooling and transfers between Java and the device. May use {@code internal.order} and
 * {@code internal.driver}.
 */
@NullMarked
package dev.sluice.internal.memory;

import org.jspecify.annotations.NullMarked;
