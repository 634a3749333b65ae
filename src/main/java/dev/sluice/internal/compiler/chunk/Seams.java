package dev.sluice.internal.compiler.chunk;

import dev.sluice.internal.compiler.ast.Layout;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.emit.Arrangement;
import dev.sluice.internal.compiler.emit.Code;
import dev.sluice.internal.compiler.emit.Frame;
import dev.sluice.internal.compiler.ir.Fold;
import dev.sluice.internal.compiler.ir.Graph;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.source.Position;
import java.util.List;
import java.util.function.Consumer;

/**
 * Writes the kernels that copy, compare and add up the states of a region's chunks. Each chunk has
 * two: the one at which its own part starts, and the one at which it ends. The first dimension of a
 * range is the chunks, and the second shares out their arrays.
 */
public final class Seams {
  public static final String NAME = "sluice_seams";
  public static final String SCAN = "sluice_scan";

  /** The chunks whose states are interleaved on a GPU. */
  public static final int LANES = 32;

  public static final int SCAN_ITEMS = 256;

  /**
   * A system property that makes every seam hold. Tests use it to show that they would notice a
   * wrong seam.
   */
  public static final String BLIND = "sluice.blindSeams";

  /** What the kernel does. It knows each step by its ordinal. */
  public enum Step {
    /** Makes the start states from the true state and the plan. */
    SEED,
    /** Copies start states to end states, on which the chunks then run. */
    BEGIN,
    /** Gives a chunk the end state of the one before it as its start. */
    INHERIT,
    COMPARE,
    /** Makes the last chunk's start state, or its end state, the true one. */
    COMMIT
  }

  private final ChunkedLoop region;
  private final StageLayout layout;
  private final Code code = new Code();
  private final Frame.At start;
  private final Frame.At end;

  private Seams(ChunkedLoop region) {
    this.region = region;
    layout = region.layout;
    start = at(region, "sluice_scratch", "chunk");
    end = at(region, "sluice_scratch + sluice_at", "chunk");
  }

  static String text(ChunkedLoop region) {
    return new Seams(region).kernel() + (region.scans() ? new Seams(region).scan() : "");
  }

  /** Returns the bytes of one state for so many chunks. */
  public static long bytes(ChunkedLoop region, long chunks) {
    return Layout.roundUp(Layout.roundUp(chunks, LANES) * stride(region), Layout.LARGEST_ALIGNMENT);
  }

  /** On a CPU, no two chunks share a cache line. */
  private static long stride(ChunkedLoop region) {
    return Layout.roundUp(region.chunk.bytes(), region.layout.onCpu ? Layout.LARGEST_ALIGNMENT : 1);
  }

  static Frame.At at(ChunkedLoop region, String states, String chunk) {
    int lanes = region.layout.onCpu ? 1 : LANES;
    return new Frame.At(
        region.chunk,
        states + " + " + chunk + " / " + lanes + " * " + lanes * stride(region),
        lanes,
        chunk + " % " + lanes);
  }

  @SuppressWarnings("EnumOrdinal")
  public static int code(Step step) {
    return step.ordinal();
  }

  private void step(Step step, Runnable body) {
    code.block("if (sluice_step == " + code(step) + ")", body);
  }

  private String kernel() {
    layout.start(code, List.of());
    code.line("ulong chunk = get_global_id(0), chunks = %s;", layout.word(Job.CHUNKS));
    code.line(
        layout.onCpu
            ? "const uint share = 0, shares = 1;"
            : "uint share = get_global_id(1), shares = get_global_size(1);");
    code.line("if (chunk >= chunks) return;");
    Frame.At before = at(region, "sluice_scratch + sluice_at", "(chunk - 1)");
    step(Step.SEED, this::seed);
    code.block(
        code.filled(
            "if ((sluice_step == %s || sluice_step == %s) && (sluice_round == 0 || %s =="
                + " sluice_round))",
            code(Step.BEGIN), code(Step.INHERIT), end.slot(Job.FAILED)),
        () -> {
          code.line(
              "bool begins = sluice_step == %s;\nulong source = chunk - !begins;",
              code(Step.BEGIN));
          code.line(
              "global char *from = sluice_scratch + (begins ? 0 : sluice_at), *to = sluice_scratch"
                  + " + (begins ? sluice_at : 0);");
          pass(at(region, "from", "source"), at(region, "to", "chunk"));
        });
    step(Step.COMPARE, () -> compare(before));
    step(Step.COMMIT, this::commit);
    return code.function(
        layout.head(
            NAME,
            ", global char *sluice_scratch, ulong sluice_at, uint sluice_round, uint sluice_step,"
                + " global char *sluice_table",
            List.of()));
  }

  private void once(Runnable lines) {
    code.block("if (share == 0)", lines);
  }

  private void assign(Frame.At to, Frame.At from, Object key) {
    code.line("%s = %s;", to.slot(key), from.slot(key));
  }

  private void seed() {
    Frame.At entry =
        region.entry.at(
            code.filled(
                "sluice_table + (chunk == 0 ? 0 : chunk - 1) * (%s / %s) * %s",
                layout.word(Job.LENGTH), layout.word(Job.SPACING), region.entry.bytes()));
    once(
        () -> {
          assign(start, entry, Job.SITE);
          code.line("%s = 0;", end.slot(Job.FAILED));
          region.ports.forEach(
              port ->
                  code.line(
                      "%s = %s;",
                      start.slot(Job.End.MOVED.of(port)),
                      region.scannedPorts.contains(port)
                          ? "0"
                          : entry.slot(Job.End.MOVED.of(port))));
          region
              .variables()
              .forEach(
                  variable ->
                      assign(
                          start,
                          region.entry.has(variable) ? entry : layout.trueState(),
                          variable));
        });
    copyArrays(layout.trueState(), start);
  }

  /** Copies a state, but for what the chunks gather, which starts anew. */
  private void pass(Frame.At from, Frame.At to) {
    once(
        () -> {
          assign(to, from, Job.SITE);
          region.ports.forEach(
              port ->
                  code.line(
                      "%s = %s;",
                      to.slot(Job.End.MOVED.of(port)),
                      region.scannedPorts.contains(port)
                          ? "0"
                          : from.slot(Job.End.MOVED.of(port))));
          region.variables().stream()
              .filter(variable -> !region.accumulates(variable))
              .forEach(variable -> assign(to, from, variable));
          region.accumulators.forEach(
              found ->
                  code.line(
                      "%s = %s;",
                      to.slot(found.first()),
                      found.fold().neutral(layout.form.graph(), found.first().type)));
        });
    copyArrays(from, to);
  }

  private void commit() {
    code.line("if (chunk > 0) return;\nchunk = chunks - 1;");
    once(
        () -> {
          code.line("%s = %s;", layout.word(Job.SITE), end.slot(Job.SITE));
          region.ports.forEach(
              port ->
                  code.line(
                      "%s = %s;",
                      layout.word(Job.End.MOVED.of(port)), end.slot(Job.End.MOVED.of(port))));
          region.variables().forEach(variable -> assign(layout.trueState(), end, variable));
        });
    copyArrays(end, layout.trueState());
  }

  /** Returns the integers that have the bits of so many values of a type. */
  private static Type bits(Type type, int count) {
    return Type.of(Type.Scalar.integer(type.scalar().bytes(), true), type.lanes() * count);
  }

  /** Returns the grain {@code i} of a window. */
  private static String grain(Arrangement array, Frame.At frame, String window) {
    return "((global "
        + Code.type(bits(array.storage().cell(), array.grain()))
        + " *)("
        + frame.buffer(array)
        + "))[("
        + window
        + " / "
        + array.grain()
        + " + (ulong)i) * "
        + frame.lanes()
        + "]";
  }

  private void forEachGrain(Arrangement array, String statement) {
    code.line(
        "for (uint i = share; i < %s; i += shares) %s",
        array.storage().size() / array.grain(), statement);
  }

  private String window(Arrangement array, Frame.At frame) {
    String name = code.temporary();
    code.line("uint %s = %s;", name, frame.start(array));
    return name;
  }

  private void copyArrays(Frame.At from, Frame.At to) {
    for (Arrangement array : region.arrays) {
      forEachGrain(
          array,
          grain(array, to, "" + array.home())
              + " = "
              + grain(array, from, window(array, from))
              + ";");
      if (array.slack() > 0) {
        once(() -> code.line("%s = %s;", to.start(array), array.home()));
      }
    }
  }

  private static String differ(Type type, String a, String b) {
    String as = "as_" + Code.type(bits(type, 1));
    return (type.lanes() > 1 ? "any" : "") + "(" + as + "(" + a + ") != " + as + "(" + b + "))";
  }

  private void compare(Frame.At before) {
    List<Value> guessed = region.guessedVariables();
    code.line(
        "if (share == 0 && %s == 0) atomic_min(&%s, chunk);",
        end.slot(Job.SITE), layout.word(Job.FIRST_LOST));
    code.line(
        "if (chunk == 0) return;\n"
            + "uint site = %s, differs = site == 0 || site != %s ? UINT_MAX - 1 : UINT_MAX;",
        start.slot(Job.SITE), before.slot(Job.SITE));
    for (int site : region.tickSites) {
      code.block(
          "if (share == 0 && site == " + site + ")",
          () ->
              region
                  .guessed(site)
                  .forEach(
                      variable ->
                          code.line(
                              "if (%s) differs = min(differs, %su);",
                              differ(variable.type, start.slot(variable), before.slot(variable)),
                              guessed.indexOf(variable))));
    }
    for (Arrangement array : region.arrays) {
      String other = code.temporary();
      code.line("bool %s = false;", other);
      forEachGrain(
          array,
          other
              + " |= "
              + differ(
                  bits(array.storage().cell(), array.grain()),
                  grain(array, start, window(array, start)),
                  grain(array, before, window(array, before)))
              + ";");
      code.line(
          "if (%s) differs = min(differs, %su);",
          other, guessed.size() + region.arrays.indexOf(array));
    }
    code.block(
        code.filled(
            "if (differs %s && atomic_xchg(&%s, sluice_round) != sluice_round)",
            Boolean.getBoolean(BLIND) ? "== UINT_MAX - 1" : "!= UINT_MAX", end.slot(Job.FAILED)),
        () -> {
          code.line(
              "atomic_min(&%s, chunk);\natomic_inc(&%s);",
              layout.word(Job.FIRST_FAILED), layout.word(Job.FAILED));
          code.line("atomic_min(&%s, differs);", layout.word(Job.DIFFERS));
        });
  }

  /** One work-group gives each start state what all chunks before it have gathered. */
  private String scan() {
    layout.start(code, List.of());
    code.line(
        "ulong me = get_local_id(0), chunks = %s, span = (chunks + get_local_size(0) - 1) /"
            + " get_local_size(0);",
        layout.word(Job.CHUNKS));
    code.line("ulong from = me * span, to = min(chunks, from + span);");
    Graph graph = layout.form.graph();
    for (Accumulator found : region.accumulators) {
      String first = "0";
      for (int site : region.tickSites) {
        Value live =
            region.sites.live(site).stream()
                .filter(found.variables()::contains)
                .findFirst()
                .orElseThrow();
        first =
            layout.word(Job.SITE)
                + " == "
                + site
                + " ? "
                + layout.trueState().slot(live)
                + " : "
                + (first.equals("0") ? layout.trueState().slot(live) : first);
      }
      scan(graph, found.fold(), found.first().type, found.first(), first, "");
    }
    region.scannedPorts.forEach(
        port ->
            scan(
                graph,
                Fold.ADD,
                Type.Scalar.ULONG,
                Job.End.MOVED.of(port),
                "0",
                layout.word(Job.End.LIMIT.of(port))));
    return code.function(
        layout.head(SCAN, ", global char *sluice_scratch, ulong sluice_at", List.of()));
  }

  private void scan(Graph graph, Fold fold, Type type, Object key, String first, String limit) {
    Value sum = graph.variable(type, "sum", Position.GENERATED);
    Value part = graph.variable(type, "part", Position.GENERATED);
    Consumer<String> gather =
        from -> {
          code.line("%s = %s;", part, from);
          code.line("%s = %s;", sum, fold.apply(graph, sum, part));
        };
    String parts = code.temporary();
    code.line(
        "local %s %s[%s];\n%s = %s;",
        Code.stored(type), parts, SCAN_ITEMS, sum, fold.neutral(graph, type));
    code.block("for (ulong chunk = from; chunk < to; chunk++)", () -> gather.accept(end.slot(key)));
    code.line("%s[me] = %s;\nbarrier(CLK_LOCAL_MEM_FENCE);\n%2$s = %3$s;", parts, sum, first);
    code.block(
        "for (ulong other = 0; other < me; other++)", () -> gather.accept(parts + "[other]"));
    code.block(
        "for (ulong chunk = from; chunk < to; chunk++)",
        () -> {
          code.line("%s = %s;", start.slot(key), sum);
          gather.accept(end.slot(key));
          code.line(
              limit.isEmpty() ? "" : "if (%s > %s) atomic_min(&%s, chunk);",
              sum,
              limit,
              layout.word(Job.FIRST_FULL));
        });
  }
}
