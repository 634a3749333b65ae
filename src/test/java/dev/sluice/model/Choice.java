package dev.sluice.model;

import java.util.function.Supplier;

/**
 * One kind of random command, which may also stand in sequences and loops.
 *
 * @param weight how often it is drawn, beside the others
 */
record Choice(String name, int weight, Supplier<Step> make) {}
