package dev.sluice.internal.compiler.ir;

import dev.sluice.internal.compiler.ast.Variable;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One end of a channel, as a stage names it.
 *
 * @param channel a program-scope variable or a pipe parameter
 * @param indexes its place in an array of channels, from the stage's parameters and compute id
 *     alone
 * @param bytes the size of an element
 */
public record Port(Variable channel, List<Value> indexes, boolean writes, long bytes) {
  @Override
  public boolean equals(@Nullable Object other) {
    return this == other
        || (other instanceof Port that
            && channel == that.channel
            && writes == that.writes
            && indexes.equals(that.indexes));
  }

  /**
   * The host looks ports up in each round, and the method that a record gets is slow until it is
   * compiled.
   */
  @Override
  public int hashCode() {
    return 31 * channel.hashCode() + indexes.hashCode();
  }
}
