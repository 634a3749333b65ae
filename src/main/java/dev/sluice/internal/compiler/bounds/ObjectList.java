package dev.sluice.internal.compiler.bounds;

import dev.sluice.internal.compiler.analysis.Jumps;
import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Node;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.language.Space;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.syntax.Quote;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * One routine's list of the objects among which a local, private or generic pointer from memory is
 * looked up. See bounds.cl.
 */
final class ObjectList {
  private static final int GLOBAL = 1;
  private static final int LOCAL = 2;
  private static final int PRIVATE = 3;

  /** Leads to the list of the innermost routine that has one. */
  private final Variable head;

  private final Variable own;
  private final List<Expr> entries = new ArrayList<>();

  ObjectList(Variable head) {
    this.head = head;
    own = Variable.automatic("sluice_own", new Type.Pointer(head.type().pointee().unqualified()));
  }

  /** Returns the number of a pointer's address space. */
  static Expr spaceOf(Expr pointer) {
    Space space = Types.of(pointer).pointee().space();
    return space == Space.NONE
        ? Quote.expr(
            pointer.at(),
            "to_global($0) ? $1 : to_local($0) ? $2 : $3",
            pointer,
            GLOBAL,
            LOCAL,
            PRIVATE)
        : number(space);
  }

  private static Expr number(Space space) {
    return Expr.number(space == Space.GLOBAL ? GLOBAL : space == Space.LOCAL ? LOCAL : PRIVATE);
  }

  /** Adds an object, and returns the statement that says where it is, once it exists. */
  Stmt add(Extent extent, Space space) {
    Position at = extent.start().at();
    entries.add(
        new Expr.Braces(List.of(Expr.number(0), Expr.number(0), extent.name(), number(space)), at));
    return Quote.stmt(
        at,
        "$0[$1].start = (ulong)$2, $0[$1].bytes = $3;",
        own,
        entries.size() - 1,
        extent.start(),
        extent.bytes());
  }

  /**
   * Returns the spaces in which a routine has objects that its list may lack. Such an object can
   * start where a listed one ends, or take the place of a dead one.
   *
   * @param unlisted the variables whose addresses are taken, and that have no entry
   */
  static List<Space> incomplete(Routine routine, Set<Variable> escaping, Set<Variable> unlisted) {
    Stream<Variable> passed =
        routine.body().all(Stmt.Block.class).stream()
            .filter(
                block ->
                    Jumps.isEnteredByCase(block) || block.contains(Stmt.Label.class::isInstance))
            .flatMap(block -> block.statements().stream())
            .flatMap(
                stmt ->
                    stmt instanceof Stmt.Declare own ? Stream.of(own.variable()) : Stream.empty())
            .filter(escaping::contains);
    return Stream.concat(
            Stream.concat(unlisted.stream(), passed)
                .filter(variable -> variable.isPerCall() && !isHandle(variable.type().innermost()))
                .map(
                    variable ->
                        variable.type().space() == Space.LOCAL ? Space.LOCAL : Space.PRIVATE),
            Stream.of(Space.PRIVATE)
                .filter(any -> routine.body().contains(ObjectList::isTemporary)))
        .distinct()
        .sorted()
        .toList();
  }

  private static boolean isHandle(Type type) {
    return type.bare() instanceof Type.Opaque && !type.isLongLong();
  }

  /** Returns whether a node leads into an object without a name, such as a compound literal. */
  private static boolean isTemporary(Node node) {
    Expr part = Uses.addressedPart(node);
    while (part instanceof Expr.Member member) {
      part = member.base();
    }
    return part != null && !Uses.isObject(part);
  }

  /** Returns what must stand at the start of the routine. */
  List<Stmt> declaration(Position at) {
    if (entries.isEmpty()) {
      return List.of();
    }
    List<Expr> all = new ArrayList<>(entries);
    all.add(
        new Expr.Braces(
            List.of(Expr.number(0), Expr.number(0), Expr.number(0), Expr.number(0), head.ref()),
            at));
    Variable cells =
        Variable.automatic("sluice_cells", Type.array(own.type().pointee(), all.size()));
    return List.of(
        new Stmt.Declare(cells, new Expr.Braces(all, at)),
        new Stmt.Declare(own, cells.ref()),
        Quote.stmt(at, "$0 = $1;", head, own));
  }
}
