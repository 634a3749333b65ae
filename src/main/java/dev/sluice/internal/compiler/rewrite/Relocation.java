package dev.sluice.internal.compiler.rewrite;

import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.language.Operator;
import dev.sluice.internal.compiler.language.Space;
import dev.sluice.internal.compiler.syntax.Quote;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Addresses may change between launches, so a pointer that outlives one is packed as an offset from
 * one of its buffers; see pointers.cl.
 *
 * @param bases the array of those buffers' addresses
 * @param frames how many of them, at the array's end, stand for private and local memory
 */
public record Relocation(Expr bases, boolean packs, int frames) {
  /** A packed pointer has one byte for the number of its base. */
  public static final int MOST_BASES = 256;

  public Relocation(Expr bases, boolean packs) {
    this(bases, packs, 0);
  }

  /**
   * Returns the addresses of a kernel's buffers, as a helper has them that takes its parameters,
   * and those of the tables and strings to which it may get a pointer.
   */
  public static List<Expr> starts(Unit unit, Routine kernel, Routine helper) {
    return Generated.concat(
        Library.buffers(kernel.parameters()).stream()
            .map(buffer -> helper.parameters().get(kernel.parameters().indexOf(buffer)).ref())
            .toList(),
        constants(unit, kernel));
  }

  private static List<Expr> constants(Unit unit, Routine kernel) {
    Stmt code =
        Stmt.of(
            Generated.<Stmt>concat(
                unit.reachableFrom(kernel).stream().map(Routine::body).toList(),
                unit.all(Stmt.Declare.class).stream()
                    .filter(table -> Types.holdsPointer(table.variable().type()))
                    .toList()));
    Set<Expr> printed = Collections.newSetFromMap(new IdentityHashMap<>());
    code.all(Expr.Call.class).stream()
        .filter(call -> call.is(BuiltIn.PRINTF))
        .forEach(call -> printed.addAll(call.arguments()));
    return Stream.<Expr>concat(
            Uses.escaping(code).stream()
                .filter(table -> !table.isPerCall() && table.type().space() == Space.CONSTANT)
                .map(table -> new Expr.Unary(Operator.ADDRESS, table.ref(), table.at())),
            code.all(Expr.Literal.class).stream()
                .filter(text -> Types.of(text).isPointer() && !printed.contains(text))
                .map(Expr.Literal::text)
                .distinct()
                .map(text -> new Expr.Literal(text, kernel.at())))
        .toList();
  }

  /** Returns the packed or unpacked value of a pointer, as an integer. */
  public Expr of(Expr pointer) {
    // What lies behind a frame, such as a buffer that only a stored pointer leads to, must not move
    // with it.
    Space space = Types.of(pointer).pointee().space();
    boolean isOutside = packs && frames > 0 && (space == Space.GLOBAL || space == Space.CONSTANT);
    return Quote.expr(
        pointer.at(),
        "$0((ulong)$1, $2, sizeof($2) / 8" + (isOutside ? " - " + frames : "") + ")",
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
                        writable(pointer),
                        Types.of(pointer).unqualified(),
                        of(pointer)))
            .toList());
  }

  /** A field may be a const pointer. */
  private static Expr writable(Expr place) {
    Type type = Types.of(place);
    return type.has("const")
        ? Quote.expr(place.at(), "*($0)&$1", new Type.Pointer(type.unqualified()), place)
        : place;
  }

  /** Packs or unpacks all pointers inside an object. */
  public Stmt inside(Expr object, Type type) {
    return inPlace(Generated.leaves(object, type, Type::isPointer));
  }
}
