package dev.sluice.internal.compiler.ast;

import dev.sluice.internal.compiler.language.Space;
import dev.sluice.internal.compiler.source.Position;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A declared name: a variable, parameter, field or enum constant. Two are the same only if they are
 * one object, so passes need not care about names; the printer keeps them apart.
 */
public final class Variable {
  /** Where a variable lives. STATIC is a static variable of a function. */
  public enum Kind {
    PROGRAM,
    EXTERN,
    STATIC,
    PARAMETER,
    AUTOMATIC,
    FIELD,
    ENUM_CONSTANT
  }

  private final String name;
  private final Type type;
  private final Kind kind;
  private final List<Attribute> attributes;
  private final Position at;
  private @Nullable Expr constant;

  public Variable(String name, Type type, Kind kind, List<Attribute> attributes, Position at) {
    this.name = name;
    this.type = type;
    this.kind = kind;
    this.attributes = List.copyOf(attributes);
    this.at = at;
  }

  public static Variable automatic(String name, Type type) {
    return new Variable(name, type, Kind.AUTOMATIC, List.of(), Position.GENERATED);
  }

  public static Variable parameter(String name, Type type) {
    return new Variable(name, type, Kind.PARAMETER, List.of(), Position.GENERATED);
  }

  /** Returns another variable with this one's name and place. */
  public Variable copy(Type newType, Kind newKind) {
    return copy(name, newType, newKind, attributes);
  }

  private Variable copy(String newName, Type newType, Kind newKind, List<Attribute> kept) {
    Variable copy = new Variable(newName, newType, newKind, kept, at);
    copy.constant = constant;
    return copy;
  }

  public Variable renamed(String newName, Kind newKind) {
    return copy(newName, type, newKind, attributes);
  }

  public Variable withAttributes(List<Attribute> kept) {
    return copy(name, type, kind, kept);
  }

  /** Returns a parameter with this one's name and place, and no attributes. */
  public Variable asParameter(Type newType) {
    return copy(name, newType, Kind.PARAMETER, List.of());
  }

  public String name() {
    return name;
  }

  public Type type() {
    return type;
  }

  public Kind kind() {
    return kind;
  }

  public List<Attribute> attributes() {
    return attributes;
  }

  public Position at() {
    return at;
  }

  public Expr ref() {
    return new Expr.Ref(this, at);
  }

  /** Returns whether each call of its function has a new one. */
  public boolean isPerCall() {
    return kind == Kind.PARAMETER || (kind == Kind.AUTOMATIC && type.space() != Space.CONSTANT);
  }

  /** Returns the value of an enum constant, or of a const integer with a constant initialiser. */
  public Optional<Expr> constant() {
    return Optional.ofNullable(constant);
  }

  public void setConstant(Expr value) {
    constant = value;
  }

  @Override
  public String toString() {
    return name;
  }
}
