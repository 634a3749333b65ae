/**
 * Value types of the API: element types, image formats, devices, diagnostics and reports. This
 * package uses no other.
 */
@NullMarked
package dev.sluice.type;

import org.jspecify.annotations.NullMarked;
