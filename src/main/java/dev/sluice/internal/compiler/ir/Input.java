package dev.sluice.internal.compiler.ir;

import static dev.sluice.internal.compiler.ast.Type.Scalar.LONG;
import static dev.sluice.internal.compiler.ast.Type.Scalar.UINT;
import static dev.sluice.internal.compiler.ast.Type.Scalar.ULONG;

import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Variable;
import java.util.Locale;

/** A number that stays the same while a work-item runs. */
public sealed interface Input extends Parameter {

  Type type();

  default Value value() {
    return Value.make(type(), new Op.Given(this));
  }

  @Override
  default boolean isPassed() {
    return true;
  }

  /** What the launch of a stage says beside its arguments. */
  enum Quantity {
    SIZE,
    OFFSET,
    UNIT,
    GROUP,
    MEMBER
  }

  /**
   * An argument of a stage's launch.
   *
   * @param stage tells the stages of a fused kernel apart, and is 0 in a normal form
   */
  record Argument(int stage, int index, String name, Type type) implements Input {}

  /**
   * A global size, a global offset, a compute id, or the place of a work-item in a stage's range.
   */
  record OfLaunch(Quantity quantity, int dimension) implements Input {
    @Override
    public Type type() {
      return quantity == Quantity.MEMBER ? UINT : ULONG;
    }

    @Override
    public String name() {
      return quantity.name().toLowerCase(Locale.ROOT) + dimension;
    }
  }

  /** The answer of a work-item function in a generated kernel's own range. */
  record WorkItem(BuiltIn function, int dimension) implements Input {
    @Override
    public Type type() {
      return LONG;
    }

    @Override
    public String name() {
      return function.name().toLowerCase(Locale.ROOT) + "(" + dimension + ")";
    }

    @Override
    public boolean isPassed() {
      return false;
    }
  }

  /**
   * A number that is known when a kernel is made. It is passed, so that the kernel's text serves
   * other sizes too.
   */
  record Known(Type type, long number) implements Input {
    @Override
    public String name() {
      return "known";
    }
  }

  /**
   * A number that the host works out for each launch of a generated kernel. The pass that makes the
   * kernel defines the role.
   */
  record Supplied(Enum<?> role, int number, Type type) implements Input {
    @Override
    public String name() {
      return role.name().toLowerCase(Locale.ROOT);
    }
  }

  /**
   * What a variable holds that was never set. Only forms that are analysed, and not run, have it.
   */
  record Indeterminate(Variable variable, Type type) implements Input {
    @Override
    public String name() {
      return variable.name();
    }
  }
}
