package dev.sluice.internal.compiler.stage;

import dev.sluice.internal.compiler.analysis.ChannelCall;
import dev.sluice.internal.compiler.ast.Attribute;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Makes one variable of a channel that is declared several times, since passes tell channels apart
 * by their variables.
 *
 * <pre>
 * extern channel int c;                       =>    channel int c __attribute__((depth(8)));
 * channel int c __attribute__((depth(8)));
 * </pre>
 */
public final class RepeatedChannels {
  private RepeatedChannels() {}

  /** Returns the same unit if it declares each channel once. */
  public static Unit merged(Unit unit) {
    List<Variable> all =
        unit.all(Stmt.Declare.class).stream()
            .map(Stmt.Declare::variable)
            .filter(RepeatedChannels::isChannel)
            .toList();
    Map<String, Variable> byName = new HashMap<>();
    all.forEach(channel -> byName.merge(channel.name(), channel, RepeatedChannels::both));
    if (byName.size() == all.size()) {
      return unit;
    }
    Set<Variable> seen = new HashSet<>();
    return new Rewriter() {
      @Override
      protected Variable declared(Variable variable) {
        return isChannel(variable) ? byName.getOrDefault(variable.name(), variable) : variable;
      }
    }.unit(unit)
        .without(item -> item instanceof Stmt.Declare global && !seen.add(global.variable()));
  }

  private static boolean isChannel(Variable variable) {
    return ChannelCall.isConduit(variable.type())
        && (variable.kind() == Variable.Kind.PROGRAM || variable.kind() == Variable.Kind.EXTERN);
  }

  private static Variable both(Variable first, Variable later) {
    List<Attribute> attributes = new ArrayList<>(later.attributes());
    first.attributes().stream()
        .filter(attribute -> Attribute.find(later.attributes(), attribute.name()).isEmpty())
        .forEach(attributes::add);
    // The later type may have a name that is declared between the two.
    Type type =
        first.type() instanceof Type.Array open
                && open.length() == null
                && later.type().bare() instanceof Type.Array known
            ? new Type.Array(open.element(), known.length())
            : first.type();
    Variable defined = first.kind() == Variable.Kind.EXTERN ? later : first;
    return defined.copy(type, defined.kind()).withAttributes(attributes);
  }
}
