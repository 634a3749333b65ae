/**
 * Turns what commands read and write into queues and events, and tracks completion and failure. May
 * use {@code internal.driver}.
 */
@NullMarked
package dev.sluice.internal.order;

import org.jspecify.annotations.NullMarked;
