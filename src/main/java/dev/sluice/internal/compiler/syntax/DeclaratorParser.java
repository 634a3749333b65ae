package dev.sluice.internal.compiler.syntax;

import dev.sluice.internal.compiler.ast.Attribute;
import dev.sluice.internal.compiler.ast.Builtins;
import dev.sluice.internal.compiler.ast.Constants;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Narrow;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.language.Space;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.source.Token;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Parses what stands around a declared name: pointers, lengths of arrays and parameters. */
final class DeclaratorParser {
  /** A declared name, which is empty in a type name, with its whole type. */
  record Declarator(String name, Type type, List<Attribute> attributes, Position at) {}

  /** A declarator before the specifiers' type is known. */
  private record Shape(@Nullable Token name, UnaryOperator<Type> wrap) {}

  private final Parser parser;
  private final TypeParser types;
  private final Cursor in;
  private final Scopes scopes;

  DeclaratorParser(Parser parser, TypeParser types) {
    this.parser = parser;
    this.types = types;
    in = parser.in;
    scopes = parser.scopes;
  }

  /**
   * Where a name is needed, the {@code (T)} in {@code int (T)} is that name even if T is a type.
   */
  Declarator declarator(TypeParser.Specifiers specifiers, boolean needsName) {
    List<Attribute> attributes = new ArrayList<>(specifiers.attributes());
    Position start = in.peek().at();
    Shape shape = in.nested(() -> shape(attributes, needsName));
    Token name = shape.name();
    Type base = specifiers.type();
    Optional<Attribute> lanes = Attribute.find(attributes, "ext_vector_type");
    if (lanes.isPresent()) {
      attributes.remove(lanes.get());
      base = vector(base, shape.wrap().apply(base), lanes.get().integer(0, 0), start);
    }
    Optional<Attribute> width = Attribute.find(attributes, Narrow.ATTRIBUTE);
    if (width.isPresent()) {
      attributes.remove(width.get());
      base =
          types
              .narrow(
                  width.get().arguments().stream().findFirst().orElse(new Expr.Literal("0", start)),
                  base.scalar().isUnsigned())
              .qualified(
                  base.space(),
                  Stream.of("const", "volatile").filter(base::has).collect(Collectors.toSet()));
    }
    return new Declarator(
        name == null ? "" : name.text(),
        shape.wrap().apply(base),
        attributes,
        name == null ? start : name.at());
  }

  /** OpenCL's vector types are clang's extended vectors of some lengths. */
  private static Type vector(Type base, Type declared, long lanes, Position at) {
    Optional<Type> vector =
        declared.equals(base) && base.equals(base.unqualified()) && !base.isSignedChar()
            ? Builtins.type(Printer.type(base.bare()) + lanes)
            : Optional.empty();
    return vector.orElseThrow(() -> at.error("Sluice knows only OpenCL's own vector types"));
  }

  private Shape shape(List<Attribute> attributes, boolean needsName) {
    attributes.addAll(types.attributes());
    if (in.peek().is("*") || in.peek().is("^")) {
      UnaryOperator<Type> pointer = pointer(attributes);
      Shape rest = in.nested(() -> shape(attributes, needsName));
      return new Shape(rest.name(), type -> rest.wrap().apply(pointer.apply(type)));
    }
    Shape inner;
    if (in.peek().is("(") && !in.peek(1).is(")") && (needsName || !types.startsType(1))) {
      in.take();
      inner = in.nested(() -> shape(attributes, needsName));
      in.expect(")");
    } else {
      inner = new Shape(in.peek().kind() == Token.Kind.WORD ? in.take() : null, type -> type);
    }
    UnaryOperator<Type> suffixes = suffixes(attributes);
    return new Shape(inner.name(), type -> inner.wrap().apply(suffixes.apply(type)));
  }

  private UnaryOperator<Type> pointer(List<Attribute> attributes) {
    Token star = in.take();
    Set<String> qualifiers = new TreeSet<>();
    Space space = Space.NONE;
    while (TypeParser.isAttribute(in.peek())
        || TypeParser.QUALIFIERS.contains(TypeParser.plain(in.peek()))
        || TypeParser.SPACES.contains(TypeParser.plain(in.peek()))) {
      if (TypeParser.isAttribute(in.peek())) {
        attributes.addAll(types.attributes());
      } else if (TypeParser.SPACES.contains(TypeParser.plain(in.peek()))) {
        space = Space.valueOf(TypeParser.plain(in.take()).toUpperCase(Locale.ROOT));
      } else {
        qualifiers.add(TypeParser.plain(in.take()));
      }
    }
    Space own = space;
    return target -> {
      if (star.is("*") == target.bare() instanceof Type.Signature) {
        throw star.at()
            .error(
                star.is("*")
                    ? "OpenCL C has no pointers to functions"
                    : "a block needs a parameter list");
      }
      return (target.bare() instanceof Type.Signature signature
              ? new Type.Closure(signature)
              : (Type) new Type.Pointer(target))
          .qualified(own, qualifiers);
    };
  }

  private UnaryOperator<Type> suffixes(List<Attribute> attributes) {
    attributes.addAll(types.attributes());
    UnaryOperator<Type> own;
    if (in.accept("[")) {
      while (TypeParser.QUALIFIERS.contains(TypeParser.plain(in.peek()))
          || in.peek().is("static")) {
        in.take();
      }
      Expr length = in.peek().is("]") ? null : folded(parser.expressions.assignment());
      in.expect("]");
      own = element -> new Type.Array(element, length);
    } else if (in.peek().is("(")) {
      own = parameters();
    } else {
      return type -> type;
    }
    UnaryOperator<Type> rest = in.nested(() -> suffixes(attributes));
    return type -> own.apply(rest.apply(type));
  }

  /**
   * A constant that names variables or narrow types is replaced by its value, so that the type
   * means the same in any scope and to any driver.
   */
  Expr folded(Expr expr) {
    boolean isPlain =
        expr.variables().isEmpty()
            && !expr.contains(
                node ->
                    node instanceof Expr.ValueQuery
                        || (node instanceof Expr.Cast cast && Narrow.of(cast.type()).isPresent()));
    if (isPlain) {
      return expr;
    }
    Expr free = Constants.value(expr).isPresent() ? expr : parser.constants.of(expr);
    OptionalLong value = Constants.value(free);
    return value.isPresent() ? Expr.number(value.getAsLong()) : free;
  }

  /** Parses a parameter list, and returns what makes a signature of a result type. */
  UnaryOperator<Type> parameters() {
    in.expect("(");
    if (in.peek().is("void") && in.peek(1).is(")")) {
      in.take();
    }
    List<Variable> parameters = new ArrayList<>();
    // A parameter is visible in the types of those after it.
    Supplier<Boolean> next =
        () -> in.accept("...") || !parameters.add(scopes.parameter(parameter()));
    boolean variadic = scopes.inner(() -> in.list(")", next)).contains(true);
    return result -> new Type.Signature(result, parameters, variadic);
  }

  private Variable parameter() {
    Declarator declarator = declarator(types.specifiers(), false);
    Type type =
        declarator.type().isArray()
            ? new Type.Pointer(declarator.type().pointee())
            : declarator.type();
    return new Variable(
        declarator.name(), type, Variable.Kind.PARAMETER, declarator.attributes(), declarator.at());
  }
}
