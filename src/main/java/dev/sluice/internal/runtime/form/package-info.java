/**
 * Runs a stage in one of its parallel forms, a batch at a time and as far as its rings allow. Only
 * a scheduler's thread uses these, unless a class says otherwise.
 */
@NullMarked
package dev.sluice.internal.runtime.form;

import org.jspecify.annotations.NullMarked;
