package dev.sluice.internal.compiler.chunk;

import dev.sluice.internal.compiler.coroutine.Suspension;
import dev.sluice.internal.compiler.emit.Frame;
import dev.sluice.internal.compiler.emit.ResumableWriter;
import dev.sluice.internal.compiler.emit.Sites;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.rewrite.Generated;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Writes the kernel that runs a stage in one work-item, until a ring stops it, its fuel is spent,
 * or it reaches a region that chunks can run.
 */
public final class Stepper extends ResumableWriter {
  public static final String NAME = "sluice_step";
  private static final int VALUES_PER_FUEL = 16;

  private final StageLayout layout;
  private final List<ChunkedLoop> regions;

  private Stepper(StageLayout layout, List<ChunkedLoop> regions) {
    super(layout.sites, layout.onCpu);
    this.layout = layout;
    this.regions = regions;
  }

  public static String text(StageLayout layout, List<ChunkedLoop> regions) {
    return new Stepper(layout, regions).kernel();
  }

  private String kernel() {
    layout.start(code, layout.effects);
    Frame.At state = layout.trueState();
    code.line(
        "uint %s = %s, sluice_site = 0, sluice_reason = %s;",
        RESUME, layout.word(Job.SITE), Suspension.ENDED.code());
    code.line(
        "long sluice_fuel = %s, sluice_hot = %s, sluice_grace = %s;",
        layout.word(Job.FUEL), layout.word(Job.HOT), layout.word(Job.GRACE));
    for (int port = 0; port < layout.ports.size(); port++) {
      layout.openRing(code, port);
      code.line(
          "uint %s = 0, sluice_limit%s = %s;",
          StageLayout.moved(port), port, layout.word(Job.End.LIMIT.of(port)));
    }
    layout
        .arrays
        .values()
        .forEach(array -> declare(array, "global", state.buffer(array), state.start(array), 1));
    code.block("do", () -> write(layout.effects, List.of()));
    code.line("while (0);\ngoto sluice_save0;");
    for (int number = sites.all().size(); number > 0; number--) {
      Sites.Site site = sites.all().get(number - 1);
      code.line("sluice_save%s:", number);
      save(site.defined());
      code.line("goto sluice_save%s;", site.before());
    }
    code.line("sluice_save0:");
    layout.arrays.values().stream()
        .filter(array -> array.slack() > 0)
        .forEach(array -> code.line("%s = %s;", state.start(array), array.start()));
    IntStream.range(0, layout.ports.size())
        .forEach(
            port ->
                code.line(
                    "%s = %s;", layout.word(Job.End.MOVED.of(port)), StageLayout.moved(port)));
    code.line(
        "%s = sluice_site;\n%s = sluice_reason;", layout.word(Job.SITE), layout.word(Job.REASON));
    code.line(
        "%s = sluice_fuel;\n%s = sluice_grace;", layout.word(Job.FUEL), layout.word(Job.GRACE));
    return code.function(layout.runningHead(NAME, ""));
  }

  @Override
  protected Optional<String> place(Value variable) {
    return layout.state.has(variable)
        ? Optional.of(layout.trueState().slot(variable))
        : Optional.empty();
  }

  private void stop(String condition, Effect effect, Suspension reason) {
    code.line(
        "if (%1$s) { sluice_site = %2$s; sluice_reason = %3$s; goto sluice_save%2$s; }",
        condition, sites.number(effect), reason.code());
  }

  @Override
  protected void startIteration(Effect.Loop loop) {
    int site = sites.number(loop);
    long price =
        1L
            + Value.closure(
                        Generated.concat(
                            loop.body().stream().flatMap(effect -> effect.uses().stream()).toList(),
                            loop.usesAtEnd()))
                    .size()
                / VALUES_PER_FUEL;
    String hot =
        IntStream.range(0, regions.size())
            .filter(index -> regions.get(index).ownSite(site) > 0)
            .mapToObj(index -> " || (sluice_hot >> " + index + " & 1 && --sluice_grace < 0)")
            .collect(Collectors.joining());
    stop(
        code.filled("%s < %s && ((sluice_fuel -= %s) < 0%s)", RESUME, site, price, hot),
        loop,
        Suspension.FUEL);
  }

  @Override
  protected void transfer(Effect.Transfer transfer) {
    int port = layout.ports.indexOf(transfer.port());
    stop(
        StageLayout.moved(port) + " == sluice_limit" + port,
        transfer,
        transfer.port().writes() ? Suspension.FULL : Suspension.EMPTY);
    layout.move(code, packing, transfer);
    code.line("%s++;", StageLayout.moved(port));
  }
}
