/**
 * Makes one loop without state of a stage and the stages that feed it, by computing each value
 * again where it is needed.
 */
@NullMarked
package dev.sluice.internal.compiler.transform.fusion;

import org.jspecify.annotations.NullMarked;
