package dev.sluice.internal.compiler.coroutine;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Layout;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.initialiser.Initialisers;
import dev.sluice.internal.compiler.language.Space;
import dev.sluice.internal.compiler.rewrite.Generated;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.syntax.Quote;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * Moves variables into a frame in global memory: local memory, large arrays, and whatever has its
 * address taken. So no saved pointer leads into a stack that is gone after a suspension.
 */
public final class Residents extends Rewriter {
  /** Larger variables are not copied at each suspension. */
  static final long LARGEST_SAVED = 512;

  private final Map<Variable, Expr> places;

  Residents(Map<Variable, Expr> places) {
    this.places = places;
  }

  public static boolean isLarge(Variable variable) {
    return variable.isPerCall()
        && Layout.of(variable.type()).filter(layout -> layout.size() > LARGEST_SAVED).isPresent();
  }

  @Override
  public Expr expr(Expr expr) {
    return expr instanceof Expr.Ref ref && places.containsKey(ref.variable())
        ? requireNonNull(places.get(ref.variable()))
        : expr.map(this);
  }

  @Override
  public Stmt stmt(Stmt stmt) {
    if (!(stmt instanceof Stmt.Declare declare) || !places.containsKey(declare.variable())) {
      return stmt.map(this);
    }
    return declare.initial() == null
        ? Stmt.nothing()
        : initialisation(
            requireNonNull(places.get(declare.variable())),
            Space.GLOBAL,
            declare.variable(),
            expr(declare.initial()),
            declare.at());
  }

  /**
   * Returns statements that give an object in a space what an initialiser would give a variable.
   */
  public static Stmt initialisation(
      Expr place, Space space, Variable variable, Expr initial, Position at) {
    Type type = variable.type().unqualified();
    if (!type.isArray() && !(initial instanceof Expr.Braces)) {
      return Quote.stmt(at, "$0 = $1;", place, initial);
    }
    if (isLarge(variable)
        && initial instanceof Expr.Braces braces
        && (Initialisers.isZero(initial) || isFlat(type, braces))) {
      // A copy on the stack might not fit.
      List<Stmt> parts =
          new ArrayList<>(
              List.of(
                  Quote.stmt(
                      at,
                      "for (ulong i = 0; i < sizeof($0); i++) (("
                          + space.keyword()
                          + " char *)&$1)[i] = 0;",
                      type,
                      place)));
      for (int i = 0; i < braces.items().size() && !Initialisers.isZero(initial); i++) {
        parts.add(Quote.stmt(at, "$0[$1] = $2;", place, i, braces.items().get(i)));
      }
      return Stmt.of(parts);
    }
    Variable first = Variable.automatic(variable.name() + "_initial", type);
    return Quote.stmt(
        at,
        "{ $0 $1 }",
        new Stmt.Declare(first, initial, at),
        Generated.copy(at, place, first.ref(), type));
  }

  /** Returns statements that initialise a private variable, even if it has a const field. */
  static Stmt privateInitialisation(Variable variable, Expr initial, Position at) {
    if (!hasConstField(variable.type())) {
      return initialisation(variable.ref(), Space.PRIVATE, variable, initial, at);
    }
    Variable first = variable.renamed(variable.name() + "_initial", Variable.Kind.AUTOMATIC);
    return Quote.stmt(
        at,
        "{ $0 for (ulong i = 0; i < sizeof($1); i++) ((private char *)&$2)[i] = ((private char"
            + " *)&$3)[i]; }",
        new Stmt.Declare(first, initial, at),
        variable.type(),
        variable,
        first);
  }

  private static boolean hasConstField(Type type) {
    return type.innermost().isStruct()
        && ((Type.Tagged) type.innermost().bare())
            .members().stream()
                .anyMatch(field -> field.type().has("const") || hasConstField(field.type()));
  }

  private static boolean isFlat(Type type, Expr.Braces braces) {
    return type.pointee().bare() instanceof Type.Scalar
        && braces.items().size() <= 64
        && braces.items().stream()
            .noneMatch(
                item ->
                    item instanceof Expr.Designated
                        || item instanceof Expr.Braces
                        || Types.of(item).isPointer());
  }
}
