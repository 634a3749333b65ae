/** The lock of the order, its threads and its deadlines. */
@NullMarked
package dev.sluice.internal.order.lock;

import org.jspecify.annotations.NullMarked;
