package dev.sluice.internal.compiler.gridbarrier;

import dev.sluice.internal.compiler.analysis.PrivateMemory;
import dev.sluice.internal.compiler.ast.Attribute;
import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.coroutine.CompoundLiterals;
import dev.sluice.internal.compiler.coroutine.GroupCalls;
import dev.sluice.internal.compiler.coroutine.Resumable;
import dev.sluice.internal.compiler.coroutine.Suspension;
import dev.sluice.internal.compiler.opencl2.Pipes;
import dev.sluice.internal.compiler.rewrite.Contraction;
import dev.sluice.internal.compiler.rewrite.Generated;
import dev.sluice.internal.compiler.rewrite.Library;
import dev.sluice.internal.compiler.rewrite.Lifting;
import dev.sluice.internal.compiler.rewrite.Relocation;
import dev.sluice.internal.compiler.syntax.Quote;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * Rewrites kernels that the host resumes: those with a grid barrier or a retried pipe call, and
 * those whose arrays need global memory. Their work-group barriers are suspend points too, which a
 * vote of the group passes.
 */
public final class Phases {
  /**
   * A kernel in this form. It takes its own parameters, with an offset into the group's frame for
   * each piece of local memory, and then those of {@code sluice_phase} in phases.cl, whose names
   * are the {@code parameters}.
   */
  public record Phased(
      List<Suspension.Site> sites, long frameBytes, long groupBytes, List<String> parameters) {}

  /** The rewritten unit, and the kernels in this form by name. */
  public record Result(Unit unit, Map<String, Phased> kernels) {}

  private Phases() {}

  /**
   * Rewrites the named kernels. {@code looksFirst} allows a harmless race that spares a CPU's
   * caches.
   */
  public static Result lower(Unit source, Set<String> names, boolean looksFirst) {
    Unit unit = Contraction.offEverywhereOrNowhere(source);
    Map<String, Phased> phased = new HashMap<>();
    List<Unit.Item> added = new ArrayList<>();
    for (Routine kernel :
        unit.kernels().stream().filter(candidate -> names.contains(candidate.name())).toList()) {
      GroupCalls.requireNoQuestionsOfSpace(unit, kernel);
      Stmt.Block inlined =
          Lifting.inline(
              unit,
              kernel.body(),
              GroupCalls.passingEvents(unit)
                  .or(Suspension::needsHost)
                  .or(PrivateMemory::isLargeValue)
                  .or(GroupCalls::needsInlining));
      Stmt.Block named = CompoundLiterals.named(kernel.withBody(inlined)).body();
      Routine helper =
          GroupCalls.asHelper(
              kernel.withBody(
                  Lifting.replace(
                      GroupCalls.lower(named, Suspension.BARRIER::at),
                      Suspension::needsHost,
                      Phases::suspension)));
      Resumable resumable =
          new Resumable(
              kernel.name(),
              helper.body(),
              helper.parameters(),
              Relocation.starts(unit, kernel, helper),
              false);
      Map<String, String> defines = new HashMap<>(Suspension.macros());
      defines.put(
          "HAS_BARRIERS",
          resumable.sites.stream()
                  .anyMatch(
                      site ->
                          site.reason() == Suspension.BARRIER
                              || site.reason() == Suspension.ITERATION)
              ? "1"
              : "0");
      defines.put("LOOKS_FIRST", looksFirst ? "1" : "0");
      Unit library = Library.shipped("phases.cl", defines);
      if (phased.isEmpty()) {
        added.add(library.routine("sluice_group_goes_on").orElseThrow());
      }
      Routine body =
          Routine.helper(
              "sluice_resume_" + kernel.name(),
              Type.Scalar.UINT,
              Generated.concat(
                  helper.parameters(),
                  List.of(resumable.resume, resumable.frameBytes, resumable.groupBytes)),
              Quote.stmt(kernel.at(), "$0 return $1;", resumable.body, resumable.state),
              kernel.at());
      added.addAll(
          List.of(
              Generated.definition(resumable.frameType),
              Generated.definition(resumable.groupType),
              body,
              wrapper(kernel, body, library.routine("sluice_phase").orElseThrow())));
      phased.put(
          kernel.name(),
          new Phased(
              resumable.sites,
              resumable.frameSize(),
              resumable.groupSize(),
              library.routine("sluice_phase").orElseThrow().parameters().stream()
                  .map(Variable::name)
                  .toList()));
    }
    Unit rest =
        GroupCalls.withOpenHelpers(
            unit.without(
                item -> item instanceof Routine routine && names.contains(routine.name())));
    return new Result(Library.prunedOfOwn(rest.with(List.of(), added)), phased);
  }

  private static Routine wrapper(Routine kernel, Routine body, Routine template) {
    List<Variable> own =
        kernel.parameters().stream()
            .map(
                parameter ->
                    parameter.asParameter(
                        Library.isLocalPointer(parameter) ? Type.Scalar.ULONG : parameter.type()))
            .toList();
    Stmt.Block run =
        Library.dispatching(
            template,
            call ->
                Generated.call(
                    body.name(),
                    Generated.concat(
                        IntStream.range(0, own.size())
                            .mapToObj(
                                i ->
                                    Library.isLocalPointer(kernel.parameters().get(i))
                                        ? Quote.expr(
                                            call.at(),
                                            "($0)($1 + $2)",
                                            body.parameters().get(i).type(),
                                            call.argument(2),
                                            own.get(i))
                                        : own.get(i).ref())
                            .toList(),
                        call.arguments()),
                    call.at()));
    return Routine.kernel(
            kernel.name(), Generated.concat(own, template.parameters()), run, kernel.at())
        // Without this hint, Intel's emulator vectorises re-entered loops, and wrongly.
        .withAttributes(
            List.of(new Attribute("vec_type_hint", List.of(new Expr.Name("float4", kernel.at())))));
  }

  private static Expr suspension(Expr.Call call, Lifting.Output out) {
    if (call.is(BuiltIn.GRID_BARRIER)) {
      out.emit(Suspension.GRID_BARRIER.at(call.at()));
      return Lifting.VOID;
    }
    Expr attempt = call.argument(0);
    Expr result = Pipes.attempt(call, out);
    // A second attempt lets a loop that reads until the pipe is empty see what came meanwhile.
    out.emit(
        Quote.stmt(
            call.at(),
            "if ($0) { $1 $2 }",
            Pipes.hasFailed(call, result),
            Suspension.RETRY.at(call.at()),
            Pipes.isRepeatable(call)
                ? Quote.stmt(call.at(), "$0 = $1;", result, attempt)
                : Stmt.nothing()));
    return result;
  }
}
