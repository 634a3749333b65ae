package dev.sluice.internal.compiler.stage;

import dev.sluice.error.UsageException;
import dev.sluice.internal.compiler.analysis.ChannelCall;
import dev.sluice.internal.compiler.analysis.ChannelGraph;
import dev.sluice.internal.compiler.ast.Attribute;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Makes one ordinary channel of two {@code io} channels.
 *
 * <pre>
 * channel int out __attribute__((io("tx")));    =>    channel int out __attribute__((depth(2)));
 * channel int in __attribute__((io("rx")));
 * </pre>
 */
public final class Joins {
  /** The names of two channels, or of their host ends. */
  public record Join(String written, String read) {}

  private Joins() {}

  /** Throws a {@link UsageException} if two channels do not suit each other. */
  public static Unit apply(Unit unit, List<Join> joins) {
    Unit result = unit;
    for (Join join : joins) {
      ChannelGraph graph = new ChannelGraph(result);
      result = joined(result, end(graph, join.written, true), end(graph, join.read, false));
    }
    return result;
  }

  /** A port of a board has one name for both of its directions. */
  private static Variable end(ChannelGraph graph, String name, boolean writes) {
    ChannelGraph.Ring named = graph.named(name);
    return graph.rings().stream()
        .filter(
            ring -> ring.equals(named) || (!named.name().equals(name) && ring.io().equals(name)))
        .filter(ring -> !ring.io().isEmpty() && !ring.variable().type().isArray())
        .filter(
            ring ->
                graph.kernels().stream()
                    .noneMatch(kernel -> graph.ringsOf(kernel, !writes).get(ring.number())))
        .map(ChannelGraph.Ring::variable)
        .findFirst()
        .orElseThrow(
            () ->
                new UsageException(
                    "cannot join '"
                        + name
                        + "': it must be a single io channel that no kernel "
                        + (writes ? "reads" : "writes")));
  }

  private static Unit joined(Unit unit, Variable written, Variable read) {
    if (written.equals(read)
        || !Types.same(ChannelCall.element(written), ChannelCall.element(read))) {
      throw new UsageException(
          "cannot join '"
              + written.name()
              + "' to '"
              + read.name()
              + "': they must be two channels with one type of element");
    }
    long depth = ChannelGraph.depth(written) + ChannelGraph.depth(read);
    Set<String> names = Set.of(written.name(), read.name());
    // The type may have a name that is declared between the two.
    Variable both =
        unit.all(Stmt.Declare.class).stream()
            .map(Stmt.Declare::variable)
            .filter(variable -> names.contains(variable.name()))
            .findFirst()
            .orElseThrow()
            .renamed(written.name(), written.kind())
            .withAttributes(List.of(new Attribute("depth", List.of(Expr.number(depth)))));
    List<Unit.Item> items = new ArrayList<>();
    Map<Variable, Expr> uses = new HashMap<>();
    for (Unit.Item item : unit.items()) {
      if (item instanceof Stmt.Declare global && names.contains(global.variable().name())) {
        if (uses.isEmpty()) {
          items.add(new Stmt.Declare(both, null));
        }
        uses.put(global.variable(), both.ref());
      } else {
        items.add(item);
      }
    }
    return Rewriter.substituting(uses).unit(new Unit(items));
  }
}
