package dev.sluice.internal.compiler.rewrite;

import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.syntax.Quote;
import java.util.List;

/**
 * Addresses may change between launches, so a pointer that outlives one is packed as an offset from
 * one of its buffers; see pointers.cl.
 *
 * @param bases the array of those buffers' addresses
 */
public record Relocation(Expr bases, boolean packs) {
  /** Returns the packed or unpacked value of a pointer, as an integer. */
  public Expr of(Expr pointer) {
    return Quote.expr(
        pointer.at(),
        "$0((ulong)$1, $2, sizeof($2) / 8)",
        packs ? "sluice_pack" : "sluice_unpack",
        pointer,
        bases);
  }

  /** Packs or unpacks pointers in their places. */
  public Stmt inPlace(List<Expr> pointers) {
    return Stmt.of(
        pointers.stream()
            .map(
                pointer ->
                    Quote.stmt(
                        pointer.at(),
                        "$0 = ($1)$2;",
                        pointer,
                        Types.of(pointer).unqualified(),
                        of(pointer)))
            .toList());
  }

  /** Packs or unpacks all pointers inside an object. */
  public Stmt inside(Expr object, Type type) {
    return inPlace(Generated.leaves(object, type, Type::isPointer));
  }
}
