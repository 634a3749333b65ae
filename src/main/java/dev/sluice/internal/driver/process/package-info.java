/** Loads the drivers, and keeps them from harming the process. */
@NullMarked
package dev.sluice.internal.driver.process;

import org.jspecify.annotations.NullMarked;
