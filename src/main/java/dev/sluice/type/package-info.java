/**
 * The public vocabulary: element types, features, plans, devices and diagnostics. Uses no other
 * package.
 */
@NullMarked
package dev.sluice.type;

import org.jspecify.annotations.NullMarked;
