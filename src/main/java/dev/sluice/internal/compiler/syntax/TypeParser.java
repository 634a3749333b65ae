package dev.sluice.internal.compiler.syntax;

import dev.sluice.internal.compiler.ast.Attribute;
import dev.sluice.internal.compiler.ast.Builtins;
import dev.sluice.internal.compiler.ast.Constants;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Layout;
import dev.sluice.internal.compiler.ast.Narrow;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.language.Space;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.source.Token;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Parses specifiers, declarators and attributes. */
final class TypeParser {
  /** What stands before the declarators. */
  record Specifiers(Type type, Set<String> storage, List<Attribute> attributes) {}

  private static final Set<String> STORAGE =
      Builtins.words("typedef static extern inline kernel register auto");
  static final Set<String> QUALIFIERS =
      Builtins.words("const volatile restrict read_only write_only read_write");
  static final Set<String> SPACES = Builtins.words("private global local constant generic");
  private static final Set<String> INTEGER_WORDS =
      Builtins.words("signed unsigned char short int long");
  private static final Set<String> OTHER_STARTS = Builtins.words("struct union enum typeof");

  /** These change a type, the choice of a function, or what a declaration does. */
  private static final Set<String> UNREAD_ATTRIBUTES =
      Builtins.words(
          "vector_size mode matrix_type address_space opencl_private opencl_global opencl_local"
              + " opencl_constant opencl_generic transparent_union enable_if cleanup");

  final DeclaratorParser declarators;
  private final Parser parser;
  private final Cursor in;
  private final Scopes scopes;
  private final Set<Narrow> narrows = new HashSet<>();
  private final Map<Type.Tagged, List<Attribute>> announced = new HashMap<>();
  private Type.@Nullable Tagged lastUntagged;

  TypeParser(Parser parser) {
    this.parser = parser;
    in = parser.in;
    scopes = parser.scopes;
    declarators = new DeclaratorParser(parser, this);
  }

  /** Returns a word without the underscores that keywords and attributes may have around them. */
  static String plain(Token token) {
    String text = token.kind() == Token.Kind.WORD ? token.text() : "";
    String front = text.startsWith("__") ? text.substring(2) : text;
    return text.startsWith("__") && front.endsWith("__")
        ? front.substring(0, front.length() - 2)
        : front;
  }

  static boolean isAttribute(Token token) {
    return token.is("__attribute__") || token.is("__attribute");
  }

  boolean startsType(int ahead) {
    Token token = in.peek(ahead);
    if (token.kind() != Token.Kind.WORD) {
      return false;
    }
    Object meaning = scopes.find(token.text());
    if (meaning != null) {
      return meaning instanceof Type;
    }
    String word = plain(token);
    return STORAGE.contains(word)
        || QUALIFIERS.contains(word)
        || SPACES.contains(word)
        || INTEGER_WORDS.contains(word)
        || OTHER_STARTS.contains(word)
        || isAttribute(token)
        || Builtins.type(token.text()).isPresent()
        || startsConduit(ahead)
        || startsNarrow(ahead);
  }

  /** {@code channel} and {@code pipe} are ordinary names, unless a type follows. */
  private boolean startsConduit(int ahead) {
    Token next = in.peek(ahead + 1);
    return (in.peek(ahead).is("channel") || in.peek(ahead).is("pipe"))
        && !next.is("channel")
        && !next.is("pipe")
        && startsType(ahead + 1);
  }

  private boolean startsNarrow(int ahead) {
    return (in.peek(ahead).is("ap_int") || in.peek(ahead).is("ap_uint"))
        && in.peek(ahead + 1).is("<");
  }

  Type narrow(Expr width, boolean unsigned) {
    long bits = Constants.value(width).orElse(0);
    if (bits < 1 || bits > 64) {
      throw width
          .at()
          .error(
              "an arbitrary-precision integer needs a constant width of 1 to 64 bits, but this one"
                  + " has "
                  + Printer.expr(width));
    }
    Narrow narrow = new Narrow((int) bits, unsigned);
    if (narrows.add(narrow)) {
      scopes.items.add(new Unit.Definition(narrow.type(false), false, Position.GENERATED));
    }
    return narrow.type(true);
  }

  Specifiers specifiers() {
    return in.nested(this::readSpecifiers);
  }

  private Specifiers readSpecifiers() {
    Set<String> storage = new TreeSet<>();
    Set<String> qualifiers = new TreeSet<>();
    List<String> integer = new ArrayList<>();
    List<Attribute> attributes = new ArrayList<>();
    Space space = Space.NONE;
    Type base = null;
    String conduit = "";
    int start = in.index();
    while (startsType(0)) {
      String word = plain(in.peek());
      boolean typed = base != null || !integer.isEmpty();
      if (isAttribute(in.peek())) {
        attributes.addAll(attributes());
      } else if (STORAGE.contains(word) || QUALIFIERS.contains(word)) {
        (STORAGE.contains(word) ? storage : qualifiers).add(plain(in.take()));
      } else if (SPACES.contains(word)
          && !(typed
              && in.peek().is("generic")
              && in.peek(1).kind() != Token.Kind.WORD
              && !in.peek(1).is("*"))) {
        space = Space.valueOf(plain(in.take()).toUpperCase(Locale.ROOT));
      } else if (INTEGER_WORDS.contains(word) && base == null) {
        integer.add(plain(in.take()));
      } else if (typed) {
        break;
      } else if (startsConduit(0)) {
        conduit = in.take().text();
      } else {
        base = named(in.index() == start);
      }
    }
    if (base == null && integer.isEmpty()) {
      boolean looksLikeType =
          in.peek().kind() == Token.Kind.WORD
              && (in.peek(1).kind() == Token.Kind.WORD || in.peek(1).is("*"));
      throw looksLikeType
          ? in.peek().at().error("'" + in.peek().text() + "' is no type that Sluice knows")
          : in.expected("a type");
    }
    Type type = base != null ? base : integer(integer);
    type =
        conduit.equals("pipe")
            ? new Type.Pipe(type)
            : conduit.equals("channel") ? new Type.Channel(type) : type;
    return new Specifiers(type.qualified(space, qualifiers), storage, attributes);
  }

  private Type integer(List<String> words) {
    if (Collections.frequency(words, "long") > 1) {
      return words.contains("unsigned") ? Type.UNSIGNED_LONG_LONG : Type.LONG_LONG;
    }
    if (words.contains("signed") && words.contains("char")) {
      return Type.Alias.SIGNED_CHAR;
    }
    return Type.Scalar.integer(
        words.contains("char") ? 1 : words.contains("short") ? 2 : words.contains("long") ? 8 : 4,
        words.contains("unsigned"));
  }

  private Type named(boolean isFirst) {
    Token token = in.take();
    if (scopes.find(token.text()) instanceof Type type) {
      return type;
    }
    if (token.text().startsWith("ap_") && in.accept("<")) {
      Expr width = parser.expressions.beforeAngle();
      in.expect(">");
      return narrow(width, token.is("ap_uint"));
    }
    if (plain(token).equals("typeof")) {
      in.expect("(");
      boolean isText = in.peek().kind() == Token.Kind.STRING;
      Type type = startsType(0) ? typeName() : typeOf(parser.expressions.expression());
      in.expect(")");
      if (type.equals(Type.UNKNOWN) || isText) {
        throw token.at().error("Sluice cannot tell the type of this expression");
      }
      return type;
    }
    return Builtins.type(token.text()).orElseGet(() -> tagged(token, isFirst));
  }

  /** The result of a cast or a call has no qualifiers, whatever its type was written with. */
  private static Type typeOf(Expr expr) {
    boolean isResult =
        expr instanceof Expr.Call
            || expr instanceof Expr.Invoke
            || (expr instanceof Expr.Cast cast && !(cast.operand() instanceof Expr.Braces));
    return isResult ? Types.asWritten(expr).unqualified() : Types.asWritten(expr);
  }

  private Type tagged(Token keyword, boolean isAlone) {
    List<Attribute> attributes = new ArrayList<>(attributes());
    String tag = in.peek().kind() == Token.Kind.WORD ? in.take().text() : "";
    boolean defines = in.accept("{");
    if (tag.isEmpty() && !defines) {
      throw in.expected("a name or '{'");
    }
    // On its own, "struct S;" declares a new type, and hides one of an outer scope.
    boolean declares = defines || (isAlone && in.peek().is(";"));
    Object known =
        tag.isEmpty() ? null : declares ? scopes.here("tag " + tag) : scopes.find("tag " + tag);
    Type.Tagged type =
        known instanceof Type.Tagged earlier
            ? earlier
            : new Type.Tagged(
                keyword.text(), tag.isEmpty() ? scopes.fresh("unnamed") : scopes.hoisted(tag));
    if (known == null) {
      scopes.define("tag " + tag, type);
      if (!type.isEnum() && !tag.isEmpty()) {
        scopes.items.add(new Unit.Definition(type, true, keyword.at()));
      }
    }
    if (!defines) {
      // The definition inherits what its first mention or a declaration of its own says.
      if (!type.isComplete() && (known == null || in.peek().is(";"))) {
        announced.computeIfAbsent(type, any -> new ArrayList<>()).addAll(attributes);
      }
      return type;
    }
    int first = in.index() - 1;
    List<Variable> members = type.isEnum() ? Enumerators.parse(parser) : fields();
    long pack = type.isEnum() ? 0 : parser.packing.between(first, in.index() - 1);
    if (type.isComplete()) {
      throw keyword.at().error("'" + keyword.text() + " " + tag + "' is defined twice");
    }
    attributes.addAll(attributes());
    attributes.addAll(announced.getOrDefault(type, List.of()));
    if (pack > 0) {
      attributes.add(new Attribute(Layout.PACK, List.of(Expr.number(pack))));
    }
    type.complete(members, attributes);
    if (type.isEnum()) {
      Enumerators.retype(type, scopes);
    } else if (tag.isEmpty()) {
      lastUntagged = type;
    }
    scopes.items.add(new Unit.Definition(type, false, keyword.at()));
    return type;
  }

  private List<Variable> fields() {
    List<Variable> fields = new ArrayList<>();
    while (!in.accept("}")) {
      if (in.accept(";")) {
        continue;
      }
      Specifiers specifiers = specifiers();
      // Without a name, only a struct or union that is defined here and has no tag is a member.
      Type written =
          specifiers.type() instanceof Type.Qualified outer ? outer.type() : specifiers.type();
      if (in.peek().is(";") && !written.equals(lastUntagged)) {
        continue;
      }
      do {
        DeclaratorParser.Declarator field = declarators.declarator(specifiers, true);
        if (in.peek().is(":")) {
          throw in.peek().at().error("OpenCL C has no bit fields");
        }
        if (field.type().innermost().bare() instanceof Type.Tagged inner && !inner.isComplete()) {
          throw field.at().error("the field '" + field.name() + "' has an incomplete type");
        }
        if (field.name().isEmpty() && !field.type().isStruct()) {
          throw in.expected("a name");
        }
        if (field.name().isEmpty() && !field.attributes().isEmpty()) {
          throw field
              .at()
              .error(
                  "Sluice does not know what an attribute does to an anonymous member",
                  "put it after the word 'struct' or 'union'");
        }
        fields.add(
            new Variable(
                field.name(), field.type(), Variable.Kind.FIELD, field.attributes(), field.at()));
      } while (in.accept(","));
      if (!in.peek().is("}")) {
        in.expect(";");
      }
    }
    return fields;
  }

  Type typeName() {
    DeclaratorParser.Declarator declarator = declarators.declarator(specifiers(), false);
    if (!declarator.name().isEmpty()) {
      throw declarator
          .at()
          .error("expected a type, but found the name '" + declarator.name() + "'");
    }
    return declarator.type();
  }

  List<Attribute> attributes() {
    List<Attribute> attributes = new ArrayList<>();
    while (isAttribute(in.peek())) {
      in.take();
      in.expect("(");
      in.expect("(");
      attributes.addAll(
          in.list(
              ")",
              () ->
                  new Attribute(
                      attributeName(),
                      in.accept("(") ? in.list(")", this::attributeArgument) : List.of())));
      in.expect(")");
    }
    return attributes;
  }

  private String attributeName() {
    Token name = in.word();
    if (UNREAD_ATTRIBUTES.contains(plain(name))) {
      throw name.at().error("Sluice does not know what the attribute '" + plain(name) + "' does");
    }
    return plain(name);
  }

  private Expr attributeArgument() {
    Position at = in.peek().at();
    return startsType(0)
        ? new Expr.Name(Printer.type(typeName()), at)
        : declarators.folded(parser.expressions.assignment());
  }
}
