package dev.sluice.internal.build;

import static java.util.stream.Collectors.joining;

import dev.sluice.internal.compiler.analysis.ChannelGraph;
import dev.sluice.internal.compiler.analysis.Effects;
import dev.sluice.internal.compiler.analysis.Jumps;
import dev.sluice.internal.compiler.analysis.StoredPointers;
import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Builtins;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.language.Space;
import dev.sluice.internal.compiler.syntax.Printer;
import dev.sluice.internal.driver.DeviceKernel;
import dev.sluice.internal.lowering.Lowering;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/**
 * What a launch must know of a kernel.
 *
 * @param requiredGroup the three sizes of {@code reqd_work_group_size}, or none
 * @param localBytes the local memory that it declares
 * @param followsPointers whether it may use a pointer that an earlier command has stored
 * @param usesIds whether it is known to ask which work-item or group it is
 */
public record Signature(
    String name,
    List<Parameter> parameters,
    List<Long> requiredGroup,
    long localBytes,
    boolean readsVariables,
    boolean writesVariables,
    boolean followsPointers,
    boolean autorun,
    boolean singleItem,
    boolean usesIds,
    boolean endless) {
  private static final Set<BuiltIn> IDS =
      EnumSet.of(
          BuiltIn.GET_GLOBAL_ID,
          BuiltIn.GET_LOCAL_ID,
          BuiltIn.GET_GROUP_ID,
          BuiltIn.GET_GLOBAL_LINEAR_ID,
          BuiltIn.GET_LOCAL_LINEAR_ID);

  /**
   * A parameter, and what the kernel does to the memory that it points to. The type is UNKNOWN
   * where a binary does not tell.
   *
   * @param keeps whether it may store the pointer for a later kernel
   */
  public record Parameter(Variable variable, boolean reads, boolean writes, boolean keeps) {
    public String name() {
      return variable.name();
    }

    public Type type() {
      return variable.type();
    }
  }

  static Signature of(Unit unit, Routine kernel) {
    Effects effects = new Effects(unit, kernel);
    List<Long> group =
        kernel
            .attribute("reqd_work_group_size")
            .map(size -> List.of(size.integer(0, 1), size.integer(1, 1), size.integer(2, 1)))
            .orElse(List.of());
    return new Signature(
        kernel.name(),
        kernel.parameters().stream()
            .map(
                parameter ->
                    parameter.type().bare() instanceof Type.Opaque opaque
                            && opaque.name().startsWith("image")
                        ? new Parameter(
                            parameter,
                            !parameter.type().has("write_only"),
                            parameter.type().has("write_only")
                                || parameter.type().has("read_write"),
                            false)
                        : new Parameter(
                            parameter,
                            effects.reads(parameter),
                            effects.writes(parameter),
                            effects.keeps(parameter)))
            .toList(),
        group,
        Lowering.bytes(unit.reachableFrom(kernel), Space.LOCAL),
        effects.readsProgramVariables(),
        effects.writesProgramVariables(),
        StoredPointers.areFollowedBy(unit, kernel),
        ChannelGraph.isAutorun(kernel),
        kernel
            .attribute("max_global_work_dim")
            .filter(limit -> limit.integer(0, 0) == 0)
            .isPresent(),
        usesIds(unit, kernel, new HashSet<>()),
        Jumps.isEndless(unit, kernel));
  }

  /** The ids in a block may be those of a child kernel. */
  private static boolean usesIds(Unit unit, Routine routine, Set<String> seen) {
    List<Expr.Call> calls = new ArrayList<>();
    routine
        .body()
        .descend(
            node -> {
              if (node instanceof Expr.Call call) {
                calls.add(call);
              }
              return !(node instanceof Expr.Closure);
            });
    return calls.stream()
        .anyMatch(
            call ->
                IDS.contains(call.builtIn())
                    || (seen.add(call.name())
                        && unit.callees(call).stream()
                            .anyMatch(callee -> usesIds(unit, callee, seen))));
  }

  /**
   * Takes the driver's word on the parameters, and assumes the worst of the code. Kernels that may
   * be connected by channels would then wait for each other for ever, so of those it believes
   * {@code const}.
   */
  static Signature of(String name, DeviceKernel kernel, boolean mayBeConnected) {
    List<Parameter> parameters = new ArrayList<>();
    for (int i = 0; i < kernel.parameterCount(); i++) {
      DeviceKernel.Described described =
          kernel.parameter(i).orElse(new DeviceKernel.Described("", "", "none", false));
      Space space = Space.valueOf(described.space().toUpperCase(Locale.ROOT));
      Type named =
          Builtins.type(described.typeName().replace("*", "").replace("unsigned ", "u").strip())
              .orElse(Type.UNKNOWN);
      Type type =
          described.typeName().endsWith("*")
              ? new Type.Pointer(named.in(space))
              : space == Space.NONE ? named : Type.UNKNOWN;
      parameters.add(
          new Parameter(
              Variable.parameter(
                  described.name().isEmpty() ? "argument" + i : described.name(), type),
              true,
              !(mayBeConnected && described.isConst()) && space != Space.CONSTANT,
              !mayBeConnected));
    }
    return new Signature(
        name,
        parameters,
        kernel.requiredGroup(),
        kernel.localBytes(),
        true,
        true,
        !mayBeConnected,
        false,
        false,
        false,
        false);
  }

  @Override
  public String toString() {
    return "kernel "
        + name
        + parameters.stream()
            .map(
                parameter ->
                    parameter.type().equals(Type.UNKNOWN)
                        ? parameter.name()
                        : Printer.variable(parameter.variable())
                            .replaceAll("\\b__(?=global|local|constant|read|write)", "")
                            .replace("<unknown>", "?"))
            .collect(joining(", ", "(", ")"));
  }
}
