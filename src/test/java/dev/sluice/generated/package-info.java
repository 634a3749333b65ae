/**
 * Runs generated programs through Sluice's public API and through an oracle that shares no code
 * with it, and shrinks those on which the two differ. {@link dev.sluice.generated.Campaign} starts
 * a long run.
 */
package dev.sluice.generated;
