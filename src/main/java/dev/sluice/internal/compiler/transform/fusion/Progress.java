package dev.sluice.internal.compiler.transform.fusion;

import dev.sluice.internal.compiler.facts.index.Index;
import dev.sluice.internal.compiler.facts.nest.Scope;
import dev.sluice.internal.compiler.facts.nest.Site;

/** How far the driver has got when the step ends. */
interface Progress {
  Progress ALL = new Progress() {};

  default Index done(Site site) {
    return Index.of(site.scope().total);
  }

  default Index done(Scope scope) {
    return Index.of(scope.total);
  }
}
