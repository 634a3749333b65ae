/**
 * JMH benchmarks. Each class has a baseline and Sluice's form of the same work, and checks the
 * results of both.
 */
@NullMarked
package dev.sluice.benchmarks;

import org.jspecify.annotations.NullMarked;
