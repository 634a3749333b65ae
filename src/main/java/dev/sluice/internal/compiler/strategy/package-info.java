/**
 * Decides which passes the stages of a launch get on a device. The result is one immutable {@link
 * dev.sluice.internal.compiler.strategy.Placement}. Nothing here needs a driver.
 */
@NullMarked
package dev.sluice.internal.compiler.strategy;

import org.jspecify.annotations.NullMarked;
