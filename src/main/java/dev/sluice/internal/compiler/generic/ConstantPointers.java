package dev.sluice.internal.compiler.generic;

import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.Constants;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Node;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.language.Space;
import java.util.Collections;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.Set;

/**
 * Takes the space from the pointers into constant memory. No inference reaches a kernel's
 * parameters or the constants, so they keep it, as do their initialisers and the structs that they
 * lead to.
 */
final class ConstantPointers extends Retyping {
  private final Set<Variable> parameters = new HashSet<>();
  private final Set<Expr> initialisers = Collections.newSetFromMap(new IdentityHashMap<>());
  private boolean isInInitialiser;

  private ConstantPointers() {
    super(Space.CONSTANT, Space.NONE);
  }

  static Unit opened(Unit unit) {
    ConstantPointers pass = new ConstantPointers();
    // A struct's first copy decides its fields, so those that must stay come first.
    for (Unit.Item item : unit.items()) {
      if (item instanceof Routine routine && routine.isKernel()) {
        pass.parameters.addAll(routine.parameters());
        routine.parameters().forEach(pass::typeOf);
      } else if (item instanceof Stmt.Declare global && isConstant(global.variable())) {
        Expr initial = global.initial();
        if (initial != null && initial.contains(ConstantPointers::isAddress)) {
          pass.initialisers.add(initial);
          pass.kept(global.variable().type());
        }
      }
    }
    unit.all(Stmt.Declare.class).forEach(global -> pass.changed(global.variable().type()));
    return pass.apply(unit);
  }

  private static boolean isConstant(Variable variable) {
    return !variable.isPerCall() && !Uses.isProgramVariable(variable);
  }

  private static boolean isAddress(Node node) {
    return node instanceof Expr expr && Types.isAddress(Types.of(expr)) && !Constants.isNull(expr);
  }

  /** Spells out the typedef names whose meaning changes. */
  private Type kept(Type type) {
    if (type instanceof Type.Alias alias && leadsToConstant(alias)) {
      return kept(alias.target());
    }
    return type instanceof Type.Tagged struct ? copied(struct, this::kept) : type.map(this::kept);
  }

  private static boolean leadsToConstant(Type type) {
    return Types.isAddress(type)
        && ((type.isPointer() && PointerTypes.space(type) == Space.CONSTANT)
            || leadsToConstant(type.pointee()));
  }

  @Override
  Type typeOf(Variable variable) {
    return parameters.contains(variable) || isConstant(variable)
        ? kept(variable.type())
        : changed(variable.type());
  }

  @Override
  public Type type(Type type) {
    return isInInitialiser ? kept(type) : changed(type);
  }

  @Override
  public Expr expr(Expr expr) {
    boolean before = isInInitialiser;
    isInInitialiser |= initialisers.contains(expr);
    Expr rewritten = super.expr(expr);
    isInInitialiser = before;
    return rewritten;
  }
}
