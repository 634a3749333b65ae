/**
 * Complete programs on the public API, like any application's. They serve the command line, and are
 * no part of the API.
 */
@NullMarked
package dev.sluice.samples;

import org.jspecify.annotations.NullMarked;
