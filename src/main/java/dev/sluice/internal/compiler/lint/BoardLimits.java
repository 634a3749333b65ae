package dev.sluice.internal.compiler.lint;

import dev.sluice.internal.compiler.analysis.ChannelCall;
import dev.sluice.internal.compiler.analysis.ChannelGraph;
import dev.sluice.internal.compiler.analysis.CountedLoop;
import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.language.Space;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.type.Diagnostic;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** Names what Sluice runs, and Intel's compiler for FPGAs refuses. */
public final class BoardLimits {
  private final Unit unit;
  private final ChannelGraph channels;
  private final Set<Diagnostic> found = new LinkedHashSet<>();

  /** The variables whose values are known only at run time. */
  private final Set<Variable> dynamic = new HashSet<>();

  private BoardLimits(Unit unit) {
    this.unit = unit;
    channels = new ChannelGraph(unit);
  }

  public static List<Diagnostic> in(Unit unit) {
    BoardLimits self = new BoardLimits(unit);
    self.findDynamic();
    self.pragma();
    unit.all(Stmt.Declare.class).forEach(global -> self.lasting(global.variable()));
    unit.routines().forEach(self::routine);
    unit.kernels().forEach(self::kernel);
    return self.found.stream().filter(finding -> !Mistakes.isSilenced(finding)).toList();
  }

  private void refused(Position at, String what, String advice) {
    found.add(
        at.diagnostic(Diagnostic.Severity.WARNING, "Intel's compiler refuses " + what, advice));
  }

  private void pragma() {
    if (unit.all(Stmt.Pragma.class).stream().noneMatch(Mistakes::enablesChannels)) {
      channels.rings().stream()
          .map(ChannelGraph.Ring::variable)
          .filter(channel -> channel.type().innermost().bare() instanceof Type.Channel)
          .limit(1)
          .forEach(
              channel ->
                  refused(
                      channel.at(),
                      "a channel before its extension is enabled",
                      "write: #pragma OPENCL EXTENSION cl_intel_channels : enable"));
    }
  }

  private void lasting(Variable variable) {
    if (Uses.isProgramVariable(variable)) {
      refused(
          variable.at(),
          "the writable variable '" + variable.name() + "', which outlasts a launch",
          "make it __constant, or pass a buffer");
    }
  }

  private void routine(Routine routine) {
    for (Stmt.Declare declare : routine.body().all(Stmt.Declare.class)) {
      lasting(declare.variable());
      if (declare.variable().type().space() == Space.LOCAL
          && !routine.body().statements().contains(declare)) {
        refused(
            declare.at(),
            "__local memory in an inner block",
            "declare it at the outermost scope of the kernel");
      }
    }
    routine.body().all(Expr.Call.class).forEach(this::call);
  }

  private void call(Expr.Call call) {
    String line = call.at().file().line(call.at().line());
    if (call.is(BuiltIn.Family.CHANNEL)
        && line.contains(call.name().replace("_intel", "_altera"))
        && call.name().endsWith("_intel")) {
      refused(call.at(), "the names that end in _altera", "write " + call.name());
    } else if (call.is(BuiltIn.GRID_BARRIER) || call.is(BuiltIn.ASSERT)) {
      refused(
          call.at(),
          call.name() + ", which is Sluice's own",
          "leave it out under #ifndef INTELFPGA_CL, or do without it");
    } else if (Stream.of(
            BuiltIn.Family.ENQUEUE,
            BuiltIn.Family.WORK_GROUP,
            BuiltIn.Family.C11_ATOMIC,
            BuiltIn.Family.SPACE)
        .anyMatch(call::is)) {
      refused(
          call.at(),
          call.name() + ", which belongs to OpenCL 2.0",
          "of OpenCL 2.0, it has only pipes");
    }
  }

  private void kernel(Routine kernel) {
    if (ChannelGraph.isAutorun(kernel)
        && kernel.attribute("max_global_work_dim").isEmpty()
        && kernel.attribute("reqd_work_group_size").isEmpty()) {
      refused(
          kernel.at(),
          "an autorun kernel that does not state its range",
          "add __attribute__((max_global_work_dim(0)))");
    }
    if (!channels.kernels().contains(kernel.name())) {
      return;
    }
    if (kernel
        .attribute("num_simd_work_items")
        .filter(lanes -> lanes.integer(0, 1) > 1)
        .isPresent()) {
      refused(
          kernel.at(),
          "num_simd_work_items in a kernel with channels",
          "send vectors through the channel instead");
    }
    for (ChannelCall call : channels.calls(kernel.name())) {
      if (call.indexes().stream().anyMatch(this::isDynamic)) {
        found.add(
            call.call()
                .at()
                .diagnostic(
                    Diagnostic.Severity.WARNING,
                    "the index of the channel array '" + call.channel().name() + "' is no constant",
                    "Intel's Standard Edition refuses that, and its Pro Edition builds an access to"
                        + " every channel",
                    "unroll the loop with #pragma unroll, or choose the channel with a switch"));
      }
    }
  }

  private boolean isDynamic(Expr value) {
    return value.contains(
        node ->
            (node instanceof Expr.Ref ref && dynamic.contains(ref.variable()))
                || node.is(BuiltIn.Family.WORK_ITEM)
                || node.is(BuiltIn.Family.CHANNEL));
  }

  /**
   * Only what depends on an argument, an id, a channel or a loop that stays a loop is sure to be.
   */
  private void findDynamic() {
    unit.kernels().forEach(kernel -> dynamic.addAll(kernel.parameters()));
    Stmt all = Stmt.of(unit.routines().stream().map(Routine::body).toList());
    for (Stmt.Loop loop : all.all(Stmt.Loop.class)) {
      if (loop.hints().stream().noneMatch(hint -> hint.contains("unroll"))) {
        CountedLoop.of(loop)
            .filter(
                counted ->
                    counted.trips().orElse(2) > 1
                        && !loop.start().isEmpty()
                        && loop.start().get(0) instanceof Stmt.Declare)
            .ifPresent(counted -> dynamic.add(counted.counter()));
      }
    }
    for (int before = -1; before < dynamic.size(); ) {
      before = dynamic.size();
      all.walk(
          node -> {
            if (node instanceof Stmt.Declare declare
                && declare.initial() != null
                && isDynamic(declare.initial())) {
              dynamic.add(declare.variable());
            } else if (node instanceof Expr.Assign assign && isDynamic(assign.value())) {
              Uses.root(assign.target()).ifPresent(dynamic::add);
            }
          });
    }
  }
}
