package dev.sluice.internal.runtime.form;

import dev.sluice.internal.runtime.ring.Mirrors;
import dev.sluice.internal.runtime.ring.Processor;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The processors of one program, and what its parallel stages share. The CPU beside a GPU is opened
 * when it is first needed.
 */
public final class Processors {

  public final Processor home;
  public final Plans plans = new Plans();
  private final Supplier<Optional<Processor>> opener;
  private @Nullable Processor away;
  private boolean tried;
  private @Nullable Mirrors mirrors;

  public Processors(Processor home, Supplier<Optional<Processor>> opener) {
    this.home = home;
    this.opener = opener;
  }

  /** Returns the CPU beside the chosen device, if there is one and it may be used. */
  public Optional<Processor> away() {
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

  /** Returns the processors that are open. */
  public List<Processor> opened() {
    return away == null ? List.of(home) : List.of(home, away);
  }
}
