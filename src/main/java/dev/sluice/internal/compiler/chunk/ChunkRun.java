package dev.sluice.internal.compiler.chunk;

import dev.sluice.internal.compiler.emit.Arrangement;
import dev.sluice.internal.compiler.emit.Frame;
import dev.sluice.internal.compiler.emit.ResumableWriter;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.NormalForm;
import dev.sluice.internal.compiler.ir.Storage;
import dev.sluice.internal.compiler.ir.Value;
import java.util.List;
import java.util.Optional;

/**
 * Writes a kernel in which each work-item runs some ticks of a region, from and into a state in
 * scratch memory. Chunk 0 is the ticks that the warm-up of chunk 1 passes over, so both start from
 * the true state.
 */
public final class ChunkRun extends ResumableWriter {
  /** The kernel that stores and sends nothing, and the one that does. */
  public static final String QUIET = "sluice_quiet";

  public static final String LOUD = "sluice_loud";

  private final ChunkedLoop region;
  private final StageLayout layout;
  private final boolean loud;
  private final Frame.At own;
  private final Staging staging;

  private ChunkRun(ChunkedLoop region, boolean loud) {
    super(region.sites, region.layout.onCpu);
    this.region = region;
    this.loud = loud;
    layout = region.layout;
    staging = new Staging(region, code, loud);
    own = Seams.at(region, "sluice_states", "sluice_chunk");
  }

  /** Returns all kernels of a region but its planner. */
  public static String text(ChunkedLoop region) {

    return (!region.isDirect() ? new ChunkRun(region, false).kernel() : "")
        + new ChunkRun(region, true).kernel()
        + Seams.text(region);
  }

  private String kernel() {
    List<Effect> effects = List.of(region.loop);
    code.line(
        "long sluice_chunk = get_global_id(0);\nif (sluice_chunk >= %s) return;",
        layout.word(Job.CHUNKS));
    code.line("global char *sluice_states = sluice_scratch + sluice_at;");
    code.line("if (sluice_round != 0 && %s != sluice_round) return;", own.slot(Job.FAILED));
    layout.start(code, effects);
    region.loadSettings(code, effects);
    code.line(
        "long sluice_warm = %s, sluice_length = %s, sluice_fuel = %s;",
        layout.word(Job.WARM_UP), layout.word(Job.LENGTH), layout.word(Job.FUEL));
    code.line(
        "uint sluice_left = sluice_warming ? (sluice_chunk == 0 ? 0 : sluice_warm)\n"
            + "    : sluice_chunk == 0 ? sluice_warm : min(sluice_length, %s - sluice_warm -"
            + " (sluice_chunk - 1) * sluice_length);",
        layout.word(Job.TICKS));
    code.line("uint %s = %s, sluice_site = 0;\nif (%1$s == 0) return;", RESUME, own.slot(Job.SITE));
    for (int port : region.ports) {
      layout.openRing(code, port);
      code.line("uint %s = %s;", StageLayout.moved(port), own.slot(Job.End.MOVED.of(port)));
    }
    staging.declare();
    for (Storage storage : NormalForm.storages(effects)) {
      Arrangement array = layout.arrays.get(storage);
      if (array != null) {
        Frame.At home = region.arrays.contains(array) ? own : layout.trueState();
        declare(array, "global", home.buffer(array), home.start(array), home.lanes());
      }
    }
    code.block("do", () -> write(effects, List.of()));
    code.line("while (0);\nsluice_end:\n%s = sluice_site;", own.slot(Job.SITE));
    staging.finish();
    region.ports.forEach(
        port -> code.line("%s = %s;", own.slot(Job.End.MOVED.of(port)), StageLayout.moved(port)));
    region.arrays.stream()
        .filter(array -> array.slack() > 0)
        .forEach(array -> code.line("%s = %s;", own.start(array), array.start()));
    return code.function(
        layout.runningHead(
            loud ? LOUD : QUIET,
            ", global char *sluice_scratch, ulong sluice_at, uint sluice_round, uint"
                + " sluice_warming"));
  }

  @Override
  protected Optional<String> place(Value variable) {
    return region.chunk.has(variable) ? Optional.of(own.slot(variable)) : Optional.empty();
  }

  @Override
  protected boolean omits(Effect effect) {
    return !loud && ChunkedLoop.isOutsideStore(effect);
  }

  @Override
  protected void startIteration(Effect.Loop loop) {
    int site = sites.number(loop);
    if (!region.tickSites.contains(site)) {
      // The second of two runs repeats one that has ended.
      code.line(loud && region.runsTwice ? "" : "if (--sluice_fuel < 0) goto sluice_end;");
      return;
    }
    code.block(
        "if (sluice_left-- == 0)",
        () -> {
          save(sites.live(site));
          code.line("sluice_site = %s;\ngoto sluice_end;", site);
        });
  }

  @Override
  protected void transfer(Effect.Transfer transfer) {
    if ((loud || !transfer.port().writes()) && !staging.move(packing, transfer)) {
      layout.move(code, packing, transfer);
    }
    code.line("%s++;", StageLayout.moved(layout.ports.indexOf(transfer.port())));
  }
}
