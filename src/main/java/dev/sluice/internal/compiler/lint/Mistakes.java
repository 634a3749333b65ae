package dev.sluice.internal.compiler.lint;

import dev.sluice.internal.compiler.analysis.ChannelCall;
import dev.sluice.internal.compiler.analysis.ChannelGraph;
import dev.sluice.internal.compiler.ast.Attribute;
import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Builtins;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.language.Operator;
import dev.sluice.internal.compiler.language.Space;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.source.Token;
import dev.sluice.internal.compiler.syntax.Printer;
import dev.sluice.type.Diagnostic;
import java.util.BitSet;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;

/**
 * Names the classic mistakes. Errors are certain; a warning can be silenced by a comment on its
 * line.
 */
public final class Mistakes {
  private static final String SILENCER = "sluice: ignore";

  private final Unit unit;
  private final ChannelGraph channels;
  private final Set<Diagnostic> found = new LinkedHashSet<>();

  private Mistakes(Unit unit, ChannelGraph channels) {
    this.unit = unit;
    this.channels = channels;
  }

  public static List<Diagnostic> in(Unit unit, ChannelGraph channels, boolean onWorkbench) {
    Mistakes self = new Mistakes(unit, channels);
    unit.all(Stmt.Declare.class).forEach(global -> self.programScope(global.variable()));
    unit.routines().forEach(self::routine);
    self.channelEnds(onWorkbench);
    self.channelPragma();
    CodeFacts facts = new CodeFacts(unit);
    // Channel kernels order their work-items through the channels, and may poll memory.
    unit.kernels().stream()
        .filter(kernel -> !channels.kernels().contains(kernel.name()))
        .forEach(kernel -> self.workItems(kernel, facts));
    unit.kernels().forEach(self::copies);
    return self.found.stream().filter(finding -> !isSilenced(finding)).toList();
  }

  private void workItems(Routine kernel, CodeFacts facts) {
    int before = found.size();
    if (Races.arePossible(unit, kernel)) {
      new Races(new AccessLog(unit, kernel), this).check();
    }
    if (found.size() == before) {
      new Collisions(facts, kernel, this).check();
    }
  }

  private void copies(Routine kernel) {
    if (unit.reaches(kernel, node -> node.is(BuiltIn.Family.ASYNC_COPY))
        && !unit.reaches(kernel, node -> node.is(BuiltIn.WAIT_GROUP_EVENTS))) {
      unit.reachableFrom(kernel).stream()
          .flatMap(routine -> routine.body().all(Expr.Call.class).stream())
          .filter(call -> call.is(BuiltIn.Family.ASYNC_COPY))
          .limit(1)
          .forEach(
              copy ->
                  warn(
                      copy.at(),
                      "nothing waits for this copy, so it may not have ended when its data is used",
                      "pass its event to wait_group_events(); a barrier does not wait for it"));
    }
  }

  /** Finds characters that are no part of C. They would stop the parser. */
  public static List<Diagnostic> strayCharacters(List<Token> tokens) {
    return tokens.stream()
        .filter(token -> token.kind() == Token.Kind.STRAY)
        .limit(20)
        .map(
            token -> {
              int code = token.text().codePointAt(0);
              String plain =
                  "\u2212\u2010\u2011\u2012\u2013\u2014".indexOf(code) >= 0
                      ? "-"
                      : "\u201C\u201D\u201E".indexOf(code) >= 0
                          ? "\""
                          : "\u2018\u2019".indexOf(code) >= 0
                              ? "'"
                              : "\u00D7\u2217".indexOf(code) >= 0
                                  ? "*"
                                  : code == 0x37E
                                      ? ";"
                                      : code == 0x2264
                                          ? "<="
                                          : code == 0x2265 ? ">=" : code == 0x2260 ? "!=" : "";
              if (code == '"' || code == '\'') {
                return token
                    .at()
                    .diagnostic(Diagnostic.Severity.ERROR, "this quote is never closed");
              }
              return token
                  .at()
                  .diagnostic(
                      Diagnostic.Severity.ERROR,
                      String.format(
                          Locale.ROOT,
                          "the character U+%04X (%s) is no part of OpenCL C",
                          code,
                          Character.getName(code)),
                      (code > 127 ? "it was probably pasted from a web page or a document; " : "")
                          + (plain.isEmpty()
                              ? "delete it, or type a plain character in its place"
                              : "type " + plain + " in its place"));
            })
        .toList();
  }

  /** Returns whether a comment on its line silences a warning. */
  public static boolean isSilenced(Diagnostic finding) {
    return finding.severity() != Diagnostic.Severity.ERROR
        && finding.sourceLine().contains(SILENCER);
  }

  static boolean enablesChannels(Stmt.Pragma pragma) {
    return pragma.text().matches("OPENCL EXTENSION (cl_intel_channels|all) ?: ?enable;?");
  }

  /** Sluice needs no pragma, so one that is misspelt would show only in Intel's compiler. */
  private void channelPragma() {
    List<Stmt.Pragma> pragmas = unit.all(Stmt.Pragma.class);
    if (channels.rings().stream()
            .anyMatch(ring -> ring.variable().type().innermost().bare() instanceof Type.Channel)
        && pragmas.stream().noneMatch(Mistakes::enablesChannels)) {
      pragmas.stream()
          .filter(
              pragma ->
                  pragma
                      .at()
                      .file()
                      .line(pragma.at().line())
                      .matches("(?i).*(chan|cl_(intel|altera)_c).*"))
          .forEach(
              pragma ->
                  warn(
                      pragma.at(),
                      "this pragma does not enable channels, so Intel's compiler refuses the"
                          + " design",
                      "write: #pragma OPENCL EXTENSION cl_intel_channels : enable"));
    }
  }

  private void error(Position at, String message, String... notes) {
    found.add(at.diagnostic(Diagnostic.Severity.ERROR, message, notes));
  }

  void warn(Position at, String message, String... notes) {
    found.add(at.diagnostic(Diagnostic.Severity.WARNING, message, notes));
  }

  private void programScope(Variable variable) {
    if (variable.type().space() == Space.LOCAL) {
      error(
          variable.at(),
          "'" + variable.name() + "' is __local, but stands at program scope",
          "local memory belongs to a work-group; declare it in the kernel, and pass a pointer to"
              + " helpers");
    }
    // Xilinx's pipes do stand at program scope.
    if (variable.type().innermost().bare() instanceof Type.Pipe
        && Attribute.find(variable.attributes(), "xcl_reqd_pipe_depth").isEmpty()
        && !ChannelGraph.hasBlockingPipeCalls(unit)) {
      pipeOnDevice(variable.at(), "the pipe '" + variable.name() + "'");
    }
  }

  private void pipeOnDevice(Position at, String what) {
    error(
        at,
        what + " is made on the device, but only the host can make a pipe",
        "make it with cl.pipe(TYPE, packets) or --pipe, and pass it to each kernel as a 'read_only"
            + " pipe' or 'write_only pipe' parameter");
  }

  private void routine(Routine routine) {
    Uninitialised.check(routine, this);
    Set<Stmt> outermost = Collections.newSetFromMap(new IdentityHashMap<>());
    outermost.addAll(routine.body().statements());
    routine
        .body()
        .all(Expr.Closure.class)
        .forEach(block -> outermost.addAll(block.body().statements()));
    routine
        .body()
        .walk(
            node -> {
              if (node instanceof Stmt.Declare declare) {
                declaration(routine, declare, outermost.contains(declare));
              }
              if (node instanceof Stmt.Loop loop) {
                IgnoredDependences.check(loop, this);
              }
              if (node.is(BuiltIn.CREATE_PIPE)) {
                pipeOnDevice(node.at(), "this pipe");
              }
              if (node instanceof Expr expr) {
                expr.written().ifPresent(this::write);
              }
              if (node instanceof Expr.Call call
                  && !call.arguments().isEmpty()
                  && unit.isBuiltIn(call)
                  && call.builtIn().isAtomic()) {
                write(new Expr.Unary(Operator.DEREFERENCE, call.argument(0), call.at()));
              }
              if (node instanceof Expr.Call call
                  && !call.result().equals(Type.UNKNOWN)
                  && unit.isBuiltIn(call)
                  && channels.isUsed()
                  && !Builtins.isPure(call)
                  && !call.is(BuiltIn.PRINTF)
                  && !call.is(BuiltIn.GRID_BARRIER)) {
                error(
                    call.at(),
                    "'" + call.name() + "' is declared but not defined",
                    "Sluice cannot run an RTL library; give the function a body in OpenCL C, as the"
                        + " library's emulation model does");
              }
            });
  }

  private void declaration(Routine routine, Stmt.Declare declare, boolean outermost) {
    Variable variable = declare.variable();
    String name = "'" + variable.name() + "'";
    Type leaf = variable.type().innermost().bare();
    if (leaf instanceof Type.Pipe) {
      pipeOnDevice(variable.at(), "the pipe " + name);
    } else if (leaf instanceof Type.Channel) {
      error(
          variable.at(),
          "the channel " + name + " is declared in a function",
          "declare it at program scope");
    } else if (variable.kind() == Variable.Kind.AUTOMATIC
        && variable.type().space() == Space.GLOBAL) {
      error(
          variable.at(),
          name + " is __global, but a function cannot declare global memory",
          "allocate it on the host, with cl.buffer(...) or --buffer, and pass it as a __global"
              + " pointer to each kernel that shares it; for one work-group alone, declare it"
              + " __local");
    } else if (variable.type().space() == Space.LOCAL
        && !(routine.isKernel() && (outermost || channels.isUsed()))) {
      error(
          variable.at(),
          name
              + " is __local, but stands in "
              + (routine.isKernel() ? "an inner block" : "the helper '" + routine.name() + "'"),
          "a work-group's local memory is laid out when its kernel starts; declare it at the"
              + " outermost scope of the kernel"
              + (routine.isKernel() ? "" : ", and pass a pointer to the helper"));
    }
  }

  private void write(Expr target) {
    if (Types.of(target).space() == Space.CONSTANT) {
      String name =
          target.variables().stream().findFirst().map(Variable::name).orElse(Printer.expr(target));
      error(
          target.at(),
          "'" + name + "' is in __constant memory, which kernels cannot write",
          "make it __global: a buffer from the host, or a __global variable at program scope, which"
              + " Sluice gives every device");
    }
  }

  /** On a workbench, a feed or a tap can be the end that a channel lacks. */
  private void channelEnds(boolean onWorkbench) {
    for (boolean writes : new boolean[] {true, false}) {
      Map<Integer, String> owners = new HashMap<>();
      BitSet own = new BitSet();
      BitSet other = new BitSet();
      for (String kernel : channels.kernels()) {
        own.or(channels.ringsOf(kernel, writes));
        other.or(channels.ringsOf(kernel, !writes));
        for (ChannelCall call : channels.calls(kernel)) {
          if (call.writes() == writes && call.flatIndex().isPresent()) {
            channels.ringsOf(call).forEach(ring -> claim(owners, ring, kernel, call));
          }
        }
      }
      other.andNot(own);
      Set<Variable> reported = new HashSet<>();
      for (ChannelGraph.Ring ring : other.stream().mapToObj(channels.rings()::get).toList()) {
        // With a variable index, an element may have one end in appearance only.
        List<ChannelCall> uses =
            channels.kernels().stream()
                .flatMap(kernel -> channels.calls(kernel).stream())
                .filter(call -> call.channel() == ring.variable())
                .toList();
        boolean certain =
            uses.stream().noneMatch(call -> call.writes() == writes)
                || uses.stream().allMatch(call -> call.flatIndex().isPresent());
        if (!onWorkbench && ring.io().isEmpty() && certain && reported.add(ring.variable())) {
          warn(
              ring.variable().at(),
              "no kernel " + (writes ? "writes" : "reads") + " the channel '" + ring.name() + "'",
              "its "
                  + (writes ? "reader will wait for ever" : "writer will wait once it is full")
                  + "; add the other end, or give the channel an io attribute");
        }
      }
    }
  }

  private void claim(Map<Integer, String> owners, int ring, String kernel, ChannelCall call) {
    String owner = owners.computeIfAbsent(ring, key -> kernel);
    if (!owner.equals(kernel)) {
      String verb = call.writes() ? "write" : "read";
      error(
          call.call().at(),
          "two kernels "
              + verb
              + " the channel '"
              + channels.rings().get(ring).name()
              + "': '"
              + owner
              + "' and '"
              + kernel
              + "'",
          "only one kernel may " + verb + " a channel; give each its own");
    }
  }
}
