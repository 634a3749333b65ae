package dev.sluice.internal.memory;

import dev.sluice.internal.driver.Memory;
import dev.sluice.internal.order.Access;

/**
 * How a transfer reaches a region: the memory and offset that the driver gets, and the use that
 * this makes.
 */
record Route(Region region, Memory memory, long offset, Access access) {}
