/**
 * A model of the public API in plain Java, which runs beside the real one on seeded random calls.
 * It follows docs/ordering.md and docs/channels.md, and shares no code with Sluice.
 */
@NullMarked
package dev.sluice.model;

import org.jspecify.annotations.NullMarked;
