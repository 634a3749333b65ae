package dev.sluice.internal.compiler.syntax;

import static java.util.stream.Collectors.joining;

import dev.sluice.internal.compiler.ast.Attribute;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Layout;
import dev.sluice.internal.compiler.ast.Operator;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Space;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.source.Token;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Prints trees as OpenCL C. A variable keeps its name, unless that would hide another. */
public final class Printer {
  private static final int COMMA = -2;
  private static final int ASSIGNMENT = -1;
  private static final int CONDITIONAL = 0;
  private static final int PREFIX = 11;
  private static final int POSTFIX = 12;

  private final Map<Variable, String> names = new HashMap<>();
  private final Set<String> visible = new HashSet<>();
  private final Deque<String> declared = new ArrayDeque<>();
  private final Map<String, Integer> suffixes = new HashMap<>();
  private LineWriter out = new LineWriter();

  private List<Routine> routines = List.of();

  private Printer() {}

  public static String unit(Unit unit) {
    Printer printer = new Printer();
    printer.routines = unit.routines();
    unit.items().forEach(printer::item);
    return printer.out.toString();
  }

  /** Prints preprocessed tokens, each on the line that it came from. */
  public static String tokens(List<Token> tokens) {
    LineWriter out = new LineWriter();
    for (int i = 0; i < tokens.size(); ) {
      Token first = tokens.get(i++);
      StringBuilder line =
          new StringBuilder(
                  first.kind() == Token.Kind.PRAGMA
                      ? "#pragma "
                      : " ".repeat(Math.min(first.at().column() - 1, 80)))
              .append(first.text());
      while (first.kind() != Token.Kind.PRAGMA
          && i < tokens.size()
          && tokens.get(i).kind() != Token.Kind.PRAGMA
          && tokens.get(i).at().line() == first.at().line()
          && tokens.get(i).at().file() == first.at().file()) {
        Token token = tokens.get(i++);
        boolean adjacent =
            token.at().column()
                    == tokens.get(i - 2).at().column() + tokens.get(i - 2).text().length()
                && token.hidden().isEmpty()
                && tokens.get(i - 2).hidden().isEmpty();
        line.append(adjacent ? "" : " ").append(token.text());
      }
      out.line(first.at(), line.toString());
    }
    return out.toString();
  }

  public static String type(Type type) {
    return new Printer().declaration(type, "");
  }

  public static String variable(Variable variable) {
    return new Printer().declaration(variable.type(), variable.name());
  }

  public static String expr(Expr expr) {
    return new Printer().print(expr, COMMA);
  }

  /**
   * Returns a file's name as it stands in {@code #line}: in ASCII, since JOCL passes source in the
   * default charset.
   */
  public static String fileName(String name) {
    return name.chars()
        .mapToObj(c -> c < ' ' || c > '~' ? "_" : Character.toString(c))
        .collect(joining());
  }

  static String attributes(List<Attribute> attributes) {
    return attributes.stream()
        .filter(attribute -> !attribute.name().equals(Layout.PACK))
        .map(
            attribute ->
                " __attribute__(("
                    + attribute.name()
                    + (attribute.arguments().isEmpty()
                        ? ""
                        : new Printer().arguments(attribute.arguments()))
                    + "))")
        .collect(joining());
  }

  private void item(Unit.Item item) {
    if (item instanceof Routine routine) {
      routine(routine);
    } else if (item instanceof Unit.Definition definition) {
      definition(definition);
    } else {
      statement((Stmt) item);
    }
  }

  private void definition(Unit.Definition definition) {
    if (definition.type() instanceof Type.Alias alias) {
      visible.add(alias.name());
      out.line(
          definition.at(),
          "typedef "
              + declaration(alias.target(), alias.name())
              + attributes(alias.attributes())
              + ";");
    } else if (definition.type() instanceof Type.Tagged type) {
      if (type.isEnum()) {
        type.members().forEach(constant -> visible.add(constant.name()));
      }
      Optional<Attribute> pack =
          Attribute.find(type.attributes(), Layout.PACK).filter(any -> !definition.forward());
      pack.ifPresent(most -> out.line("#pragma pack(push, " + most.integer(0, 0) + ")"));
      out.line(
          definition.at(),
          type.keyword() + " " + type.tag() + (definition.forward() ? "" : members(type)) + ";");
      pack.ifPresent(most -> out.line("#pragma pack(pop)"));
    }
  }

  private String members(Type.Tagged type) {
    StringJoiner text =
        new StringJoiner(type.isEnum() ? ", " : " ", " { ", " }" + attributes(type.attributes()));
    for (Variable member : type.members()) {
      if (type.isEnum()) {
        text.add(member.name() + " = " + print(member.constant().orElseThrow(), CONDITIONAL));
      } else if (member.name().isEmpty() && member.type().bare() instanceof Type.Tagged anonymous) {
        text.add(anonymous.keyword() + members(anonymous) + ";");
      } else {
        text.add(
            declaration(writable(member.type()), member.name())
                + attributes(member.attributes())
                + ";");
      }
    }
    return text.toString();
  }

  /**
   * Passes assign whole structs, which a const field forbids. It stays where the driver must refuse
   * a write to something const.
   */
  private Type writable(Type field) {
    Type leaf = field.innermost();
    return !leaf.has("const") || writesConst()
        ? field
        : leaf.has("volatile")
            ? field.unqualified().qualified(Space.NONE, Set.of("volatile"))
            : field.unqualified();
  }

  private boolean writesConst() {
    return routines.stream()
        .flatMap(routine -> routine.body().all(Expr.class).stream())
        .flatMap(expr -> expr.written().stream())
        .anyMatch(target -> Types.of(target).has("const"));
  }

  private void routine(Routine routine) {
    scoped(
        () -> {
          // No variable may hide a function or a built-in name that the body uses.
          routine
              .body()
              .walk(
                  node -> {
                    String name =
                        node instanceof Expr.Call call
                            ? call.name()
                            : node instanceof Expr.Name builtIn ? builtIn.text() : "";
                    if (visible.add(name)) {
                      declared.push(name);
                    }
                  });
          String front =
              (attributes(routine.attributes()) + " " + String.join(" ", routine.specifiers()))
                      .strip()
                  + (routine.isKernel() ? " __kernel " : " ");
          String head =
              (front
                      + declaration(
                          routine.result(),
                          routine.name()
                              + parameters(routine.parameters(), routine.variadic(), true)))
                  .strip();
          if (routine.definition() == null) {
            out.line(routine.at(), head + ";");
          } else {
            block(routine.at(), head + " {", routine.body().statements(), "}");
          }
        });
    suffixes.clear();
  }

  private String parameters(List<Variable> parameters, boolean variadic, boolean named) {
    StringJoiner text = new StringJoiner(", ", "(", ")").setEmptyValue("(void)");
    for (Variable parameter : parameters) {
      text.add(
          declaration(
                  parameter.type(), named && !parameter.name().isEmpty() ? declare(parameter) : "")
              + attributes(parameter.attributes()));
    }
    return (variadic ? text.add("...") : text).toString();
  }

  private void scoped(Runnable print) {
    int outer = declared.size();
    print.run();
    while (declared.size() > outer) {
      visible.remove(declared.pop());
    }
  }

  private String declare(Variable variable) {
    String name = variable.name();
    boolean linked =
        variable.kind() == Variable.Kind.PROGRAM || variable.kind() == Variable.Kind.EXTERN;
    while (!linked && visible.contains(name)) {
      name = variable.name() + "_" + (1 + suffixes.merge(variable.name(), 1, Integer::sum));
    }
    if (visible.add(name)) {
      declared.push(name);
    }
    names.put(variable, name);
    return name;
  }

  /** Returns a declaration in C's inside-out form. */
  private String declaration(Type type, String inner) {
    StringBuilder qualifiers = new StringBuilder();
    Type plain = type;
    if (type instanceof Type.Qualified qualified) {
      plain = qualified.type();
      if (qualified.space() != plain.space()) {
        qualifiers.append("__").append(qualified.space().keyword()).append(' ');
      }
      qualified
          .qualifiers()
          .forEach(
              word -> qualifiers.append(word.contains("_") ? "__" : "").append(word).append(' '));
    }
    if (plain instanceof Type.Pointer pointer) {
      String starred = "*" + qualifiers + inner;
      return declaration(
          pointer.target(), pointer.target() instanceof Type.Array ? "(" + starred + ")" : starred);
    }
    if (plain instanceof Type.Array array) {
      return declaration(
          array.element(),
          inner + "[" + (array.length() == null ? "" : print(array.length(), ASSIGNMENT)) + "]");
    }
    if (plain instanceof Type.Closure block) {
      return declaration(block.signature(), "(^" + qualifiers + inner + ")");
    }
    if (plain instanceof Type.Signature signature) {
      return declaration(
          signature.result(),
          inner + parameters(signature.parameters(), signature.variadic(), false));
    }
    return (qualifiers + name(plain) + " " + inner).strip();
  }

  private String name(Type type) {
    if (type instanceof Type.Scalar scalar) {
      return scalar.spelling();
    }
    if (type instanceof Type.Vector vector) {
      return vector.element().spelling() + vector.width();
    }
    if (type instanceof Type.Tagged tagged) {
      return tagged.keyword() + " " + tagged.tag();
    }
    if (type instanceof Type.Pipe pipe) {
      return "pipe " + declaration(pipe.packet(), "");
    }
    if (type instanceof Type.Channel channel) {
      return "channel " + declaration(channel.element(), "");
    }
    return type instanceof Type.Alias alias ? alias.name() : ((Type.Opaque) type).name();
  }

  private void block(Position at, String open, List<Stmt> statements, String close) {
    out.line(at, open);
    out.indent(1);
    scoped(
        () ->
            Stream.concat(
                    statements.stream().filter(Printer::mustOpenItsBlock),
                    statements.stream().filter(stmt -> !mustOpenItsBlock(stmt)))
                .forEachOrdered(this::statement));
    out.indent(-1);
    if (!close.isEmpty()) {
      out.line(close);
    }
  }

  /** A pass may have put statements before a pragma on floating-point arithmetic. */
  private static boolean mustOpenItsBlock(Stmt stmt) {
    return stmt instanceof Stmt.Pragma pragma
        && pragma.text().matches(".*FP_CONTRACT.*|clang\\s+fp\\b.*");
  }

  private void statement(Stmt stmt) {
    if (stmt instanceof Stmt.Block block) {
      block(Position.GENERATED, "{", block.statements(), "}");
    } else if (stmt instanceof Stmt.Several several) {
      several.statements().forEach(this::statement);
    } else if (stmt instanceof Stmt.If branch) {
      branch(branch, "");
    } else if (stmt instanceof Stmt.Loop loop) {
      loop(loop);
    } else if (stmt instanceof Stmt.Switch choice) {
      block(
          stmt.at(),
          "switch (" + print(choice.value(), COMMA) + ") {",
          choice.body().statements(),
          "}");
    } else {
      out.line(stmt.at(), simple(stmt));
    }
  }

  private void branch(Stmt.If branch, String before) {
    List<Stmt> otherwise = branch.otherwise().statements();
    block(
        branch.at(),
        before + "if (" + print(branch.condition(), COMMA) + ") {",
        branch.then().statements(),
        otherwise.isEmpty() ? "}" : "");
    if (otherwise.size() == 1 && otherwise.get(0) instanceof Stmt.If next) {
      branch(next, "} else ");
    } else if (!otherwise.isEmpty()) {
      block(Position.GENERATED, "} else {", otherwise, "}");
    }
  }

  private void loop(Stmt.Loop loop) {
    if (loop.start().size() > 1
        || loop.start().stream()
            .anyMatch(
                start -> !(start instanceof Stmt.Declare || start instanceof Stmt.Evaluate))) {
      block(Position.GENERATED, "{", loop.withStartOutside().statements(), "}");
      return;
    }
    loop.hints().forEach(out::line);
    scoped(
        () -> {
          String start = loop.start().isEmpty() ? ";" : simple(loop.start().get(0));
          String condition = loop.condition() == null ? "" : print(loop.condition(), COMMA);
          String head =
              loop.start().isEmpty() && loop.step() == null && !condition.isEmpty()
                  ? "while (" + condition + ")"
                  : "for ("
                      + start
                      + " "
                      + condition
                      + "; "
                      + (loop.step() == null ? "" : print(loop.step(), COMMA))
                      + ")";
          block(
              loop.at(),
              loop.bodyFirst() ? "do {" : head + " {",
              loop.body().statements(),
              loop.bodyFirst() ? "} " + head + ";" : "}");
        });
  }

  private String simple(Stmt stmt) {
    if (stmt instanceof Stmt.Declare declare) {
      Variable variable = declare.variable();
      String storage =
          variable.kind() == Variable.Kind.EXTERN
              ? "extern "
              : variable.kind() == Variable.Kind.STATIC ? "static " : "";
      return storage
          + declaration(variable.type(), declare(variable))
          + attributes(variable.attributes())
          + (declare.initial() == null ? "" : " = " + print(declare.initial(), ASSIGNMENT))
          + ";";
    }
    if (stmt instanceof Stmt.Evaluate evaluate) {
      return print(evaluate.expr(), COMMA) + ";";
    }
    if (stmt instanceof Stmt.Return exit) {
      return exit.value() == null ? "return;" : "return " + print(exit.value(), COMMA) + ";";
    }
    if (stmt instanceof Stmt.Case label) {
      return label.value() == null
          ? "default:;"
          : "case " + print(label.value(), CONDITIONAL) + ":;";
    }
    if (stmt instanceof Stmt.Label label) {
      return label.name() + ":;";
    }
    if (stmt instanceof Stmt.Goto jump) {
      return "goto " + jump.label() + ";";
    }
    if (stmt instanceof Stmt.Pragma pragma) {
      return "#pragma " + pragma.text();
    }
    return stmt instanceof Stmt.Break ? "break;" : "continue;";
  }

  private static int binding(Expr expr) {
    if (expr instanceof Expr.Binary binary) {
      return binary.op() == Operator.COMMA ? COMMA : binary.op().precedence();
    }
    if (expr instanceof Expr.Assign) {
      return ASSIGNMENT;
    }
    if (expr instanceof Expr.Conditional) {
      return CONDITIONAL;
    }
    boolean prefixed =
        expr instanceof Expr.Unary
            || expr instanceof Expr.Cast
            || expr instanceof Expr.VectorOf
            || expr instanceof Expr.TypeQuery
            || expr instanceof Expr.ValueQuery
            || expr instanceof Expr.Closure;
    return prefixed || (expr instanceof Expr.Step step && step.prefix()) ? PREFIX : POSTFIX;
  }

  private String print(Expr expr, int least) {
    return binding(expr) < least ? "(" + operation(expr) + ")" : operation(expr);
  }

  private String operation(Expr expr) {
    if (expr instanceof Expr.Binary binary) {
      int own = binding(binary);
      // Compilers warn of arithmetic inside shifts and of mixed logic without parentheses.
      boolean bracketed = (own >= 1 && own <= 5) || own == 8;
      boolean chain = binary.left() instanceof Expr.Binary left && left.op() == binary.op();
      int operands = !bracketed ? own + 1 : own <= 2 ? 6 : PREFIX;
      // Newer versions of clang refuse a chain of comparisons.
      return print(
              binary.left(), (chain || !bracketed) && !binary.op().isComparison() ? own : operands)
          + (own == COMMA ? "" : " ")
          + binary.op()
          + " "
          + print(binary.right(), operands);
    }
    if (expr instanceof Expr.Assign assign) {
      return print(assign.target(), PREFIX)
          + " "
          + (assign.op() == Operator.ASSIGN ? "" : assign.op())
          + "= "
          + print(assign.value(), ASSIGNMENT);
    }
    if (expr instanceof Expr.Conditional choice) {
      return print(choice.condition(), 1)
          + " ? "
          + print(choice.then(), ASSIGNMENT)
          + " : "
          + print(choice.otherwise(), CONDITIONAL);
    }
    if (expr instanceof Expr.Unary unary) {
      return unary.op()
          + print(unary.operand(), unary.operand() instanceof Expr.Cast ? PREFIX : POSTFIX);
    }
    if (expr instanceof Expr.Step step) {
      String sign = step.op().toString().repeat(2);
      return step.prefix()
          ? sign + print(step.target(), POSTFIX)
          : print(step.target(), POSTFIX) + sign;
    }
    if (expr instanceof Expr.Cast cast) {
      // In parentheses after a vector type, commas would separate components.
      String operand = print(cast.operand(), PREFIX);
      return "("
          + declaration(cast.type(), "")
          + ")"
          + (cast.type().lanes() > 1 && operand.startsWith("(") ? "(" + operand + ")" : operand);
    }
    if (expr instanceof Expr.VectorOf vector) {
      return "(" + declaration(vector.type(), "") + ")" + arguments(vector.parts());
    }
    if (expr instanceof Expr.Call call) {
      return call.name() + arguments(call.arguments());
    }
    if (expr instanceof Expr.Invoke call) {
      return print(call.block(), POSTFIX) + arguments(call.arguments());
    }
    if (expr instanceof Expr.Index index) {
      return print(index.base(), POSTFIX) + "[" + print(index.index(), COMMA) + "]";
    }
    if (expr instanceof Expr.Member member) {
      return (member.base() instanceof Expr.Unary star && star.op() == Operator.DEREFERENCE
              ? print(star.operand(), POSTFIX) + "->"
              : print(member.base(), POSTFIX) + ".")
          + member.name();
    }
    return operand(expr);
  }

  private String operand(Expr expr) {
    if (expr instanceof Expr.Ref ref) {
      return names.getOrDefault(ref.variable(), ref.variable().name());
    }
    if (expr instanceof Expr.Literal literal) {
      return literal.text();
    }
    if (expr instanceof Expr.TypeQuery query) {
      return query.op() + "(" + declaration(query.type(), "") + ")";
    }
    if (expr instanceof Expr.ValueQuery query) {
      return query.op() + "(" + print(query.operand(), COMMA) + ")";
    }
    if (expr instanceof Expr.Braces braces) {
      return braces.items().stream()
          .map(item -> print(item, ASSIGNMENT))
          .collect(joining(", ", "{", "}"));
    }
    if (expr instanceof Expr.Designated item) {
      return item.path().stream()
              .map(
                  step ->
                      step instanceof Expr.Name field
                          ? "." + field.text()
                          : "[" + print(step, CONDITIONAL) + "]")
              .collect(joining())
          + " = "
          + print(item.value(), ASSIGNMENT);
    }
    if (expr instanceof Expr.Statements group) {
      return "(" + inner(() -> "", group.body()) + ")";
    }
    if (expr instanceof Expr.Closure block) {
      Type.Signature signature = block.signature();
      String result =
          signature.result().equals(Type.UNKNOWN) || signature.result().isVoid()
              ? ""
              : declaration(signature.result(), "");
      return inner(
          () -> "^" + result + parameters(signature.parameters(), false, true), block.body());
    }
    return ((Expr.Name) expr).text();
  }

  private String inner(Supplier<String> head, Stmt.Block body) {
    LineWriter outer = out;
    out = new LineWriter();
    scoped(() -> block(Position.GENERATED, head.get() + "{", body.statements(), "}"));
    String text = out.toString().strip();
    out = outer;

    return text;
  }

  private String arguments(List<Expr> arguments) {
    return arguments.stream()
        .map(argument -> print(argument, ASSIGNMENT))
        .collect(joining(", ", "(", ")"));
  }
}
