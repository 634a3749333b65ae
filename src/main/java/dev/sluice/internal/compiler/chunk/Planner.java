package dev.sluice.internal.compiler.chunk;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.emit.Frame;
import dev.sluice.internal.compiler.emit.Headers;
import dev.sluice.internal.compiler.emit.ResumableWriter;
import dev.sluice.internal.compiler.emit.Sites;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Graph;
import dev.sluice.internal.compiler.ir.NormalForm;
import dev.sluice.internal.compiler.ir.Slice;
import dev.sluice.internal.compiler.ir.Storage;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.rewrite.Generated;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Writes the kernel that runs a region's control alone, in one work-item. It notes the control's
 * state every so many ticks, and ends before the first tick for which a ring has too little, which
 * leaves the loop, or which stores where an earlier one has. When the plan is full, it drops every
 * other entry.
 */
public final class Planner extends ResumableWriter {
  public static final String NAME = "sluice_plan";

  /**
   * The bits that stand for the places of each stored buffer. Places that are so far apart count as
   * one, which only ends a batch early.
   */
  public static final long PLACES = 1L << 28;

  private final ChunkedLoop region;
  private final StageLayout layout;
  private final List<Effect> effects;
  private final List<Storage> buffers;
  private final List<Object> words =
      new ArrayList<>(List.of(Job.SITE, Job.FUEL, Job.TICKS, Job.SPACING, Job.ENTRIES));

  /**
   * The variable with the place of each store earlier in the tick. A tick belongs to one chunk, so
   * it may store there again.
   */
  private final Map<Effect.Access, String> marks = new LinkedHashMap<>();

  private final List<Integer> parameters;
  private final Map<Integer, List<Value>> variables = new HashMap<>();

  private Planner(ChunkedLoop region, List<Effect> effects) {
    super(new Sites(effects, Effect.Loop.class::isInstance), true);
    this.region = region;
    this.effects = effects;
    layout = region.layout;
    buffers = NormalForm.storages(List.copyOf(region.checkedStores));
    Effect.all(effects, Effect.Access.class).stream()
        .filter(access -> access.stores() && region.byRows)
        .forEach(store -> marks.putIfAbsent(store, "sluice_stored" + marks.size()));
    Value.leaves(Effect.uses(effects)).stream()
        .map(leaf -> leaf.text)
        .filter(layout.inputs::contains)
        .forEach(words::add);
    layout.portsOf(effects).forEach(port -> words.add(Job.End.LIMIT.of(port)));
    parameters =
        Headers.usedParameters(layout.form.kernel(), effects).stream()
            .filter(index -> !layout.form.kernel().parameters().get(index).type().isPointer())
            .toList();
    Effect.Loop loop = (Effect.Loop) effects.get(0);
    Set<Value> settings =
        Value.leaves(Generated.concat(Effect.uses(loop.body()), loop.usesAtEnd()));
    settings.removeAll(Sites.definedIn(region.loop));
    region.tickSites.forEach(
        site ->
            variables.put(
                site,
                Stream.concat(
                        region.sites.live(site).stream().filter(region.entry::has),
                        settings.stream().filter(layout.state::has))
                    .toList()));
  }

  public static Planner of(ChunkedLoop region) {
    Graph graph = region.layout.form.graph();
    Effect.Loop loop = region.loop;
    List<Effect> control =
        List.of(
            new Effect.Loop(
                loop.guard(),
                loop.carried(),
                controlOf(region, loop.body()),
                region.control.part(graph, loop.again()),
                List.of(),
                loop.at()));
    return new Planner(
        region,
        Slice.of(
            control,
            effect -> !(effect instanceof Effect.Access load && !load.stores()),
            region.variables().stream().filter(region.entry::has).toList()));
  }

  private static List<Effect> controlOf(ChunkedLoop region, List<Effect> body) {
    Graph graph = region.layout.form.graph();
    List<Effect> kept = new ArrayList<>();
    for (Effect effect : body) {
      Value guard = region.control.part(graph, effect.guard());
      if (effect instanceof Effect.Loop loop && region.control.isPlanned(loop)) {
        kept.add(
            new Effect.Loop(
                guard,
                loop.carried(),
                controlOf(region, loop.body()),
                loop.again(),
                loop.results(),
                loop.at()));
      } else if (effect instanceof Effect.Transfer transfer
          && !region.scannedPorts.contains(region.layout.ports.indexOf(transfer.port()))) {
        kept.add(new Effect.Transfer(guard, transfer.port(), List.of(), null, transfer.at()));
      } else if (effect instanceof Effect.Access access && region.checkedStores.contains(access)) {
        kept.add(
            new Effect.Access(
                true,
                guard,
                access.storage(),
                access.offset(),
                graph.constant(access.value().type, 0),
                access.at()));
      } else if (effect instanceof Effect.Access load
          && !load.stores()
          && !region.control.isData(load.value())) {
        kept.add(
            new Effect.Access(
                false, guard, load.storage(), load.offset(), load.value(), load.at()));
      }
    }
    return kept;
  }

  /** Returns the effects that it runs. */
  public List<Effect> effects() {
    return effects;
  }

  /** Returns the buffers whose places it marks, each in its own part of the bits. */
  public List<Storage> buffers() {
    return buffers;
  }

  /** Returns the numbers of the stage's parameters that it takes. None is a buffer. */
  public List<Integer> parameters() {
    return parameters;
  }

  /** Returns the variables of the stage's frame on which a plan from a site depends. */
  public List<Value> variables(int site) {
    return requireNonNull(variables.get(site));
  }

  public String text() {
    layout.start(code, effects);
    region.loadSettings(code, effects);
    code.line("uint %s = %s;", RESUME, layout.word(Job.SITE));
    code.line(
        "long sluice_ticks = 0, sluice_due = 0, sluice_entries = 0, sluice_fuel = %s, sluice_most ="
            + " %s, sluice_spacing = %s;",
        layout.word(Job.FUEL), layout.word(Job.TICKS), layout.word(Job.SPACING));
    layout
        .portsOf(effects)
        .forEach(
            port ->
                code.line(
                    "uint %s = 0, sluice_limit%s = %s;",
                    StageLayout.moved(port), port, layout.word(Job.End.LIMIT.of(port))));
    marks.values().forEach(mark -> code.line("long %s = -1;", mark));
    code.block("do", () -> write(effects, List.of()));
    code.line("while (0);\n%s = 1;\nsluice_end:", layout.word(Job.LEAVES));
    code.line(
        "%s = sluice_ticks - 1;\n%s = sluice_spacing;\n%s = sluice_entries;",
        layout.word(Job.TICKS), layout.word(Job.SPACING), layout.word(Job.ENTRIES));
    return code.function(
        layout.head(
            NAME,
            ", global char *restrict sluice_table, global uint *restrict sluice_marks, ulong"
                + " sluice_places",
            parameters));
  }

  @Override
  protected Optional<String> place(Value variable) {
    return layout.state.has(variable)
        ? Optional.of(layout.trueState().slot(variable))
        : Optional.empty();
  }

  @Override
  protected void startIteration(Effect.Loop loop) {
    int site = sites.number(loop);
    if (!region.tickSites.contains(site)) {
      code.line("if (--sluice_fuel < 0) goto sluice_end;");
      return;
    }
    long bytes = region.entry.bytes();
    marks.values().forEach(mark -> code.line("%s = -1;", mark));
    code.block(
        "if (sluice_ticks++ == sluice_due)",
        () -> {
          code.line("if (sluice_ticks > sluice_most) goto sluice_end;");
          code.block(
              code.filled("if (sluice_entries == %s)", layout.word(Job.ENTRIES)),
              () -> {
                code.line("sluice_entries /= 2;\nsluice_spacing *= 2;");
                code.line(
                    "for (long i = 1; i < sluice_entries; i++)\n"
                        + "  for (int k = 0; k < %1$s; k++) sluice_table[i * %1$s + k] ="
                        + " sluice_table[2 * i * %1$s + k];",
                    bytes);
              });
          Frame.At entry = region.entry.at("sluice_table + sluice_entries * " + bytes);
          code.line("%s = %s;", entry.slot(Job.SITE), site);
          region.sites.live(site).stream()
              .filter(region.entry::has)
              .forEach(variable -> code.line("%s = %s;", entry.slot(variable), variable));
          layout
              .portsOf(effects)
              .forEach(
                  port ->
                      code.line(
                          "%s = %s;", entry.slot(Job.End.MOVED.of(port)), StageLayout.moved(port)));
          code.line("sluice_entries++;\nsluice_due += sluice_spacing;");
        });
  }

  @Override
  protected void transfer(Effect.Transfer transfer) {
    int port = layout.ports.indexOf(transfer.port());
    code.line(
        "if (%s++ == sluice_limit%s) { %s = %s; goto sluice_end; }",
        StageLayout.moved(port), port, layout.word(Job.SHORT), port + 1);
  }

  /**
   * A store marks its places. A place is as large as the buffer's stores and their alignments
   * allow.
   */
  @Override
  protected void bundle(List<Effect.Access> bundle) {
    Effect.Access first = bundle.get(0);
    if (!first.stores()) {
      super.bundle(bundle);
      return;
    }
    int shift =
        region.checkedStores.stream()
            .filter(store -> store.storage().equals(first.storage()))
            .mapToInt(
                store ->
                    Math.min(
                        Integer.numberOfTrailingZeros(store.extent()),
                        store.offset().trailingZeros()))
            .min()
            .orElseThrow();
    for (Effect.Access store : bundle) {
      String offset = code.of(store.offset());
      code.block(
          marks.isEmpty()
              ? ""
              : marks.entrySet().stream()
                  .filter(
                      mark ->
                          mark.getKey().storage().equals(store.storage())
                              && mark.getKey().extent() == store.extent())
                  .map(mark -> mark.getValue() + " != " + offset)
                  .collect(Collectors.joining(" && ", "if (", ")")),
          () ->
              IntStream.range(0, store.extent() >> shift)
                  .forEach(
                      part -> {
                        String bit = code.temporary();
                        code.line(
                            "ulong %s = (((%s >> %s) + %s) & (sluice_places - 1)) + %s *"
                                + " sluice_places;",
                            bit, offset, shift, part, buffers.indexOf(store.storage()));
                        code.line(
                            "if (sluice_marks[%1$s / 32] >> %1$s %% 32 & 1) { %2$s = 1; goto"
                                + " sluice_end; }\n"
                                + "sluice_marks[%1$s / 32] |= 1u << %1$s %% 32;",
                            bit, layout.word(Job.REPEATS));
                      }));
      Optional.ofNullable(marks.get(store)).ifPresent(mark -> code.line("%s = %s;", mark, offset));
    }
  }

  /** Returns the words of the job on which a plan depends. */
  public List<Object> words() {
    return words;
  }
}
