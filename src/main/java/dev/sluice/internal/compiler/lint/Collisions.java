package dev.sluice.internal.compiler.lint;

import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Constants;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Node;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.language.Operator;
import dev.sluice.internal.compiler.language.Space;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * Warns where two work-items use the same element with nothing to order them. It runs a few
 * work-items that nearly every launch has, and compares their accesses.
 */
final class Collisions {
  private static final long USUAL_GROUP = 64;

  /** Groups of this size lie too far apart for a constant of the source to bridge them. */
  private static final long HUGE_GROUP = 1 << 20;

  private static final int MOST_NAMED_ITEMS = 2;

  private final CodeFacts facts;
  private final Routine kernel;
  private final Mistakes out;
  private final List<Node> code = new ArrayList<>();

  /** A work-item that differs from the first in one dimension. */
  private record Item(int dimension, long group, long local, long groupSize) {}

  Collisions(CodeFacts facts, Routine kernel, Mistakes out) {
    this.facts = facts;
    this.kernel = kernel;
    this.out = out;
    facts
        .unit
        .reachableFrom(kernel)
        .forEach(
            routine ->
                routine
                    .body()
                    .walk(
                        node -> {
                          if (node.is(BuiltIn.Family.WORK_ITEM)
                              || (node instanceof Expr.Binary test
                                  && test.op() == Operator.EQUAL)) {
                            code.add(node);
                          }
                        }));
  }

  /** Names at most one, as the others often follow from it. */
  void check() {
    for (int dimension = 0; dimension < 3; dimension++) {
      if (inOneGroup(dimension) || inTwoGroups(dimension)) {
        return;
      }
    }
  }

  private boolean asks(BuiltIn function, int dimension) {
    return code.stream()
        .anyMatch(node -> node.is(function) && dimensionOf((Expr.Call) node) == dimension);
  }

  private static long dimensionOf(Expr.Call call) {
    return call.arguments().size() == 1 ? Constants.value(call.argument(0)).orElse(-1) : -1;
  }

  private long groupSize(long dimension, long otherwise) {
    return kernel
        .attribute("reqd_work_group_size")
        .map(size -> size.integer((int) dimension, 1))
        .orElse(otherwise);
  }

  /** A kernel that does not ask for its local id may have groups of one work-item. */
  private boolean inOneGroup(int dimension) {
    boolean sharesLocal = asks(BuiltIn.GET_LOCAL_ID, dimension);
    long size = groupSize(dimension, USUAL_GROUP);
    if (size < 2 || !(sharesLocal || asks(BuiltIn.GET_GLOBAL_ID, dimension))) {
      return false;
    }
    List<ItemRun.Access> first = accesses(new Item(dimension, 0, 0, USUAL_GROUP));
    return LongStream.concat(LongStream.of(1), sharesLocal ? namedItems(size) : LongStream.empty())
            .mapToObj(local -> accesses(new Item(dimension, 0, local, USUAL_GROUP)))
            .filter(other -> !isFlat(first, other, dimension))
            .anyMatch(
                other ->
                    Stream.of(List.of(first, other), List.of(other, first))
                        .anyMatch(
                            pair ->
                                collide(
                                    pair.get(0),
                                    pair.get(1),
                                    (write, use) ->
                                        (sharesLocal || write.space() == Space.GLOBAL)
                                            && reportsInGroup(write, use))))
        || (sharesLocal
            && lastLocalLoad(first).stream()
                .filter(local -> local > 1 && local < size)
                .anyMatch(
                    local ->
                        collide(
                            accesses(new Item(dimension, 0, local, USUAL_GROUP)),
                            first,
                            this::reportsFence)));
  }

  /** Groups may have one work-item in a dimension that moves none of their local accesses. */
  private boolean isFlat(List<ItemRun.Access> first, List<ItemRun.Access> other, int dimension) {
    return IntStream.range(0, 3)
            .anyMatch(own -> own != dimension && asks(BuiltIn.GET_LOCAL_ID, own))
        && localPlaces(first).equals(localPlaces(other));
  }

  private static List<Symbol.Place> localPlaces(List<ItemRun.Access> accesses) {
    return accesses.stream()
        .filter(use -> use.space() == Space.LOCAL)
        .map(ItemRun.Access::place)
        .toList();
  }

  /** Guesses the work-item that stores what another loads, although the group may not have it. */
  private static OptionalLong lastLocalLoad(List<ItemRun.Access> accesses) {
    return accesses.stream()
        .filter(use -> use.value() == null && use.space() == Space.LOCAL)
        .flatMap(use -> use.place().path().stream().limit(1))
        .filter(Long.class::isInstance)
        .mapToLong(Long.class::cast)
        .max();
  }

  /** Returns the work-items that the source may pick out, as with {@code id == 31}. */
  private LongStream namedItems(long size) {
    Set<Variable> ids =
        kernel.body().all(Stmt.Declare.class).stream()
            .filter(
                declare -> declare.initial() != null && declare.initial().is(BuiltIn.GET_LOCAL_ID))
            .map(Stmt.Declare::variable)
            .collect(Collectors.toSet());
    return code.stream()
        .flatMapToLong(
            node ->
                node instanceof Expr.Binary test
                        && (test.left().is(BuiltIn.GET_LOCAL_ID)
                            || ids.stream().anyMatch(test.left()::refersTo))
                    ? Constants.value(test.right()).stream()
                    : LongStream.empty())
        .filter(local -> local > 1 && local < size)
        .distinct()
        .limit(MOST_NAMED_ITEMS);
  }

  private boolean inTwoGroups(int dimension) {
    if (!asks(BuiltIn.GET_GROUP_ID, dimension)) {
      return false;
    }
    List<ItemRun.Access> first = accesses(new Item(dimension, 0, 0, HUGE_GROUP));
    List<ItemRun.Access> other = accesses(new Item(dimension, 1, 0, HUGE_GROUP));
    return collide(first, other, this::reportsAcrossGroups)
        || collide(other, first, this::reportsAcrossGroups);
  }

  private List<ItemRun.Access> accesses(Item item) {
    return new ItemRun(facts, kernel, call -> answer(call, item)).accesses;
  }

  private Symbol answer(Expr.Call call, Item item) {
    long dimension = dimensionOf(call);
    if (dimension < 0 || dimension > 2) {
      return Symbol.Unknown.ANY;
    }
    long size = groupSize(dimension, item.groupSize);
    long local = dimension == item.dimension ? item.local : 0;
    long group = dimension == item.dimension ? item.group : 0;
    return switch (call.builtIn()) {
      case GET_LOCAL_ID -> new Symbol.Constant(local);
      case GET_GROUP_ID -> new Symbol.Constant(group);
      case GET_GLOBAL_ID -> new Symbol.Constant(group * size + local);
      case GET_LOCAL_SIZE, GET_ENQUEUED_LOCAL_SIZE -> new Symbol.Constant(size);
      case GET_GLOBAL_OFFSET -> new Symbol.Constant(0);
      default -> new Symbol.Size(call.name().hashCode() + (int) dimension);
    };
  }

  /**
   * Tries each store of one work-item with the other's accesses to its place. Where both store the
   * same value, and each loads only after its own store, the order does not matter.
   */
  private static boolean collide(
      List<ItemRun.Access> writer,
      List<ItemRun.Access> other,
      BiPredicate<ItemRun.Access, ItemRun.Access> reports) {
    Map<Symbol.Place, Set<ItemRun.Access>> byPlace = new HashMap<>();
    Set<List<Object>> stored = new HashSet<>();
    for (ItemRun.Access use : other) {
      List<Object> own = List.of(use.place(), use.after().fencing(use.space()));
      if (use.value() != null || !stored.contains(own)) {
        byPlace.computeIfAbsent(use.place(), key -> new LinkedHashSet<>()).add(use);
      }
      if (use.value() != null) {
        stored.add(own);
      }
    }
    return writer.stream()
        .filter(write -> write.value() != null)
        .anyMatch(
            write ->
                byPlace.getOrDefault(write.place(), Set.of()).stream()
                    .filter(use -> use.value() == null || differ(write, use))
                    .anyMatch(use -> reports.test(write, use)));
  }

  private static boolean differ(ItemRun.Access one, ItemRun.Access other) {
    return !Objects.equals(one.value(), other.value())
        && !Symbol.Unknown.ANY.equals(one.value())
        && !Symbol.Unknown.ANY.equals(other.value());
  }

  private static String name(ItemRun.Access access) {
    return "'" + access.place().root().name() + "'";
  }

  private boolean reportsInGroup(ItemRun.Access write, ItemRun.Access use) {
    Space space = write.space();
    if (write.after().any() == use.after().any() && use.value() != null) {
      out.warn(
          write.at(),
          "several work-items store different values to the same element of " + name(write),
          "which value stays depends on the device and on chance",
          "give each work-item an element of its own, let only one store, or use an atomic"
              + " function");
    } else if (write.after().any() == use.after().any()) {
      // The later of the two in time is where the barrier is missing.
      boolean storeIsLater = write.step() > use.step();
      out.warn(
          storeIsLater ? write.at() : use.at(),
          "one work-item "
              + (storeIsLater ? "overwrites" : "reads")
              + " an element of "
              + name(write)
              + " that another "
              + (storeIsLater ? "reads at " + use.at() : "writes at " + write.at())
              + ", with no barrier between",
          space == Space.LOCAL
              ? "put barrier(CLK_LOCAL_MEM_FENCE) between the two; in a loop, the next iteration"
                  + " needs one too"
              : "read from one buffer and write to another, or put a barrier between the two");
    } else {
      return reportsFence(write, use);
    }
    return true;
  }

  private boolean reportsFence(ItemRun.Access write, ItemRun.Access use) {
    Space space = write.space();
    boolean lacksFence =
        use.value() == null
            && write.step() < use.step()
            && write.after().any() != use.after().any()
            && write.after().fencing(space) == use.after().fencing(space);
    if (lacksFence) {
      out.warn(
          use.after().barrier(),
          "this barrier has no fence for "
              + space.keyword().replace("_", "")
              + " memory, but "
              + name(write)
              + " passes data across it",
          "it is written at " + write.at() + " and read by another work-item at " + use.at(),
          "add CLK_" + space + "_MEM_FENCE to its flags");
    }
    return lacksFence;
  }

  /** {@link Races} names what passes between groups across a barrier with a global fence. */
  private boolean reportsAcrossGroups(ItemRun.Access write, ItemRun.Access use) {
    boolean races =
        write.space() == Space.GLOBAL
            && use.value() == null
            && write.after().global() == use.after().global();
    if (races) {
      out.warn(
          use.at(),
          name(write) + " passes data between work-groups in one launch",
          "another work-group writes this element at " + write.at() + ", and may not have run yet",
          "call grid_barrier() between the two, or split the kernel in two");
    }
    return races;
  }
}
