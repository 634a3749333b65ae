package dev.sluice.cli;

import dev.sluice.internal.lowering.Overrides;

/** The command line, with stages that run in parallel however short they are. */
public final class EagerMain {
  private EagerMain() {}

  public static void main(String[] args) {
    Main.exitAfter(Overrides.NONE.withEagerForms(), args);
  }
}
