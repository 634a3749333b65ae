package dev.sluice.internal.compiler.syntax;

import static dev.sluice.internal.compiler.syntax.ExpressionPrinter.ASSIGNMENT;
import static dev.sluice.internal.compiler.syntax.ExpressionPrinter.COMMA;
import static dev.sluice.internal.compiler.syntax.ExpressionPrinter.CONDITIONAL;
import static java.util.stream.Collectors.joining;

import dev.sluice.internal.compiler.ast.Attribute;
import dev.sluice.internal.compiler.ast.Builtins;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Layout;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.source.Position;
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

/** Prints trees as OpenCL C. A variable keeps its name, unless that would hide another name. */
public final class Printer {
  private final Map<Variable, String> names = new HashMap<>();
  private final Set<String> visible = new HashSet<>();
  private final Deque<String> declared = new ArrayDeque<>();
  private final Map<String, Integer> suffixes = new HashMap<>();
  private final ExpressionPrinter expressions = new ExpressionPrinter(this);
  private LineWriter out = new LineWriter();

  ConstFields constFields = new ConstFields(new Unit(List.of()));

  private Printer() {}

  public static String unit(Unit unit) {
    Printer printer = new Printer();
    printer.constFields = new ConstFields(unit);
    unit.items().forEach(printer::item);
    return printer.out.toString();
  }

  public static String type(Type type) {
    return new Printer().declaration(type, "");
  }

  public static String variable(Variable variable) {
    return new Printer().declaration(variable.type(), variable.name());
  }

  public static String expr(Expr expr) {
    return new Printer().expressions.print(expr, COMMA);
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
                        : new Printer().expressions.arguments(attribute.arguments()))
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
        text.add(
            member.name()
                + " = "
                + expressions.print(member.constant().orElseThrow(), CONDITIONAL));
      } else if (member.name().isEmpty() && member.type().bare() instanceof Type.Tagged anonymous) {
        text.add(anonymous.keyword() + members(anonymous) + ";");
      } else {
        text.add(
            declaration(constFields.printed(member.type()), member.name())
                + attributes(member.attributes())
                + ";");
      }
    }
    return text.toString();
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

  String parameters(List<Variable> parameters, boolean variadic, boolean named) {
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
    while (!linked && (visible.contains(name) || Builtins.type(name).isPresent())) {
      name = variable.name() + "_" + (1 + suffixes.merge(variable.name(), 1, Integer::sum));
    }
    if (visible.add(name)) {
      declared.push(name);
    }
    names.put(variable, name);
    return name;
  }

  /** Returns a declaration in C's inside-out form. */
  String declaration(Type type, String inner) {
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
          inner
              + "["
              + (array.length() == null ? "" : expressions.print(array.length(), ASSIGNMENT))
              + "]");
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
    return stmt instanceof Stmt.Pragma pragma && pragma.isOnArithmetic();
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
          "switch (" + expressions.print(choice.value(), COMMA) + ") {",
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
        before + "if (" + expressions.print(branch.condition(), COMMA) + ") {",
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
          String condition =
              loop.condition() == null ? "" : expressions.print(loop.condition(), COMMA);
          String head =
              loop.start().isEmpty() && loop.step() == null && !condition.isEmpty()
                  ? "while (" + condition + ")"
                  : "for ("
                      + start
                      + " "
                      + condition
                      + "; "
                      + (loop.step() == null ? "" : expressions.print(loop.step(), COMMA))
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
          + (declare.initial() == null
              ? ""
              : " = " + expressions.print(declare.initial(), ASSIGNMENT))
          + ";";
    }
    if (stmt instanceof Stmt.Evaluate evaluate) {
      return expressions.print(evaluate.expr(), COMMA) + ";";
    }
    if (stmt instanceof Stmt.Return exit) {
      return exit.value() == null
          ? "return;"
          : "return " + expressions.print(exit.value(), COMMA) + ";";
    }
    if (stmt instanceof Stmt.Case label) {
      return label.value() == null
          ? "default:;"
          : "case " + expressions.print(label.value(), CONDITIONAL) + ":;";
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

  String inner(Supplier<String> head, Stmt.Block body) {
    LineWriter outer = out;
    out = new LineWriter();
    scoped(() -> block(Position.GENERATED, head.get() + "{", body.statements(), "}"));
    String text = out.toString().strip();
    out = outer;

    return text;
  }

  String nameOf(Variable variable) {
    return names.getOrDefault(variable, variable.name());
  }
}
