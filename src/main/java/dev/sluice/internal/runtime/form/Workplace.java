package dev.sluice.internal.runtime.form;

import dev.sluice.internal.runtime.ring.Mirrors;
import dev.sluice.internal.runtime.ring.Side;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The sides of one program, and what its parallel stages share. The CPU beside a GPU is opened when
 * it is first needed.
 */
public final class Workplace {

  public final Side home;
  public final Plans plans = new Plans();
  private final Supplier<Optional<Side>> opener;
  private @Nullable Side away;
  private boolean tried;
  private @Nullable Mirrors mirrors;

  public Workplace(Side home, Supplier<Optional<Side>> opener) {
    this.home = home;
    this.opener = opener;
  }

  /** Returns the CPU beside the chosen device, if there is one and it may be used. */
  public Optional<Side> away() {
    if (!tried) {
      tried = true;
      away = opener.get().orElse(null);
    }
    return Optional.ofNullable(away);
  }

  public Mirrors mirrors() {
    if (mirrors == null) {
      mirrors = new Mirrors(home, away().orElseThrow());
    }
    return mirrors;
  }

  /** Returns the sides that are open. */
  public List<Side> sides() {
    return away == null ? List.of(home) : List.of(home, away);
  }
}
