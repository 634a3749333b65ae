package dev.sluice.internal.compiler.generic;

import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.language.Space;
import java.util.HashMap;
import java.util.Map;
import java.util.function.UnaryOperator;

/**
 * Changes the space that pointers point into, all through a unit. The structs that hold pointers
 * are copied, so the result's may be changed further and no other unit sees it.
 */
class Retyping extends Rewriter {
  private final Map<Type.Tagged, Type.Tagged> copies = new HashMap<>();
  private final Space from;
  private final Space to;

  /** Whether any pointer was met that points into the old space. */
  boolean met;

  Retyping(Space from, Space to) {
    this.from = from;
    this.to = to;
  }

  final Unit apply(Unit unit) {
    return new Unit(
        unit(unit).items().stream()
            .map(
                item ->
                    item instanceof Unit.Definition old
                        ? new Unit.Definition(changed(old.type()), old.forward(), old.at())
                        : item)
            .toList());
  }

  final Type changed(Type type) {
    if (type instanceof Type.Pointer pointer && pointer.target().space() == from) {
      met = true;
      return new Type.Pointer(changed(pointer.target()).in(to));
    }
    return type instanceof Type.Tagged struct
        ? copied(struct, this::changed)
        : type.map(this::changed);
  }

  /** Returns the one copy of a struct. The first call decides how its fields change. */
  final Type copied(Type.Tagged struct, UnaryOperator<Type> change) {
    if (!Types.holdsPointer(struct)) {
      return struct;
    }
    Type.Tagged copy = copies.get(struct);
    if (copy == null) {
      copy = new Type.Tagged(struct.keyword(), struct.tag());
      copies.put(struct, copy);
      copy.complete(
          struct.members().stream()
              .map(field -> field.copy(change.apply(field.type()), field.kind()))
              .toList(),
          struct.attributes());
    }
    return copy;
  }

  @Override
  public Type type(Type type) {
    return changed(type);
  }

  /**
   * Returns the type that a variable gets. One that outlives launches lies in global memory,
   * whether or not it says so.
   */
  Type typeOf(Variable variable) {
    return changed(
        Uses.isProgramVariable(variable) ? variable.type().in(Space.GLOBAL) : variable.type());
  }

  @Override
  protected final Variable declared(Variable variable) {
    Type type = typeOf(variable);
    return type.equals(variable.type()) ? variable : variable.copy(type, variable.kind());
  }
}
