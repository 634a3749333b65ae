/**
 * A JUnit 5 extension that runs your tests on each device. Your project must supply JUnit itself.
 * This package uses only Sluice's public API.
 */
@NullMarked
package dev.sluice.junit;

import org.jspecify.annotations.NullMarked;
