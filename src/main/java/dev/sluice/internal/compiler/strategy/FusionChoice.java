package dev.sluice.internal.compiler.strategy;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.analysis.ChannelGraph;
import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.analysis.OptionalWork;
import dev.sluice.internal.compiler.facts.IdleUnits;
import dev.sluice.internal.compiler.facts.nest.FlatLoop;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Effects;
import dev.sluice.internal.compiler.ir.NormalForm;
import dev.sluice.internal.compiler.ir.Port;
import dev.sluice.internal.compiler.transform.sweep.Fusion;
import dev.sluice.internal.compiler.transform.sweep.Member;
import dev.sluice.internal.compiler.transform.sweep.Sweep;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Finds the starting stages that are flat loops, and fuses them. A stage that only sends, and that
 * reads only from memory or from stages like it, is computed by its readers: so its channels
 * vanish.
 */
final class FusionChoice {
  /** The work that a reader may repeat of its writer's, for one iteration of its own. */
  private static final long MOST_REPEATED = 2048;

  /**
   * How much more a stage may compute without its state than with it. A CPU makes up for some of
   * that with vectors.
   */
  private static final long MOST_CPU_FACTOR = 6;

  private static final long MOST_GPU_FACTOR = 16;
  private static final long LEAST_COST = 128;

  /** Why each other stage is no flat loop. */
  final Map<Integer, String> obstacles = new HashMap<>();

  final Map<Integer, Placement.Form> forms = new HashMap<>();
  final Map<Integer, Long> vanished = new HashMap<>();

  /** A stage as a flat loop, and the kernel that it has by itself. */
  private record Flat(Stage stage, FlatLoop loop, Fusion alone) {}

  private final StageForms source;

  private final Request request;
  private final Network network;

  /**
   * The stages that touch bytes which another writes, so that their loads cannot be made later or
   * again.
   */
  private final Set<Integer> meeting;

  private final Map<Integer, Flat> flats = new LinkedHashMap<>();
  private final Set<Integer> fused = new HashSet<>();

  FusionChoice(
      StageForms source,
      Request request,
      Network network,
      Map<Stage, NormalForm> candidates,
      Set<Integer> meeting) {
    this.meeting = meeting;
    this.source = source;

    this.request = request;
    this.network = network;
    for (int before = -1; before < flats.size(); ) {
      before = flats.size();
      candidates.forEach(
          (stage, form) -> {
            if (!flats.containsKey(stage.number())
                && (!obstacles.containsKey(stage.number()) || isAutorun(stage))) {
              flatten(stage, form);
            }
          });
    }
    fused.addAll(request.together() ? flats.keySet() : Set.of());
    while (!settle()) {
      forms.clear();
    }
    for (int number : fused) {
      Flat flat = flat(number);
      flat.loop.traffic.keySet().stream()
          .filter(Port::writes)
          .forEach(port -> vanished.put(ring(flat, port), flat.loop.moved(port)));
    }
  }

  private Flat flat(int stage) {
    return requireNonNull(flats.get(stage));
  }

  private boolean isAutorun(Stage stage) {
    return ChannelGraph.isAutorun(source.kernel(stage.kernel()));
  }

  private void flatten(Stage stage, NormalForm form) {
    try {
      flats.put(
          stage.number(),
          OptionalWork.attempt(
              "fuse '" + stage.kernel() + "'", form.kernel().at(), () -> flat(stage, form)));
    } catch (Obstacle e) {
      obstacles.put(stage.number(), String.valueOf(e.getMessage()));
    }
  }

  private Flat flat(Stage stage, NormalForm form) {
    FlatLoop loop =
        new FlatLoop(
            form, stage.inputs(), isAutorun(stage) ? fedTrips(stage, form) : 0, source.reorders);
    if (loop.traffic.keySet().stream()
        .anyMatch(port -> stage.ring(port, source.channels).isEmpty())) {
      throw new Obstacle(form.kernel().at(), "an index is outside its array of channels");
    }
    if (!request.closed() && !loop.readsFirst()) {
      throw new Obstacle(form.kernel().at(), "the host may wait for a part of an iteration");
    }
    Fusion alone = source.passes.fused(new Member(stage.number(), loop, Map.of()));
    long own = Effects.size(form.effects());
    if (form.all(Effect.Loop.class).size() == loop.nest.levels.size()
        && alone.cost()
            > (source.passes.device.runsInLockStep() ? MOST_GPU_FACTOR : MOST_CPU_FACTOR) * own
                + LEAST_COST) {
      throw new Obstacle(form.kernel().at(), "it takes too much to compute its state again");
    }
    if (meeting.contains(stage.number())
        && (alone.iterationsUsed() > 1
            || !loop.nest.before.isEmpty()
            || !loop.nest.after.isEmpty())) {
      throw new Obstacle(
          form.kernel().at(), "it keeps values from a buffer that another stage writes");
    }
    return new Flat(stage, loop, alone);
  }

  private Placement.Form swept(Fusion loop, NormalForm form, String reason) {
    Sweep sweep = source.passes.spread(loop);
    return new Placement.Swept(sweep, source.passes.program(sweep.kernels(), form), reason);
  }

  /** Returns the iterations of a stateless autorun kernel for which flat loops send it input. */
  private long fedTrips(Stage stage, NormalForm form) {
    Port first =
        IdleUnits.waitingPort(form)
            .filter(port -> Effects.arrays(form.effects()).isEmpty())
            .orElseThrow(
                () -> new Obstacle(form.kernel().at(), "it keeps its state from launch to launch"));
    int ring = stage.ring(first, source.channels).orElse(-1);
    return other(ring, true)
        .flatMap(writer -> port(writer, ring, true).map(writer.loop::moved))
        .orElse(0L);
  }

  private int ring(Flat flat, Port port) {
    return flat.stage.ring(port, source.channels).orElseThrow();
  }

  private Optional<Port> port(Flat flat, int ring, boolean writes) {
    return flat.loop.traffic.keySet().stream()
        .filter(port -> port.writes() == writes && ring(flat, port) == ring)
        .findFirst();
  }

  /** Returns the flat loop at one end of a ring. */
  private Optional<Flat> other(int ring, boolean writes) {
    return network.ends(ring, writes).stream()
        .filter(flats::containsKey)
        .map(this::flat)
        .filter(flat -> port(flat, ring, writes).isPresent())
        .findFirst();
  }

  private boolean canFuse(Flat flat) {
    return !meeting.contains(flat.stage.number())
        && flat.loop.onlySends()
        && flat.loop.traffic.keySet().stream().anyMatch(Port::writes)
        && flat.loop.traffic.keySet().stream()
            .allMatch(
                port -> {
                  int ring = ring(flat, port);
                  Flat partner =
                      request.filled().contains(ring)
                          ? null
                          : other(ring, !port.writes()).orElse(null);
                  return partner != null
                      && (port.writes()
                          ? canRead(partner, port(partner, ring, false).orElseThrow(), flat, port)
                          : fused.contains(partner.stage.number()));
                });
  }

  private boolean canRead(Flat reader, Port read, Flat writer, Port written) {
    int each = requireNonNull(writer.loop.traffic.get(written)).transfers().size();
    return reader.loop.moved(read) == writer.loop.moved(written)
        && requireNonNull(reader.loop.traffic.get(read)).transfers().size() % each == 0
        && (reader.alone.iterationsUsed() - 1) * writer.alone.cost() <= MOST_REPEATED
        && !reader.equals(writer);
  }

  /**
   * Makes the kernels. Returns false if it has had to give up something, and must be called again.
   */
  private boolean settle() {
    if (fused.removeIf(number -> !canFuse(flat(number)))
        || flats
            .values()
            .removeIf(flat -> isAutorun(flat.stage) && !fused.contains(flat.stage.number()))) {
      return false;
    }
    for (Flat flat : List.copyOf(flats.values())) {
      if (!fused.contains(flat.stage.number())) {
        Map<Integer, Member> members = new LinkedHashMap<>();
        try {
          Member driver = member(flat, members, new HashSet<>());
          String reason =
              "its iterations are independent"
                  + (members.size() == 1
                      ? ""
                      : ", and "
                          + members.keySet().stream()
                              .map(number -> flat(number).stage.kernel())
                              .distinct()
                              .collect(Collectors.joining(" + "))
                          + " are fused into one kernel");
          members.keySet().forEach(number -> forms.put(number, new Placement.Fused(reason)));
          forms.put(
              driver.stage(),
              OptionalWork.attempt(
                  "fuse '" + flat.stage.kernel() + "'",
                  flat.loop.form.kernel().at(),
                  () ->
                      swept(
                          members.size() == 1 ? flat.alone : source.passes.fused(driver),
                          flat.loop.form,
                          reason)));
        } catch (Obstacle e) {
          if (!fused.removeAll(members.keySet()) && members.containsKey(flat.stage.number())) {
            flats.remove(flat.stage.number());
            obstacles.put(flat.stage.number(), String.valueOf(e.getMessage()));
          }
          return false;
        }
      }
    }
    // Stages that only feed each other have nobody to compute them.
    return !fused.retainAll(forms.keySet());
  }

  private Member member(Flat flat, Map<Integer, Member> members, Set<Integer> entered) {
    int number = flat.stage.number();
    if (!members.containsKey(number)) {
      if (!entered.add(number)) {
        fused.remove(number);
        throw new Obstacle(flat.loop.form.kernel().at(), "it feeds itself");
      }
      Map<Port, Member.Feed> feeds = new LinkedHashMap<>();
      for (Port port : flat.loop.traffic.keySet()) {
        int ring = ring(flat, port);
        other(ring, true)
            .filter(writer -> !port.writes() && fused.contains(writer.stage.number()))
            .ifPresent(
                writer ->
                    feeds.put(
                        port,
                        new Member.Feed(
                            member(writer, members, entered),
                            port(writer, ring, true).orElseThrow())));
      }
      members.put(number, new Member(number, flat.loop, feeds));
    }
    return requireNonNull(members.get(number));
  }
}
