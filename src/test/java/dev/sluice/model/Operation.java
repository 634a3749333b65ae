package dev.sluice.model;

/**
 * One kind of random call.
 *
 * @param weight how often it is drawn, beside the others
 */
record Operation(String name, int weight, Runnable action) {}
