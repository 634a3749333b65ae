package dev.sluice.internal.build;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.portability.DivisionGuard;
import dev.sluice.internal.compiler.source.SourceFile;
import dev.sluice.internal.compiler.syntax.DeepStack;
import dev.sluice.internal.compiler.syntax.Printer;
import dev.sluice.internal.lowering.Lowering;
import dev.sluice.internal.lowering.Options;
import dev.sluice.internal.lowering.Source;
import dev.sluice.internal.lowering.Target;
import dev.sluice.type.Fallback;

/**
 * Loads the front end's classes while the logger and the driver load, which takes about as long.
 * The first build then need not.
 */
public final class WarmUp {

  private WarmUp() {}

  public static void start() {
    if (Runtime.getRuntime().availableProcessors() > 1) {
      DeepStack.prepare();
      Thread thread = new Thread(WarmUp::run, "sluice-warm-up");
      thread.setDaemon(true);
      thread.start();
    }
  }

  private static void run() {
    Options options = Options.of(Fallback.AUTO);
    Source source =
        DeepStack.call(() -> Source.read(SourceFile.shipped("warm_up.cl"), options, Target.PLAIN));
    Unit unit = requireNonNull(source.unit());
    DiskCache.standard().get(new Lowering(source, options, Target.PLAIN).text());
    Printer.unit(DivisionGuard.apply(unit));
    unit.kernels().forEach(kernel -> Signature.of(unit, kernel));
  }
}
