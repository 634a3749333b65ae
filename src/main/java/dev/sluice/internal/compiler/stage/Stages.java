package dev.sluice.internal.compiler.stage;

import dev.sluice.internal.compiler.analysis.ChannelGraph;
import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Layout;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.coroutine.GroupCalls;
import dev.sluice.internal.compiler.coroutine.Suspension;
import dev.sluice.internal.compiler.ir.DeviceModel;
import dev.sluice.internal.compiler.language.Space;
import dev.sluice.internal.compiler.rewrite.Generated;
import dev.sluice.internal.compiler.rewrite.Library;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.strategy.StageForms;
import dev.sluice.internal.compiler.syntax.Quote;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** Replaces a program's channel kernels by scheduler kernels that run them as resumable stages. */
public final class Stages {

  /** The bytes of the scheduler's own parameters, and room for padding. */
  private static final int RESERVED_BYTES = 128;

  /** The fewest {@code constant} parameters that a device must allow. */
  private static final int MOST_CONSTANT_BUFFERS = 8;

  /**
   * A channel kernel as a stage.
   *
   * @param kernel with the hidden parameters of earlier passes
   * @param kind the number by which the scheduler calls it
   * @param bank the number of the scheduler kernel that holds it
   */
  public record Staged(
      Routine kernel,
      int kind,
      int bank,
      List<Suspension.Site> sites,
      long frameBytes,
      long groupBytes) {}

  /**
   * The rewritten unit, and the stages in the order in which their parameters follow those of
   * {@code sluice_run}.
   */
  public record Result(Unit unit, List<Staged> stages) {}

  /**
   * What the stages can log for the host; see {@link CallLog}. Later constants include the earlier.
   */
  public enum Tracing {
    NONE,
    CALLS,
    CYCLES
  }

  private Stages() {}

  public static String bankName(int bank) {
    return "sluice_run" + bank;
  }

  /** Returns whether a kernel says that its work-groups have one work-item. */
  static boolean isSingleItem(Routine kernel) {
    return ChannelGraph.isAutorun(kernel)
        || kernel
            .attribute("max_global_work_dim")
            .filter(limit -> limit.integer(0, 0) == 0)
            .isPresent()
        || kernel
            .attribute("reqd_work_group_size")
            .filter(size -> size.integer(0, 1) * size.integer(1, 1) * size.integer(2, 1) == 1)
            .isPresent();
  }

  /** Returns the room that a kernel's parameters take, at most. */
  public static long parameterBytes(Routine kernel) {
    return kernel.parameters().stream()
        .mapToLong(
            parameter ->
                Layout.of(parameter.type())
                    .map(
                        layout ->
                            Layout.roundUp(layout.size(), 8) + Math.max(0, layout.alignment() - 8))
                    .orElse(8L))
        .sum();
  }

  /**
   * Stages share a scheduler kernel as far as the device's limits on parameters allow. With {@code
   * asWritten}, their shift registers stay as the source has them.
   */
  public static Result lower(StageForms forms, Tracing tracing, boolean asWritten) {
    Unit unit = forms.unit;
    DeviceModel device = forms.passes.device;
    ChannelGraph channels = forms.channels;
    Routine template = unit.routine("sluice_run").orElseThrow();
    List<Staged> staged = new ArrayList<>();
    List<Unit.Item> added = new ArrayList<>();
    List<Routine> functions = new ArrayList<>();
    int bank = 0;
    long bytes = 0;
    long constants = 0;
    for (Routine kernel :
        channels.kernels().stream().map(name -> unit.routine(name).orElseThrow()).toList()) {
      if (unit.reaches(
          kernel,
          node -> Suspension.needsHost(node) || Uses.calls(node, "sluice_enqueue"::equals))) {
        throw kernel
            .at()
            .error(
                "the channel kernel '"
                    + kernel.name()
                    + "' cannot also call grid_barrier() or enqueue kernels");
      }
      long ownConstants =
          kernel.parameters().stream()
              .filter(parameter -> parameter.type().pointee().space() == Space.CONSTANT)
              .count();
      if (bytes > 0
          && (bytes + parameterBytes(kernel) > device.parameterBytes() - RESERVED_BYTES
              || constants + ownConstants > MOST_CONSTANT_BUFFERS)) {
        bank++;
        bytes = 0;
        constants = 0;
      }
      bytes += parameterBytes(kernel);
      constants += ownConstants;
      Routine counted = tracing == Tracing.CYCLES ? Ticks.counted(unit, channels, kernel) : kernel;
      StageFunction stage =
          new StageFunction(
              unit,
              channels,
              asWritten ? counted : ShiftRegisters.sliding(forms, counted),
              tracing);
      functions.add(stage.function);
      added.addAll(
          List.of(
              Generated.definition(stage.resumable.frameType),
              Generated.definition(stage.resumable.groupType),
              stage.function));
      staged.add(
          new Staged(
              kernel,
              staged.size(),
              bank,
              stage.resumable.sites,
              stage.resumable.frameSize(),
              stage.resumable.groupSize()));
    }
    staged.stream()
        .collect(Collectors.groupingBy(Staged::bank, TreeMap::new, Collectors.toList()))
        .forEach((number, members) -> added.addAll(bank(template, number, members, functions)));
    return new Result(
        Library.pruned(
            GroupCalls.withOpenHelpers(
                    Library.withoutChannels(
                        unit,
                        name -> channels.kernels().contains(name) || name.equals(template.name())))
                .with(List.of(), added)),
        staged);
  }

  private static List<Routine> bank(
      Routine template, int number, List<Staged> members, List<Routine> functions) {
    Position at = Position.GENERATED;
    List<Variable> last = functions.get(members.get(0).kind()).parameters();
    List<Variable> shared = last.subList(members.get(0).kernel().parameters().size(), last.size());
    List<Variable> parameters = new ArrayList<>();
    List<Stmt> cases = new ArrayList<>();
    for (Staged member : members) {
      Routine function = functions.get(member.kind());
      List<Expr> arguments = new ArrayList<>();
      for (Variable declared : member.kernel().parameters()) {
        Type type = function.parameters().get(arguments.size()).type();
        Variable parameter =
            Variable.parameter(
                "sluice_" + member.kernel().name() + "_" + declared.name(),
                Library.isLocalPointer(declared) ? Type.Scalar.ULONG : type);
        parameters.add(parameter);
        arguments.add(
            Library.isLocalPointer(declared)
                ? Quote.expr(at, "($0)($1 + $2)", type, shared.get(2), parameter)
                : parameter.ref());
      }
      cases.add(
          Quote.stmt(
              at,
              "case $0: return $1;",
              member.kind(),
              Generated.call(
                  function.name(), Generated.concat(arguments, Generated.refs(shared)), at)));
    }
    Routine dispatch =
        Routine.helper(
            "sluice_dispatch" + number,
            Type.Scalar.UINT,
            Generated.concat(shared, parameters),
            Quote.stmt(at, "switch ($0->kind) { $1 } return 0;", shared.get(3), Stmt.of(cases)),
            at);
    Stmt run =
        Library.dispatching(
            template,
            call ->
                call.with(
                    dispatch.name(),
                    Generated.concat(call.arguments(), Generated.refs(parameters))));
    return List.of(
        dispatch.alwaysInlined(),
        Routine.kernel(
            bankName(number), Generated.concat(template.parameters(), parameters), run, at));
  }
}
