/** Complete programs on the public API, like any application's. */
@NullMarked
package dev.sluice.samples;

import org.jspecify.annotations.NullMarked;
