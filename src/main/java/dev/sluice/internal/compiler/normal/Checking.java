package dev.sluice.internal.compiler.normal;

import dev.sluice.internal.compiler.bounds.CheckTable;
import dev.sluice.internal.compiler.source.Position;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The accesses that a normal form tests, in checked mode. A bad one is a store to the launch's
 * record.
 *
 * @param only those that are tested, and left out if they are bad. With null, all are tested and
 *     none is left out, for a form that is only analysed
 */
public record Checking(CheckTable table, @Nullable Set<Position> only) {}
