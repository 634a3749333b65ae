package dev.sluice.internal.compiler.stage;

import dev.sluice.internal.compiler.analysis.ChannelCall;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.syntax.Quote;
import java.util.List;

/** A ring's end, kept in variables for the length of a stage's turn. */
record CachedEnd(
    int ring, boolean writes, Variable next, Variable limit, Variable mask, Variable data) {
  static CachedEnd of(int ring, ChannelCall call) {
    String name = call.channel().name();
    return new CachedEnd(
        ring,
        call.writes(),
        Variable.automatic(name + "_next", Type.Scalar.ULONG),
        Variable.automatic(name + "_limit", Type.Scalar.ULONG),
        Variable.automatic(name + "_mask", Type.Scalar.ULONG),
        Variable.automatic(name + "_data", Type.globalPointer(call.element())));
  }

  Stmt load(Variable rings, Variable arena) {
    Position at = Position.GENERATED;
    Expr own = Quote.expr(at, "$0[$1]", rings, ring);
    return Stmt.of(
        List.of(
            new Stmt.Declare(next, Quote.expr(at, writes ? "$0.tail" : "$0.head", own)),
            new Stmt.Declare(
                limit, Quote.expr(at, writes ? "$0.head + $0.capacity" : "$0.tail", own)),
            new Stmt.Declare(mask, Quote.expr(at, "$0.mask", own)),
            new Stmt.Declare(data, Quote.expr(at, "($0)($1 + $2.base)", data.type(), arena, own))));
  }

  Stmt store(Variable rings) {
    return Quote.stmt(
        Position.GENERATED,
        writes
            ? "$0[$1].tail = $2; $0[$1].highest = max($0[$1].highest, $2 - $0[$1].head);"
            : "$0[$1].head = $2;",
        rings,
        ring,
        next);
  }

  /** Returns the next element, and moves past it. */
  Expr slot(Position at) {
    return Quote.expr(at, "$0[$1++ & $2]", data, next, mask);
  }
}
