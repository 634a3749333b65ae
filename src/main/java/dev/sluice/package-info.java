/**
 * The public API; start at {@link dev.sluice.Sluice}. Its classes check arguments and delegate to
 * the internal packages, which are no part of the API.
 */
@NullMarked
package dev.sluice;

import org.jspecify.annotations.NullMarked;
