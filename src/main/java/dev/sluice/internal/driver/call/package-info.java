/** Single calls of a driver, with their errors, events and host memory. */
@NullMarked
package dev.sluice.internal.driver.call;

import org.jspecify.annotations.NullMarked;
