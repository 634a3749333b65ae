package dev.sluice.internal.runtime.ring;

import dev.sluice.internal.driver.Memory;

/**
 * The newest elements of a ring, which still lie in the buffer that their writer sends unchanged. A
 * reader that can take them from there saves the copy.
 *
 * @param offset the byte of the element at the position {@code from}
 */
public record Borrowed(Memory buffer, long offset, long from) {}
