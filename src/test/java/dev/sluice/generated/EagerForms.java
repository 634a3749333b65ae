package dev.sluice.generated;

import dev.sluice.ProgramBuilder;
import dev.sluice.internal.lowering.Overrides;
import dev.sluice.internal.runtime.Bridge;

/**
 * The generator's only use of Sluice's insides, so that a stand-in lets it run against a release.
 */
final class EagerForms {
  private EagerForms() {}

  /** Returns a builder whose stages run in parallel however short they are, if that is wanted. */
  static ProgramBuilder of(ProgramBuilder builder, boolean wanted) {
    return (ProgramBuilder)
        Bridge.get()
            .overriding(
                builder,
                wanted
                    ? Overrides.NONE.withEagerForms()
                    : Overrides.NONE.withStart(Overrides.Start.AFTER_BUILDS));
  }
}
