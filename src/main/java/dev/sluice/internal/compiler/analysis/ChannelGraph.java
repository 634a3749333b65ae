package dev.sluice.internal.compiler.analysis;

import dev.sluice.error.BuildException;
import dev.sluice.error.UsageException;
import dev.sluice.internal.compiler.ast.Attribute;
import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Builtins;
import dev.sluice.internal.compiler.ast.Constants;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Layout;
import dev.sluice.internal.compiler.ast.Node;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.source.Limits;
import dev.sluice.internal.compiler.syntax.Printer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * A program's channels, and which kernels read and write them. Each element of a channel array is
 * one numbered ring.
 */
public final class ChannelGraph {
  private static final String LONE_STAGE = "sluice_stage";
  private static final int MOST_RINGS = 1 << 16;
  private static final Set<String> FPGA_PIPE_ATTRIBUTES =
      Builtins.words("blocking depth io intel_host_accessible xcl_reqd_pipe_depth");

  /**
   * One channel, or one element of an array of them. {@code io} is the name of its host end, or
   * empty.
   */
  public record Ring(int number, String name, Variable variable, long depth, String io) {
    public long elementBytes() {
      return Layout.required(ChannelCall.element(variable), variable.at()).size();
    }
  }

  private final Unit unit;
  private final boolean fpgaPipes;
  private final Set<String> holders;
  private final List<Ring> rings = new ArrayList<>();
  private final Map<Variable, Integer> firstRing = new LinkedHashMap<>();
  private final Map<String, List<ChannelCall>> calls = new LinkedHashMap<>();
  private final Map<String, Variable> byName = new HashMap<>();
  private int visits;

  public ChannelGraph(Unit unit) {
    this.unit = unit;
    List<Variable> declared =
        unit.all(Stmt.Declare.class).stream()
            .map(Stmt.Declare::variable)
            .filter(variable -> ChannelCall.isConduit(variable.type()))
            .toList();
    fpgaPipes =
        declared.stream().anyMatch(ChannelGraph::isPipe)
            || hasBlockingPipeCalls(unit)
            || unit.kernels().stream()
                .flatMap(kernel -> kernel.parameters().stream())
                .anyMatch(
                    parameter ->
                        isPipe(parameter)
                            && parameter.attributes().stream()
                                .anyMatch(
                                    attribute -> FPGA_PIPE_ATTRIBUTES.contains(attribute.name())));
    declared.forEach(this::number);
    holders = unit.reaching(this::isCall);
    for (Routine kernel : unit.kernels()) {
      List<ChannelCall> found = new ArrayList<>();
      collect(kernel.body(), new ArrayDeque<>(List.of(kernel.name())), found);
      // Only a stage can take an FPGA pipe, even one that it never uses.
      boolean takesPipe = fpgaPipes && kernel.parameters().stream().anyMatch(ChannelGraph::isPipe);
      if (!found.isEmpty()
          || takesPipe
          || isAutorun(kernel)
          || kernel.attribute(LONE_STAGE).isPresent()) {
        calls.put(kernel.name(), found);
      }
    }
  }

  /**
   * Makes stages of the kernels of a program that has neither channels nor pipes, so that their
   * cycles can be counted.
   */
  public static Unit withLoneStages(Unit unit) {
    boolean connected =
        new ChannelGraph(unit).isUsed()
            || unit.kernels().stream()
                .flatMap(kernel -> kernel.parameters().stream())
                .anyMatch(ChannelGraph::isPipe);
    return connected
        ? unit
        : unit.mapRoutines(
            routine ->
                routine.isKernel() && !routine.at().file().isShipped()
                    ? asStage(routine)
                    : routine);
  }

  /** Keeps these stages in a later form of the unit, where new constants may rule out all calls. */
  public Unit withSameStages(Unit later) {
    Set<String> lost = new HashSet<>(kernels());
    lost.removeAll(new ChannelGraph(later).kernels());
    return later.mapRoutines(routine -> lost.contains(routine.name()) ? asStage(routine) : routine);
  }

  private static Routine asStage(Routine kernel) {
    return kernel.withAttributes(
        Stream.concat(kernel.attributes().stream(), Stream.of(new Attribute(LONE_STAGE, List.of())))
            .toList());
  }

  public static boolean hasBlockingPipeCalls(Unit unit) {
    Predicate<Node> blocks =
        node -> node.is(BuiltIn.READ_PIPE_BLOCK) || node.is(BuiltIn.WRITE_PIPE_BLOCK);
    return unit.routines().stream().anyMatch(routine -> routine.body().contains(blocks));
  }

  private static boolean isPipe(Variable variable) {
    return variable.type().innermost().bare() instanceof Type.Pipe;
  }

  public static boolean isAutorun(Routine kernel) {
    return kernel.attribute("autorun").isPresent();
  }

  /**
   * Returns the three extents of an autorun kernel's copies. Copies of a launched kernel only share
   * its work-groups.
   */
  public static List<Long> computeUnits(Routine kernel) {
    Optional<Attribute> units =
        kernel.attribute("num_compute_units").filter(attribute -> isAutorun(kernel));
    return IntStream.range(0, 3)
        .mapToObj(d -> units.map(attribute -> attribute.integer(d, 1)).orElse(1L))
        .toList();
  }

  public static List<Long> shape(Variable channel) {
    List<Long> shape = new ArrayList<>();
    for (Type type = channel.type(); type.isArray(); type = type.pointee()) {
      shape.add(
          Layout.length(type)
              .orElseThrow(
                  () ->
                      channel
                          .at()
                          .error(
                              "the channel array '"
                                  + channel.name()
                                  + "' needs a constant length")));
    }
    return shape;
  }

  /**
   * Returns how many elements a channel or an FPGA pipe declares room for. Depth 0 holds one, as on
   * Intel's emulator.
   */
  public static long depth(Variable channel) {
    return Math.max(
        1,
        Attribute.find(channel.attributes(), "depth")
            .or(() -> Attribute.find(channel.attributes(), "xcl_reqd_pipe_depth"))
            .map(depth -> depth.integer(0, 0))
            .orElse(0L));
  }

  private void number(Variable channel) {
    Variable earlier = byName.putIfAbsent(channel.name(), channel);
    if (earlier != null) {
      firstRing.put(channel, firstRing.get(earlier));
      return;
    }
    List<String> names = List.of(channel.name());
    if (rings.size() == MOST_RINGS) {
      throw tooMany(channel);
    }
    for (long extent : shape(channel)) {
      if (extent < 0 || extent > MOST_RINGS || names.size() * extent + rings.size() > MOST_RINGS) {
        throw tooMany(channel);
      }
      names =
          names.stream()
              .flatMap(name -> LongStream.range(0, extent).mapToObj(i -> name + "[" + i + "]"))
              .toList();
    }
    String io =
        Attribute.find(channel.attributes(), "io")
            .flatMap(attribute -> attribute.arguments().stream().findFirst())
            .map(name -> Printer.expr(name).replace("\" \"", "").replace("\"", ""))
            .orElse("");
    firstRing.put(channel, rings.size());
    names.forEach(name -> rings.add(new Ring(rings.size(), name, channel, depth(channel), io)));
  }

  private static BuildException tooMany(Variable channel) {
    return channel.at().error("the program passes the limit of " + MOST_RINGS + " channels");
  }

  private void collect(Node body, Deque<String> callers, List<ChannelCall> found) {
    body.descend(
        node -> {
          Optional<List<? extends Node>> live = LiveParts.of(node);
          if (live.isPresent()) {
            live.get().forEach(part -> collect(part, callers, found));
            return false;
          }
          if (node instanceof Expr.Call call && isCall(call)) {
            found.add(ChannelCall.of(call));
          } else if (node instanceof Expr.Call call
              && holders.contains(call.name())
              && !callers.contains(call.name())) {
            if (++visits > Limits.INLINED_CALLS) {
              throw call.at()
                  .error(
                      "helpers that use channels are called more often than the limit of "
                          + Limits.INLINED_CALLS);
            }
            callers.push(call.name());
            unit.callees(call).forEach(callee -> collect(bound(callee, call), callers, found));
            callers.pop();
          }
          return true;
        });
  }

  private static Stmt bound(Routine callee, Expr.Call call) {
    Set<Variable> modified = Uses.modified(callee.body());
    Map<Variable, Expr> values = new HashMap<>();
    for (Variable parameter : callee.parameters()) {
      Expr argument = call.argument(callee.parameters().indexOf(parameter));
      boolean constant =
          !modified.contains(parameter)
              && parameter.type().isIntegral()
              && Constants.value(argument).isPresent();
      if (constant || ChannelCall.isConduit(parameter.type())) {
        values.put(
            parameter, constant ? new Expr.Cast(parameter.type(), argument, call.at()) : argument);
      }
    }
    return Rewriter.substituting(values).stmt(callee.body());
  }

  public boolean isCall(Node node) {
    return ChannelCall.is(node, fpgaPipes);
  }

  /**
   * Returns whether this program's pipes block and stream like channels, and are not OpenCL 2.0
   * pipes.
   */
  public boolean hasFpgaPipes() {
    return fpgaPipes;
  }

  /** Returns whether the program has channels, FPGA pipes or autorun kernels. */
  public boolean isUsed() {
    return fpgaPipes || !rings.isEmpty() || !calls.isEmpty();
  }

  /** Returns whether some kernel has a channel call that does not block. */
  public boolean hasPolls() {
    return calls.values().stream().flatMap(List::stream).anyMatch(call -> !call.blocking());
  }

  public List<Ring> rings() {
    return rings;
  }

  /**
   * Returns the channel that has a name, such as {@code lanes[2]}, or else that name in its {@code
   * io} attribute.
   */
  public Ring named(String name) {
    String wanted = name.replaceAll("\\s", "");
    Optional<Ring> found =
        rings.stream()
            .filter(ring -> ring.name.equals(wanted))
            .findFirst()
            .or(
                () ->
                    rings.stream()
                        .filter(ring -> ring.io.equals(name) && !name.isEmpty())
                        .findFirst());
    return found.orElseThrow(
        () ->
            new UsageException(
                "the program has no channel '"
                    + name
                    + "'"
                    + (rings.isEmpty()
                        ? ""
                        : "; it has "
                            + byName.values().stream()
                                .sorted(Comparator.comparingInt(this::firstRing))
                                .map(
                                    channel ->
                                        rings.get(firstRing(channel)).name
                                            + (channel.type().isArray()
                                                ? " to "
                                                    + channel.name()
                                                    + shape(channel).stream()
                                                        .map(extent -> "[" + (extent - 1) + "]")
                                                        .collect(Collectors.joining())
                                                : ""))
                                .collect(Collectors.joining(", ")))));
  }

  /** Returns the names of the kernels that use channels or run by themselves. */
  public Set<String> kernels() {
    return calls.keySet();
  }

  public List<ChannelCall> calls(String kernel) {
    return calls.getOrDefault(kernel, List.of());
  }

  /** Returns whether a kernel has a channel call that does not block. */
  public boolean polls(String kernel) {
    for (ChannelCall call : calls(kernel)) {
      if (!call.blocking()) {
        return true;
      }
    }
    return false;
  }

  /** Returns whether some kernel may write a program-scope ring, or read it. */
  public boolean isUsed(int ring, boolean writes) {
    return kernels().stream().anyMatch(kernel -> ringsOf(kernel, writes).get(ring));
  }

  /**
   * Returns whether a call polls a channel that only the host writes. Nothing arrives there while a
   * kernel of the fallback runs.
   */
  public boolean pollsHost(ChannelCall call) {
    return !call.blocking()
        && !call.writes()
        && (call.channel().kind() == Variable.Kind.PARAMETER
            ? Attribute.find(call.channel().attributes(), "intel_host_accessible").isPresent()
            : ringsOf(call)
                .allMatch(
                    ring ->
                        ring >= 0
                            && ring < rings.size()
                            && !rings.get(ring).io().isEmpty()
                            && !isUsed(ring, true)));
  }

  /** Returns the first ring of a program-scope channel. */
  public int firstRing(Variable channel) {
    Integer first = firstRing.get(channel);
    if (first == null) {
      throw channel
          .at()
          .error("the channel '" + channel.name() + "' must be declared at program scope");
    }
    return first;
  }

  /**
   * Returns the rings that a call may use. Those of pipe parameters are not known before a launch.
   */
  public IntStream ringsOf(ChannelCall call) {
    if (call.channel().kind() == Variable.Kind.PARAMETER) {
      return IntStream.empty();
    }
    int first = firstRing(call.channel());
    OptionalLong index = call.flatIndex();
    return index.isPresent()
        ? IntStream.of(first + (int) index.getAsLong())
        : IntStream.range(
            first,
            first
                + (int)
                    shape(call.channel()).stream()
                        .mapToLong(Long::longValue)
                        .reduce(1, (a, b) -> a * b));
  }

  /** Returns the program-scope rings that a kernel may write, or read. */
  public BitSet ringsOf(String kernel, boolean writes) {
    BitSet found = new BitSet();
    calls(kernel).stream()
        .filter(call -> call.writes() == writes)
        .forEach(call -> ringsOf(call).forEach(found::set));
    return found;
  }
}
