package dev.sluice.internal.compiler.portability;

import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.initialiser.Initialisers;
import dev.sluice.internal.compiler.language.Space;
import dev.sluice.internal.compiler.rewrite.Generated;
import dev.sluice.internal.compiler.rewrite.Library;
import dev.sluice.internal.compiler.syntax.Quote;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Keeps vectors of three out of constant data. NVIDIA's compiler leaves out their padding there, so
 * all that follows one in an array or a struct has the wrong place. A table gets vectors of four,
 * and any other initialiser gets a call, which no compiler takes for a constant.
 *
 * <pre>
 * constant int3 t[2] = {a, b};          constant int4 t[2] = {(int4)(a, 0), (int4)(b, 0)};
 * int3 own[2] = {a, t[i]};        =>    int3 own[2] = {convert_int3(a),
 *                                           convert_int3((*(constant int3 (*)[2])&amp;t)[i])};
 * </pre>
 */
public final class PaddedVectors extends Rewriter {
  private final Map<Type, Type> twins = new HashMap<>();
  private final List<Unit.Item> definitions = new ArrayList<>();
  private boolean hasChanged;

  private PaddedVectors() {}

  /** Returns the same unit if it has no such data. */
  public static Unit inData(Unit unit) {
    PaddedVectors pass = new PaddedVectors();
    List<Unit.Item> items =
        unit.items().stream()
            .map(
                item ->
                    item instanceof Stmt.Declare global
                        ? pass.declaration(global)
                        : item instanceof Routine routine ? pass.routine(routine) : item)
            .toList();
    return pass.hasChanged ? Library.addFirst(new Unit(items), pass.definitions) : unit;
  }

  private static boolean holdsTriple(Type type) {
    return Types.holds(type, part -> part.lanes() == 3);
  }

  private static boolean isAtRisk(Type type) {
    return (type.isArray() || type.isStruct()) && holdsTriple(type);
  }

  private static boolean lasts(Variable variable) {
    return !variable.isPerCall() || variable.type().space() == Space.CONSTANT;
  }

  @Override
  protected Variable declared(Variable variable) {
    if (!lasts(variable) || !isAtRisk(variable.type())) {
      return variable;
    }
    hasChanged = true;
    return variable.copy(twin(variable.type()), variable.kind());
  }

  /** Returns a type of the same layout, with vectors of four. */
  private Type twin(Type type) {
    if (!holdsTriple(type)) {
      return type;
    }
    if (type instanceof Type.Vector vector) {
      return Type.of(vector.element(), 4);
    }
    if (!(type instanceof Type.Alias || type instanceof Type.Tagged)) {
      return type.map(this::twin);
    }
    Type known = twins.get(type);
    if (known == null) {
      known = type instanceof Type.Alias alias ? twinOf(alias) : twinOf((Type.Tagged) type);
      twins.put(type, known);
      definitions.add(Generated.definition(known));
    }
    return known;
  }

  private Type twinOf(Type.Alias alias) {
    return new Type.Alias(
        "sluice_padded_" + alias.name(), twin(alias.target()), alias.attributes());
  }

  private Type twinOf(Type.Tagged struct) {
    List<Variable> fields =
        struct.members().stream()
            .map(field -> field.copy(twin(field.type()), field.kind()))
            .toList();
    return new Type.Tagged(struct.keyword(), "sluice_padded" + twins.size())
        .complete(fields, struct.attributes());
  }

  @Override
  public Stmt stmt(Stmt stmt) {
    return stmt instanceof Stmt.Declare declare ? declaration(declare) : stmt.map(this);
  }

  private Stmt.Declare declaration(Stmt.Declare original) {
    Stmt.Declare declare = original.map(this);
    Variable variable = original.variable();
    Expr initial = declare.initial();
    if (initial == null || !isAtRisk(variable.type())) {
      return declare;
    }
    return new Stmt.Declare(
        declare.variable(),
        lasts(variable) ? widened(variable.ref(), initial) : computed(variable.ref(), initial),
        declare.at());
  }

  @Override
  public Expr expr(Expr original) {
    Expr expr = original.map(this);
    if (original instanceof Expr.Ref ref && !expr.refersTo(ref.variable())) {
      Type type = ref.variable().type();
      Type stored = Uses.isProgramVariable(ref.variable()) ? type.in(Space.GLOBAL) : type;
      return Quote.expr(ref.at(), "*($0)&$1", new Type.Pointer(stored), expr);
    }
    return expr instanceof Expr.Cast literal && isAtRisk(literal.type())
        ? new Expr.Cast(literal.type(), computed(literal, literal.operand()), literal.at())
        : expr;
  }

  private Expr computed(Expr place, Expr value) {
    Type type = Types.of(place);
    if (type.lanes() != 3) {
      return value instanceof Expr.Braces braces && isAtRisk(type)
          ? Initialisers.mappedWhole(place, braces, this::computed)
          : value;
    }
    if (Initialisers.isZero(value)) {
      return value;
    }
    hasChanged = true;
    return Generated.call(
        "convert_" + type.scalar().spelling() + 3, List.of(triple(value, type)), value.at());
  }

  private static Expr widened(Expr place, Expr value) {
    Type type = Types.of(place);
    if (type.lanes() == 3) {
      List<Expr> zero = List.of(Expr.number(0));
      return value instanceof Expr.Braces lanes
          ? lanes.items().isEmpty()
              ? lanes
              : new Expr.Braces(Generated.concat(lanes.items(), zero), value.at())
          : new Expr.VectorOf(
              Type.of(type.scalar(), 4),
              Generated.concat(List.of(triple(value, type)), zero),
              value.at());
    }
    Expr items = value instanceof Expr.Cast literal ? literal.operand() : value;
    return items instanceof Expr.Braces braces && isAtRisk(type)
        ? Initialisers.mappedWhole(place, braces, PaddedVectors::widened)
        : value;
  }

  private static Expr triple(Expr value, Type type) {
    Type plain = Type.of(type.scalar(), 3);
    return Types.of(value).lanes() == 3 && !(value instanceof Expr.Braces)
        ? value
        : new Expr.Cast(plain, value, value.at());
  }
}
