package dev.sluice.internal.compiler.lint;

import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Builtins;
import dev.sluice.internal.compiler.ast.Constants;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.language.Operator;
import dev.sluice.internal.compiler.language.Space;
import dev.sluice.internal.compiler.syntax.Printer;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Warns of code that expects more from barriers, or from other work-groups, than OpenCL promises.
 */
final class Races {
  private static final int MOST_TOUCHES = 2_000;

  private final AccessLog trace;
  private final Mistakes out;

  Races(AccessLog trace, Mistakes out) {
    this.trace = trace;
    this.out = out;
  }

  /**
   * Each warning concerns a barrier, a loop or a private array. A kernel with none needs no trace.
   */
  static boolean arePossible(Unit unit, Routine kernel) {
    return unit.reaches(
        kernel,
        node ->
            node instanceof Stmt.Loop
                || (node instanceof Stmt.Declare declare && declare.variable().type().isArray())
                || node.is(BuiltIn.BARRIER)
                || node.is(BuiltIn.GRID_BARRIER)
                || (node instanceof Expr.Call call && call.builtIn().isCollective()));
  }

  void check() {
    trace.barriers.stream().filter(barrier -> !barrier.wholeRange()).forEach(this::reachedByAll);
    trace.collectives.forEach(this::reachedByAll);
    trace.loops.forEach(loop -> new Spin(loop, trace).check(out));
    Map<Variable, List<AccessLog.Touch>> byArray =
        trace.touches.stream()
            .limit(MOST_TOUCHES)
            .collect(
                Collectors.groupingBy(
                    AccessLog.Touch::array, LinkedHashMap::new, Collectors.toList()));
    byArray.forEach(
        (array, touches) -> {
          if (array.type().isPointer()
              ? array.type().pointee().space() == Space.GLOBAL
              : Uses.isProgramVariable(array)) {
            acrossGroups(array, touches);
          } else if (array.type().isArray()
              && array.isPerCall()
              && array.type().space() != Space.LOCAL) {
            privateAsShared(array, touches);
          }
        });
  }

  private void reachedByAll(AccessLog.Barrier barrier) {
    barrier.context().guards().stream()
        .filter(trace.divergence::diverges)
        .findFirst()
        .ifPresent(
            guard ->
                out.warn(
                    barrier.call().at(),
                    "only some work-items of a work-group may reach this "
                        + (barrier.call().builtIn().isBarrier()
                            ? "barrier"
                            : "work-group function, which is a barrier"),
                    "the condition at "
                        + guard.at()
                        + " differs between work-items; drivers then hang, crash or give wrong"
                        + " values",
                    "let every work-item reach the barrier, and put the condition around the reads"
                        + " and writes"));
  }

  private void privateAsShared(Variable array, List<AccessLog.Touch> touches) {
    List<AccessLog.Touch> writes = touches.stream().filter(AccessLog.Touch::writes).toList();
    Set<Object> written =
        writes.stream()
            .map(write -> trace.divergence.tiles.polynomial(write.index()).terms())
            .collect(Collectors.toSet());
    // With all elements set, or a place that wraps round, no work-item need read what it never
    // wrote.
    boolean wraps =
        writes.stream()
            .anyMatch(
                write ->
                    write
                            .index()
                            .contains(
                                node ->
                                    node instanceof Expr.Binary pair
                                        && (pair.op() == Operator.AND
                                            || pair.op() == Operator.REMAINDER
                                            || pair.op() == Operator.XOR))
                        && (trace.initialised.contains(array)
                            || !write.context().loops().isEmpty()
                            || writes.size() > 1));
    if (wraps) {
      return;
    }
    boolean byId =
        writes.stream().anyMatch(this::isById)
            && writes.stream()
                .allMatch(
                    write ->
                        isById(write)
                            || write.context().guards().stream()
                                .anyMatch(trace.divergence::diverges));
    for (AccessLog.Touch read : touches) {
      if (byId
          && !read.writes()
          && !written.contains(trace.divergence.tiles.polynomial(read.index()).terms())
          && writes.stream()
              .anyMatch(
                  write ->
                      isById(write)
                          && (between(write, read).isPresent()
                              || (!trace.initialised.contains(array)
                                  && !trace.lent.contains(array)
                                  && writes.size() == 1
                                  && write.context().guards().isEmpty()
                                  && write.context().loops().isEmpty())))) {
        out.warn(
            array.at(),
            "'"
                + array.name()
                + "' is private, so each work-item has its own copy, but it is used as if the"
                + " work-group shared it",
            "each work-item writes its own element, and at "
                + read.at()
                + " reads one that it never wrote",
            "declare it __local");
        return;
      }
    }
  }

  private boolean isById(AccessLog.Touch touch) {
    Set<Divergence.Source> sources = trace.divergence.sources(touch.index());
    return sources.contains(Divergence.Source.SCAN)
        ? !trace.initialised.contains(touch.array())
        : trace.divergence.diverges(touch.index()) && !sources.contains(Divergence.Source.MEMORY);
  }

  /**
   * Returns a work-group barrier that separates a write from a later read, unless a grid barrier
   * does too.
   */
  private Optional<AccessLog.Barrier> between(AccessLog.Touch write, AccessLog.Touch read) {
    List<AccessLog.Barrier> found =
        trace.barriers.stream()
            .filter(
                barrier ->
                    write.step() < read.step()
                        ? write.step() < barrier.step() && barrier.step() < read.step()
                        : (barrier.step() > write.step() || barrier.step() < read.step())
                            && shareLoop(write.context(), read.context(), barrier.context()))
            .toList();
    return found.stream().anyMatch(AccessLog.Barrier::wholeRange)
        ? Optional.empty()
        : found.stream().max(Comparator.comparing(Races::fencesGlobal));
  }

  private static boolean shareLoop(AccessLog.Context a, AccessLog.Context b, AccessLog.Context c) {
    return Stream.of(a, b, c)
        .allMatch(
            context ->
                !context.loops().isEmpty() && context.loops().get(0).equals(a.loops().get(0)));
  }

  private static boolean fencesGlobal(AccessLog.Barrier barrier) {
    return Builtins.fencesGlobal(barrier.call());
  }

  private void acrossGroups(Variable buffer, List<AccessLog.Touch> touches) {
    boolean hasLocal =
        trace.touches.stream()
            .anyMatch(touch -> touch.array().type().pointee().space() == Space.LOCAL);
    for (AccessLog.Touch write :
        touches.stream().filter(AccessLog.Touch::writes).limit(50).toList()) {
      for (AccessLog.Touch read : touches) {
        Optional<AccessLog.Barrier> barrier =
            read.writes()
                ? Optional.empty()
                : between(write, read)
                    .filter(
                        found -> fencesGlobal(found) || (!hasLocal && write.step() < read.step()));
        if (barrier.isPresent() && crossesGroups(write, read)) {
          out.warn(
              barrier.get().call().at(),
              "this barrier holds only one work-group, but '"
                  + buffer.name()
                  + "' passes data between work-groups across it",
              "it is written at "
                  + write.at()
                  + " and read at "
                  + read.at()
                  + ", where another work-group may not have run yet",
              "call grid_barrier() here, build with --grid-barriers, or split the kernel in two");
          return;
        }
      }
    }
  }

  private boolean crossesGroups(AccessLog.Touch write, AccessLog.Touch read) {
    Set<Divergence.Source> written = trace.divergence.sources(write.index());
    Set<Divergence.Source> wanted = trace.divergence.sources(read.index());
    boolean knowsItsGroup =
        wanted.contains(Divergence.Source.GROUP_ID) || wanted.contains(Divergence.Source.LOCAL_ID);
    if (wanted.isEmpty()) {
      // The last group to arrive may read all, if it counts arrivals with an atomic.
      boolean counted =
          trace.touches.stream()
              .anyMatch(
                  touch ->
                      touch.atomic()
                          && touch.array() != read.array()
                          && touch.step() > write.step()
                          && touch.step() < read.step());
      boolean oneWriter =
          write.context().guards().stream()
              .anyMatch(
                  guard ->
                      trace.divergence.sources(guard).equals(Set.of(Divergence.Source.GLOBAL_ID)));
      return !counted
          && !read.atomic()
          && (written.contains(Divergence.Source.GLOBAL_ID)
              || written.contains(Divergence.Source.GROUP_ID)
              || (written.isEmpty() && (write.atomic() || oneWriter)));
    }
    if (Printer.expr(write.index()).equals(Printer.expr(read.index()))
        || written.contains(Divergence.Source.MEMORY)) {
      return false;
    }
    if (written.equals(Set.of(Divergence.Source.GROUP_ID)) && wanted.equals(written)) {
      return read.index() instanceof Expr.Binary next
          && write.index().is(BuiltIn.GET_GROUP_ID)
          && next.contains(node -> node.is(BuiltIn.GET_GROUP_ID));
    }
    boolean staysNear =
        read.index()
                .contains(
                    node ->
                        node instanceof Expr.Binary binary
                            && Set.of(
                                    Operator.XOR,
                                    Operator.AND,
                                    Operator.OR,
                                    Operator.DIVIDE,
                                    Operator.SHIFT_RIGHT)
                                .contains(binary.op())
                            && Constants.value(binary.right()).isPresent())
            || read.context().guards().stream()
                .anyMatch(
                    guard -> trace.divergence.sources(guard).contains(Divergence.Source.LOCAL_ID));
    boolean ownSlots =
        write.index() instanceof Expr.Binary
            && write
                .index()
                .contains(
                    node ->
                        node instanceof Expr.Ref ref
                            && ref.variable().kind() == Variable.Kind.AUTOMATIC);
    return written.equals(Set.of(Divergence.Source.GLOBAL_ID))
        && !knowsItsGroup
        && !staysNear
        && !ownSlots
        && !isOwnRecord(write.index(), read.index());
  }

  /** Returns whether both indexes are {@code id * size + field}. */
  private static boolean isOwnRecord(Expr written, Expr read) {
    Function<Expr, Expr> record =
        index ->
            index instanceof Expr.Binary sum
                    && sum.op() == Operator.ADD
                    && Constants.value(sum.right()).isPresent()
                ? sum.left()
                : index;
    return record.apply(written) instanceof Expr.Binary product
        && product.op() == Operator.MULTIPLY
        && Printer.expr(product).equals(Printer.expr(record.apply(read)));
  }
}
