package dev.sluice.internal.compiler.transform.fusion;

import dev.sluice.internal.compiler.ast.Layout;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.facts.nest.Scope;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Port;
import dev.sluice.internal.compiler.ir.Storage;
import dev.sluice.internal.compiler.ir.Value;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;

/**
 * Values of one scope that are too costly to compute again, or that few long runs would wait for.
 * An earlier kernel computes them for every instance, and keeps them in a ring of their own.
 *
 * @param pieces the values, with their places in an element
 * @param name stands for the ring, as a channel would
 */
public record Layer(
    Member member, Scope scope, List<Effect.Piece> pieces, Variable name, long bytes) {
  private static final long WIDEST_ACCESS = 16;

  static Layer of(Member member, Scope scope, Collection<Value> values) {
    List<Effect.Piece> pieces = new ArrayList<>();
    long bytes = 0;
    for (Value value :
        values.stream()
            .sorted(Comparator.comparingInt(value -> -Storage.bytes(value.type)))
            .toList()) {
      pieces.add(new Effect.Piece(bytes, value));
      bytes += Storage.bytes(value.type);
    }
    long unit =
        Math.max(
            Storage.bytes(pieces.get(0).value().type),
            Math.min(WIDEST_ACCESS, Long.highestOneBit(bytes)));
    return new Layer(
        member,
        scope,
        pieces,
        Variable.automatic("kept", Type.Scalar.CHAR),
        Layout.roundUp(bytes, unit));
  }

  Member.End end(boolean writes) {
    return new Member.End(member, new Port(name, List.of(), writes, bytes));
  }
}
