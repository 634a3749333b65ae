package dev.sluice.generated.design;

import java.io.Serializable;
import java.util.List;

/**
 * A kernel with its arguments.
 *
 * @param global the range, which is empty for a single work-item; for an autorun kernel, its
 *     compute units
 * @param group the size of a work-group, which is empty if none is given
 */
public record Call(
    String kernel, Kind kind, List<Argument> arguments, List<Integer> global, List<Integer> group)
    implements Serializable {

  /** How a kernel starts and ends. */
  public enum Kind {
    /** It is launched, and returns. */
    FINITE,
    /** It is launched, and the oracle stops it at its first read of an empty channel. */
    WAITING,
    /** It starts by itself, so the host does not launch it. */
    AUTORUN
  }

  /** What a parameter gets. */
  public sealed interface Argument extends Serializable {
    /** Returns the name of the parameter. */
    String parameter();
  }

  /** A number. An integer is a {@link java.math.BigInteger}. */
  public record Value(String parameter, Scalar type, Number number) implements Argument {}

  /** A buffer, by its name. */
  public record Memory(String parameter, String buffer) implements Argument {}

  public Call with(List<Argument> others) {
    return new Call(kernel, kind, others, global, group);
  }
}
