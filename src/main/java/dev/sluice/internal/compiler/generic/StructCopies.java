package dev.sluice.internal.compiler.generic;

import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import java.util.HashMap;
import java.util.Map;

/**
 * Gives a unit its own copies of the structs that hold pointers, so that their fields may change
 * and no other unit sees it.
 */
final class StructCopies extends Rewriter {
  private final Map<Type.Tagged, Type.Tagged> copies = new HashMap<>();

  private StructCopies() {}

  static Unit of(Unit unit) {
    if (unit.all(Unit.Definition.class).stream()
        .noneMatch(
            definition -> definition.type().isStruct() && Types.holdsPointer(definition.type()))) {
      return unit;
    }
    StructCopies pass = new StructCopies();
    return new Unit(
        pass.unit(unit).items().stream()
            .map(
                item ->
                    item instanceof Unit.Definition old
                        ? new Unit.Definition(pass.type(old.type()), old.forward(), old.at())
                        : item)
            .toList());
  }

  @Override
  public Type type(Type type) {
    if (!(type instanceof Type.Tagged struct)) {
      return type.map(this::type);
    }
    if (!Types.holdsPointer(struct)) {
      return struct;
    }
    Type.Tagged copy = copies.get(struct);
    if (copy == null) {
      copy = new Type.Tagged(struct.keyword(), struct.tag());
      copies.put(struct, copy);
      copy.complete(struct.members().stream().map(this::declared).toList(), struct.attributes());
    }
    return copy;
  }

  @Override
  protected Variable declared(Variable variable) {
    Type type = type(variable.type());
    return type.equals(variable.type()) ? variable : variable.copy(type, variable.kind());
  }
}
