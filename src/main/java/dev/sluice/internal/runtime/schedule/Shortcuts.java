package dev.sluice.internal.runtime.schedule;

import dev.sluice.internal.compiler.strategy.Request;
import dev.sluice.internal.order.Access;
import dev.sluice.internal.order.Hazards;
import dev.sluice.internal.order.Order;
import dev.sluice.internal.order.Task;
import dev.sluice.internal.runtime.launch.CopiedSlices;
import dev.sluice.internal.runtime.launch.Launch;
import dev.sluice.internal.runtime.placement.Placer;
import dev.sluice.internal.runtime.placement.Topology;
import dev.sluice.internal.runtime.stage.ChannelState;
import dev.sluice.internal.runtime.stage.DirectLaunch;
import dev.sluice.internal.runtime.stage.LaunchGroup;
import dev.sluice.internal.runtime.stage.Starts;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Submits calls without the scheduler, where its latest call on their channels leaves those empty.
 * Each method returns null if it has no shortcut, and has then submitted nothing. Thread-safe.
 */
public final class Shortcuts {
  private final ChannelState state;
  private final Topology topology;
  private final Histories histories;
  private final Starts starts;
  private final Placer placer;
  private final Order order;

  Shortcuts(
      ChannelState state,
      Topology topology,
      Histories histories,
      Starts starts,
      Placer placer,
      Order order) {
    this.state = state;
    this.topology = topology;
    this.histories = histories;
    this.starts = starts;
    this.placer = placer;
    this.order = order;
  }

  /** Submits the very launches that ran last. */
  public @Nullable Task repeat(List<Launch> members) {
    CallHistory calls = histories.current();
    LaunchGroup last = calls.latestBeside(members.get(0));
    DirectLaunch known = last == null ? null : last.shortcut;
    return last != null && known != null && known.members.equals(members) && mayJoin(known, last)
        ? known.submit(order, calls.memory)
        : null;
  }

  /** Submits launches of the kernels that ran last, with any arguments. */
  @Nullable Task alike(List<Launch> members) {
    CallHistory calls = histories.current();
    LaunchGroup last = calls.latestBeside(members.get(0));
    DirectLaunch known = last == null ? null : last.shortcut;
    if (last == null || known == null) {
      return null;
    }
    if (!known.members.equals(members)) {
      known = members.size() == known.members.size() ? placedAnew(members, last) : null;
      if (known == null) {
        return null;
      }
      last.shortcut = known;
    }
    if (!mayJoin(known, last)) {
      return null;
    }
    calls.noteServers(members, last);
    return known.submit(order, calls.memory);
  }

  /**
   * One task waits for the inputs of all its launches. That is a deadlock if one input waits for a
   * later command, which waits for another of the launches.
   */
  private boolean mayJoin(DirectLaunch direct, LaunchGroup last) {
    return !Hazards.mayWaitForLater(
        order, direct.accesses, task -> last.launches().stream().anyMatch(own -> own.task == task));
  }

  private @Nullable DirectLaunch placedAnew(List<Launch> members, LaunchGroup last) {
    if (!members.stream().allMatch(member -> last.includes(member.name()))) {
      return null;
    }
    Request request = starts.request(component(members.get(0)), members, last.closure());
    return placer
        .readyNow(request)
        .flatMap(ready -> DirectLaunch.of(members, request, ready, state))
        .orElse(null);
  }

  /** Submits a call that only fills channels, and after it the very pipeline that ran last. */
  public @Nullable Task primed(List<Launch> primer, List<Launch> pipeline) {
    CallHistory calls = histories.current();
    LaunchGroup last = calls.latestBeside(pipeline.get(0));
    Placer.Placed placed = last == null ? null : last.afterPrimer;
    if (last == null || placed == null || pipeline.size() != last.launches().size()) {
      return null;
    }
    List<Launch> all = new ArrayList<>(primer);
    all.addAll(pipeline);
    DirectLaunch known = last.withPrimer;
    if (known == null || !known.members.equals(all)) {
      known = joined(all, primer.size(), last, placed).orElse(null);
      last.withPrimer = known;
    }
    return known != null && mayJoin(known, last) && !maySpoil(primer, known.accesses)
        ? known.submit(order, calls.memory)
        : null;
  }

  /**
   * One task fails as a whole, but a bad input of the pipeline must not spoil what comes before.
   */
  private boolean maySpoil(List<Launch> primer, List<Access> all) {
    List<Access> own = primer.stream().flatMap(launch -> launch.accesses().stream()).toList();
    List<Access> results = own.stream().filter(access -> access.mode().writes()).toList();
    List<Access> later = all.stream().filter(access -> !own.contains(access)).toList();
    return !results.isEmpty()
        && (Hazards.mayBeSpoiled(order, all) || Hazards.mayBeSpoiledWithout(order, later, results));
  }

  private Optional<DirectLaunch> joined(
      List<Launch> all, int primers, LaunchGroup last, Placer.Placed placed) {
    List<Launch> primer = all.subList(0, primers);
    List<Launch> pipeline = all.subList(primers, all.size());
    Launch first = pipeline.get(0);
    if (!last.launches().stream().allMatch(own -> pipeline.contains(own.launch))
        || CopiedSlices.hasParts(all)
        || !primer.stream()
            .allMatch(
                launch ->
                    launch.program() == first.program()
                        && launch.kernel().isStage()
                        && launch.range().items() > 0
                        && component(launch) == component(first))) {
      return Optional.empty();
    }
    List<String> kernels = primer.stream().map(Launch::name).toList();
    Request request = starts.request(component(first), primer, topology.closure(primer));
    return placer
        .primed(request.asPrimer(kernels::contains), placed)
        .flatMap(both -> DirectLaunch.of(all, both.request(), both.ready(), state));
  }

  private int component(Launch launch) {
    return topology.component(launch.name());
  }
}
