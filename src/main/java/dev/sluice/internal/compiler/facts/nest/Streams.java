package dev.sluice.internal.compiler.facts.nest;

import dev.sluice.internal.compiler.facts.index.Series;
import dev.sluice.internal.compiler.ir.Port;
import java.util.Optional;
import java.util.OptionalLong;

/** What is known of the elements that a stage will find on the ports that it reads. */
public interface Streams {
  Streams UNKNOWN = new Streams() {};

  /** Returns how many will come. */
  default OptionalLong length(Port port) {
    return OptionalLong.empty();
  }

  /** Returns the integer at some byte of each, if its writer computes that from counters alone. */
  default Optional<Series> control(Port port, long offset) {
    return Optional.empty();
  }

  /** Returns how many are there already, if no more will come. */
  default OptionalLong waiting(Port port) {
    return OptionalLong.empty();
  }
}
