package dev.sluice.internal.compiler.lint;

import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Constants;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Node;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.language.Operator;
import dev.sluice.internal.compiler.language.Space;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/** Tells what a value depends on, and so whether the work-items of a group may disagree on it. */
final class Divergence {
  /**
   * What a value may depend on. MEMORY is set for any value that is loaded, and SCAN for a place
   * that the group has dealt out.
   */
  enum Source {
    GLOBAL_ID,
    LOCAL_ID,
    GROUP_ID,
    MEMORY,
    SCAN
  }

  final Tiles tiles;
  private final Unit unit;
  private final Routine kernel;
  private final Map<Variable, Set<Source>> ofVariables = new HashMap<>();
  private final IdentityHashMap<Expr, Set<Source>> guards = new IdentityHashMap<>();

  /** {@code meaning} gives what a part of an expression stands for, if that is known. */
  Divergence(Unit unit, Routine kernel, Function<Expr, Optional<Expr>> meaning) {
    this.unit = unit;
    this.kernel = kernel;
    tiles = new Tiles(kernel, meaning, this::diverges);
  }

  /** Says what a variable depends on from now on. */
  void set(Variable variable, Set<Source> sources) {
    ofVariables.put(variable, sources);
  }

  /** Returns whether the work-items of one group may disagree on a value. */
  boolean diverges(Expr value) {
    return hasId(sources(value));
  }

  private static boolean hasId(Set<Source> sources) {
    return sources.contains(Source.GLOBAL_ID) || sources.contains(Source.LOCAL_ID);
  }

  boolean guardDiverges(Expr guard) {
    return hasId(ofGuard(guard));
  }

  /** Each assignment asks about all guards around it. */
  Set<Source> ofGuard(Expr guard) {
    return guards.computeIfAbsent(guard, this::sources);
  }

  Set<Source> sources(Expr value) {
    Set<Source> found = EnumSet.noneOf(Source.class);
    value.descend(
        node -> {
          if (node instanceof Expr.Binary binary && binary.op().isComparison()) {
            Set<Source> sides = sources(binary.left());
            sides.addAll(sources(binary.right()));
            if (hasId(sides) && tiles.isUniform(binary)) {
              sides = EnumSet.of(Source.GROUP_ID);
            }
            found.addAll(sides);
            return false;
          }
          if (isDealt(node)) {
            found.addAll(Set.of(Source.SCAN, Source.LOCAL_ID));
          }
          if (node instanceof Expr.Binary binary && isGroupWide(binary)) {
            found.add(Source.GROUP_ID);
            return false;
          }
          if (node instanceof Expr.Ref ref) {
            found.addAll(ofVariables.getOrDefault(ref.variable(), Set.of()));
          }
          if (node instanceof Expr.Index
              || (node instanceof Expr.Unary star && star.op() == Operator.DEREFERENCE)) {
            found.add(Source.MEMORY);
          }
          if (node instanceof Expr.Call call) {
            if (call.builtIn().isCollective()
                && !call.is(BuiltIn.WORK_GROUP_SCAN_INCLUSIVE)
                && !call.is(BuiltIn.WORK_GROUP_SCAN_EXCLUSIVE)) {
              found.add(Source.MEMORY);
              return false;
            }
            Stream<Expr.Call> all =
                Stream.concat(
                    Stream.of(call),
                    unit.callees(call).stream()
                        .filter(callee -> callee.body().statements().size() == 1)
                        .flatMap(callee -> callee.body().all(Expr.Call.class).stream()));
            all.forEach(inner -> source(inner).ifPresent(found::add));
          }
          return true;
        });
    return found;
  }

  /**
   * A scan gives each work-item a place of its own. So does one that the group has computed in
   * local memory, and a local counter.
   */
  private static boolean isDealt(Node node) {
    if (node instanceof Expr.Index index) {
      return Types.of(index).space() == Space.LOCAL
          && index.index().contains(part -> part.is(BuiltIn.GET_LOCAL_ID));
    }
    return node instanceof Expr.Call call
        && switch (call.builtIn()) {
          case WORK_GROUP_SCAN_INCLUSIVE,
              WORK_GROUP_SCAN_EXCLUSIVE,
              SUB_GROUP_SCAN_INCLUSIVE,
              SUB_GROUP_SCAN_EXCLUSIVE ->
              true;
          case ATOMIC_UPDATE, ATOMIC_FETCH_ADD ->
              !call.arguments().isEmpty()
                  && Types.of(call.argument(0)).pointee().space() == Space.LOCAL
                  && !Constants.is(call.argument(call.arguments().size() - 1), 0);
          default -> false;
        };
  }

  private Optional<Source> source(Expr.Call call) {
    boolean alone =
        call.arguments().size() == 1
            && kernel
                .attribute("reqd_work_group_size")
                .filter(
                    size ->
                        size.integer((int) Constants.value(call.argument(0)).orElse(0) & 3, 1) == 1)
                .isPresent();
    return Optional.ofNullable(
        switch (call.builtIn()) {
          case GET_GLOBAL_ID, GET_GLOBAL_LINEAR_ID -> alone ? Source.GROUP_ID : Source.GLOBAL_ID;
          case GET_LOCAL_ID, GET_LOCAL_LINEAR_ID -> alone ? null : Source.LOCAL_ID;
          case GET_GROUP_ID -> Source.GROUP_ID;
          default -> call.builtIn().isAtomic() ? Source.MEMORY : null;
        });
  }

  /**
   * The global id less the local id, or divided by the group's size, is the same for a whole group.
   */
  private static boolean isGroupWide(Expr.Binary binary) {
    return uncast(binary.left()).is(BuiltIn.GET_GLOBAL_ID)
        && (binary.op() == Operator.SUBTRACT
            ? uncast(binary.right()).is(BuiltIn.GET_LOCAL_ID)
            : binary.op() == Operator.DIVIDE && uncast(binary.right()).is(BuiltIn.GET_LOCAL_SIZE));
  }

  private static Expr uncast(Expr expr) {
    return expr instanceof Expr.Cast cast ? uncast(cast.operand()) : expr;
  }
}
