/**
 * A JUnit 5 extension for users' tests. Uses only the public API. JUnit itself is the user's
 * dependency.
 */
@NullMarked
package dev.sluice.junit;

import org.jspecify.annotations.NullMarked;
