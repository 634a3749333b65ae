package dev.sluice.internal.runtime.channel;

import static java.util.Objects.requireNonNull;

import dev.sluice.error.BuildException;
import dev.sluice.internal.build.BuiltProgram;
import dev.sluice.internal.build.Lowering;
import dev.sluice.internal.build.ProgramCompiler;
import dev.sluice.internal.compiler.analysis.ChannelGraph;
import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.fuse.Member;
import dev.sluice.internal.compiler.loop.End;
import dev.sluice.internal.compiler.loop.ParallelLoop;
import dev.sluice.internal.compiler.syntax.DeepStack;
import dev.sluice.internal.driver.Device;
import dev.sluice.internal.driver.DeviceProgram;
import dev.sluice.internal.order.Access;
import dev.sluice.internal.runtime.launch.Argument;
import dev.sluice.internal.runtime.launch.Launch;
import dev.sluice.internal.runtime.pipe.PipeState;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decides which stages of a launch run as NDRange kernels, and which neighbours fuse. Thread-safe.
 */
public final class ParallelPlan {
  /** The runs of fused stages, producers first, and why each other kernel stays serial. */
  public record Decision(List<FusedRun> runs, Map<String, String> serial) {}

  private static final Logger LOG = LoggerFactory.getLogger(ParallelPlan.class);

  private final BuiltProgram built;
  private final Topology topology;
  private final Device device;
  private final ProgramCompiler compiler;

  private final Map<String, StageLoops> loops = new ConcurrentHashMap<>();

  private final Map<FusedRun.Form, DeviceProgram> compiled = new ConcurrentHashMap<>();

  ParallelPlan(BuiltProgram built, Topology topology, Device device, ProgramCompiler compiler) {
    this.built = built;
    this.topology = topology;
    this.device = device;
    this.compiler = compiler;
  }

  private StageLoops loops(String kernel) {
    return loops.computeIfAbsent(kernel, name -> new StageLoops(built.lowered().parallel(), name));
  }

  /**
   * {@code fresh} says whether an autorun kernel has yet to run serially, and {@code empty} whether
   * a ring is.
   */
  public Decision decide(
      List<Launch> launches,
      Topology.Closure closure,
      Predicate<String> fresh,
      IntPredicate empty) {
    Map<String, @Nullable Launch> stages = new LinkedHashMap<>();
    launches.forEach(launch -> stages.put(launch.name(), launch));
    closure.autoruns().forEach(kernel -> stages.put(kernel, null));
    Decision decision = new Decision(new ArrayList<>(), new LinkedHashMap<>());
    String all =
        built.options().exactDepth()
            ? "channels hold their exact depth"
            : launches.stream()
                    .anyMatch(launch -> topology.polls(topology.component(launch.name())))
                ? "a connected kernel has a channel call that does not block"
                : Topology.shareWrittenMemory(launches)
                    ? "stages share memory that one of them writes"
                    : stages.size() < launches.size() + closure.autoruns().size()
                        ? "a kernel is launched twice"
                        : !closure.isClosed()
                            ? "a channel's other end is not part of this launch"
                            : "";
    Map<String, Set<String>> upstream = upstream(stages);

    Fusion fusion = new Fusion(device.parameterBytes(), empty);
    for (String kernel :
        stages.keySet().stream()
            .sorted(Comparator.comparing(name -> requireNonNull(upstream.get(name)).size()))
            .toList()) {
      try {
        String reason =
            !all.isEmpty()
                ? all
                : requireNonNull(upstream.get(kernel)).contains(kernel)
                    ? "it stands on a cycle of channels"
                    : launchReason(kernel, stages.get(kernel), fresh);
        if (reason.isEmpty()) {
          fusion.add(loops(kernel).first(loop -> step(loop, stages.get(kernel))));
          continue;
        }
        decision.serial.put(kernel, reason);
      } catch (Obstacle e) {
        decision.serial.put(kernel, String.valueOf(e.getMessage()));
      }
      fusion.interrupt();
    }
    fusion.runs.forEach(run -> decision.runs.add(new FusedRun(run, device)));
    return decision;
  }

  /** Returns for each stage those from which a path of channels leads to it. */
  private Map<String, Set<String>> upstream(Map<String, @Nullable Launch> stages) {
    BiFunction<String, Boolean, Set<Object>> ends =
        (kernel, written) -> {
          Launch launch = stages.get(kernel);
          return launch == null ? topology.ends(kernel, written) : topology.ends(launch, written);
        };
    Map<String, Set<String>> upstream = new HashMap<>();
    for (String kernel : stages.keySet()) {
      upstream.put(
          kernel,
          stages.keySet().stream()
              .filter(
                  other ->
                      !Collections.disjoint(ends.apply(other, true), ends.apply(kernel, false)))
              .collect(Collectors.toCollection(HashSet::new)));
    }
    upstream.forEach(
        (via, before) ->
            upstream.values().stream()
                .filter(own -> own != before && own.contains(via))
                .forEach(own -> own.addAll(before)));
    return upstream;
  }

  private String launchReason(String kernel, @Nullable Launch launch, Predicate<String> fresh) {
    if (launch == null) {
      boolean copies =
          !ChannelGraph.computeUnits(built.parsed().routine(kernel).orElseThrow())
              .equals(List.of(1L, 1L, 1L));
      return copies
          ? "it has several compute units"
          : !built.hiddenOf(kernel).isEmpty()
              ? "it uses program-scope variables"
              : topology.ends(kernel, false).isEmpty()
                  ? "it runs by itself with no input"
                  : fresh.test(kernel) ? "" : "it has already started as a serial stage";
    }
    List<Access> accesses = launch.accesses();
    boolean aliased =
        IntStream.range(0, accesses.size())
            .anyMatch(
                i ->
                    accesses.subList(0, i).stream()
                        .anyMatch(other -> Topology.conflict(accesses.get(i), other)));
    return launch.range().items() > 1
        ? "its work-items use channels in order"
        : aliased ? "two of its parameters share a buffer that it writes" : "";
  }

  private Step step(ParallelLoop loop, @Nullable Launch launch) {
    Map<Variable, Expr> numbers = new HashMap<>();
    List<Variable> parameters = loop.kernel().parameters();
    List<Argument> arguments = launch == null ? List.of() : launch.arguments();
    for (int i = 0; i < arguments.size(); i++) {
      Variable parameter = parameters.get(i);
      requireNonNull(launch)
          .integer(i)
          .ifPresent(
              bits ->
                  numbers.put(
                      parameter,
                      new Expr.Cast(parameter.type(), Expr.number(bits), parameter.at())));
    }
    Map<End, Integer> rings = new LinkedHashMap<>();
    for (End end :
        Stream.concat(loop.rates().keySet().stream(), loop.lastWrites().keySet().stream())
            .toList()) {
      int parameter = parameters.indexOf(end.channel());
      rings.put(
          end,
          parameter >= 0
              ? ((PipeState) arguments.get(parameter)).ring()
              : built.lowered().parallel().firstRing(end.channel()) + end.index());
    }
    return new Step(new Member(loop, rings, null, -1), launch, loop.bounds(numbers));
  }

  /**
   * Builds a decision's kernels. If the driver refuses one, its stages stay serial from now on, and
   * this returns false.
   */
  boolean build(Decision decision) {
    for (FusedRun run : decision.runs) {
      try {
        build(run);
      } catch (BuildException e) {
        LOG.warn(
            "{} stay serial, as their parallel form does not build:\n{}",
            run.steps.stream().map(Step::kernel).toList(),
            e.getMessage());
        run.steps.forEach(
            step ->
                loops(step.kernel())
                    .refuse(
                        new Obstacle(
                            step.loop().kernel().at(), "its parallel form does not build")));
        return false;
      }
    }
    return true;
  }

  private void build(FusedRun run) {
    Lowering lowering = built.lowered();
    compiled.computeIfAbsent(
        run.form(),
        form ->
            compiler.compile(
                DeepStack.call(
                    () -> lowering.text(lowering.parallel().fuse(form.members(), form.narrow()))),
                lowering.flags()));
  }

  Optional<DeviceProgram> built(FusedRun run) {
    return Optional.ofNullable(compiled.get(run.form()));
  }

  void release() {
    compiled.values().forEach(DeviceProgram::close);
  }
}
