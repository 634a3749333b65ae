/**
 * Where channels and the state of stages lie: on the chosen device, and on a CPU beside it. Only a
 * scheduler's thread uses these, unless a class says otherwise.
 */
@NullMarked
package dev.sluice.internal.runtime.ring;

import org.jspecify.annotations.NullMarked;
