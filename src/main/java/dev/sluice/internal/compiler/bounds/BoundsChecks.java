package dev.sluice.internal.compiler.bounds;

import dev.sluice.internal.compiler.analysis.ChannelGraph;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.rewrite.Generated;
import dev.sluice.internal.compiler.rewrite.HiddenParameter;
import dev.sluice.internal.compiler.rewrite.Library;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.type.Diagnostic;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;

/**
 * Makes a program check its accesses. Each pointer variable gets shadow variables with its {@link
 * Extent}, and helpers take those as parameters. A bad access is left out, reads zeros, and is
 * noted in the kernel's record in a hidden buffer, as bounds.cl describes.
 */
public final class BoundsChecks {
  /** The name of the hidden parameter with the records. */
  public static final String RECORDS = "sluice_records";

  /**
   * With an argument's position after it, the name of the hidden parameter that gives that
   * argument's size.
   */
  public static final String BYTES = "sluice_bytes";

  /** An access in the source. */
  public record Site(Position at, boolean writes, boolean knowsWorkItem) {}

  /**
   * What the numbers in a record stand for, and the accesses that stay unchecked. Each kernel has
   * the record of its position.
   */
  public record Table(
      List<String> kernels, List<Site> sites, List<String> names, List<Diagnostic> warnings) {}

  /** The rewritten unit, which still needs {@link #withRecords}. */
  public record Result(Unit unit, Table table) {}

  final Unit unit;
  final List<Site> sites = new ArrayList<>();
  final List<String> names = new ArrayList<>(List.of(""));
  final Set<Diagnostic> warnings = new LinkedHashSet<>();

  /** The number of the running kernel. */
  final Variable kernel = Variable.parameter("sluice_kernel", Type.Scalar.UINT);

  /** The running kernel's buffers, among which a global pointer from memory is looked up. */
  final Variable buffers;

  final Set<String> inStages = new HashSet<>();

  private BoundsChecks(Unit unit, Type buffersType) {
    this.unit = unit;
    buffers = Variable.parameter("sluice_buffers", new Type.Pointer(buffersType));
    new ChannelGraph(unit)
        .kernels()
        .forEach(
            name ->
                unit.reachableFrom(unit.routine(name).orElseThrow())
                    .forEach(routine -> inStages.add(routine.name())));
  }

  public static Unit library() {
    return Library.shipped("bounds.cl", Map.of());
  }

  /** Sluice's own routines are not checked. */
  static boolean isUsers(Routine routine) {
    return !routine.name().startsWith("sluice_");
  }

  public static Result lower(Unit source) {
    Unit library = library();
    BoundsChecks pass = new BoundsChecks(source, Library.type(library, "sluice_buffer"));
    List<String> kernels =
        source.kernels().stream().filter(BoundsChecks::isUsers).map(Routine::name).toList();
    Map<String, Stmt> lists = new HashMap<>();
    Unit checked =
        source.mapRoutines(
            routine -> {
              if (!isUsers(routine)
                  || (routine.definition() == null && source.routine(routine.name()).isEmpty())) {
                return routine;
              }
              CheckedBody body = new CheckedBody(pass, routine);
              Routine result = body.routine();
              if (routine.isKernel() && routine.definition() != null) {
                lists.put(routine.name(), body.buffers());
              }
              return result;
            });
    checked =
        provided(
            checked,
            pass.kernel,
            name -> new Stmt.Declare(pass.kernel, Expr.number(kernels.indexOf(name))));
    checked = provided(checked, pass.buffers, name -> Objects.requireNonNull(lists.get(name)));
    return new Result(
        Library.addFirst(
            checked,
            library
                .without(
                    item -> item instanceof Routine routine && routine.name().equals("sluice_note"))
                .items()),
        new Table(
            kernels, List.copyOf(pass.sites), List.copyOf(pass.names), List.copyOf(pass.warnings)));
  }

  /** Passes a variable to the helpers that use it, and lets the kernels that do declare it. */
  private static Unit provided(Unit unit, Variable variable, Function<String, Stmt> declaration) {
    Unit passed = HiddenParameter.pass(unit, variable);
    return Rewriter.bottomUp(
            expr ->
                expr instanceof Expr.Call call
                        && unit.callees(call).stream().anyMatch(Routine::isKernel)
                    ? call.with(
                        call.name(),
                        call.arguments().stream()
                            .filter(argument -> !argument.refersTo(variable))
                            .toList())
                    : expr)
        .unit(passed)
        .mapRoutines(
            routine -> {
              if (!routine.isKernel() || !routine.parameters().contains(variable)) {
                return routine;
              }
              Routine plain =
                  routine.withSignature(
                      routine.name(),
                      routine.result(),
                      routine.parameters().subList(0, routine.parameters().size() - 1));
              return routine.definition() == null
                  ? plain
                  : new Rewriter() {
                    @Override
                    protected Variable declared(Variable own) {
                      return own == variable ? own.copy(own.type(), Variable.Kind.AUTOMATIC) : own;
                    }
                  }.routine(
                      plain.withBody(
                          Stmt.of(
                              Generated.concat(
                                  List.of(declaration.apply(routine.name())),
                                  routine.body().statements()))));
            });
  }

  /** Adds the hidden buffer. That waits until blocks are kernels, which could not capture it. */
  public static Unit withRecords(Unit unit) {
    Routine note = library().routine("sluice_note").orElseThrow();
    Variable records = Variable.parameter(RECORDS, note.parameters().get(0).type());
    Unit noting =
        Rewriter.bottomUp(
                expr ->
                    expr instanceof Expr.Call call && call.name().equals(note.name())
                        ? call.with(
                            call.name(), Generated.concat(List.of(records.ref()), call.arguments()))
                        : expr)
            .unit(unit);
    return HiddenParameter.pass(Library.addFirst(noting, List.of(note)), records);
  }
}
