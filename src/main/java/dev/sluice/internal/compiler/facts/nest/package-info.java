/**
 * Questions about a stage that is one nest of counted loops: how its values evolve, which
 * iterations use a channel, and which depend on each other. Nothing here changes code.
 */
@NullMarked
package dev.sluice.internal.compiler.facts.nest;

import org.jspecify.annotations.NullMarked;
