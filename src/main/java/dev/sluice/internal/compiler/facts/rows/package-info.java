/**
 * Facts about a stage whose outer loop works off one record after the other, whatever it does for
 * each.
 */
@NullMarked
package dev.sluice.internal.compiler.facts.rows;

import org.jspecify.annotations.NullMarked;
