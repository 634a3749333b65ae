package dev.sluice.internal.compiler.normal;

import dev.sluice.internal.compiler.analysis.ChannelGraph;
import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Node;
import dev.sluice.internal.compiler.ast.Operator;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Space;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Graph;
import dev.sluice.internal.compiler.ir.NormalForm;
import dev.sluice.internal.compiler.ir.Shape;
import dev.sluice.internal.compiler.ir.Storage;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.source.Position;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** One symbolic run of a kernel, with the parts that call each other during it. */
final class Run {
  final Unit unit;
  final ChannelGraph channels;
  final Shape shape;
  final Dialect dialect;

  /**
   * Whether a channel index may vary. Unrolling is the better cure, so the first run does not allow
   * it.
   */
  final boolean spreadsCalls;

  final Graph graph = new Graph();
  final Paths paths = new Paths(graph);
  final Addresses addresses = new Addresses(graph);
  final Arithmetic arithmetic = new Arithmetic(graph, addresses);
  final Variables variables;
  final Items items;
  final Loops loops;
  final Expressions expressions;
  final Calls calls;
  final Statements statements;
  final Checks checks;
  private final Routine kernel;

  /** The channels that helpers' parameters stand for. */
  final Map<Variable, Operand> conduits = new HashMap<>();

  private final Map<Variable, Storage> outside = new HashMap<>();
  private final Set<String> channelUsers;

  @SuppressWarnings("NullAway") // The three evaluators only keep this.
  Run(
      Unit unit,
      Routine kernel,
      @Nullable Checking checking,
      ChannelGraph channels,
      Shape shape,
      Dialect dialect,
      Set<Variables.Name> indexed,
      boolean spreadsCalls) {
    this.spreadsCalls = spreadsCalls;
    this.unit = unit;
    this.channels = channels;
    this.shape = shape;
    this.dialect = dialect;
    channelUsers = unit.reaching(channels::isCall);
    variables =
        new Variables(
            paths, addresses, indexed, channelUsers.contains(kernel.name()) || checking == null);
    items = new Items(graph, shape);
    loops = new Loops(paths, variables);
    expressions = new Expressions(this);
    calls = new Calls(this);
    statements = new Statements(this);
    checks = new Checks(this, kernel, checking);
    this.kernel = kernel;
  }

  boolean usesChannels(Node code) {
    return code.contains(
        node ->
            channels.isCall(node)
                || (node instanceof Expr.Call call && channelUsers.contains(call.name())));
  }

  /** Local memory is private where a group has one work-item. */
  boolean isShared(Variable variable) {
    return shape.mode() == Shape.Mode.GROUP && variable.type().space() == Space.LOCAL;
  }

  void meet(boolean barrier, Position at) {
    if (shape.mode() == Shape.Mode.GROUP) {
      paths.effects.add(new Effect.Meeting(paths.guard(), barrier, at));
    }
  }

  Operand.Address address(Variable variable) {
    if (variable.isPerCall() && !isShared(variable)) {
      return variables.address(variable);
    }
    if (!isShared(variable)
        && (variable.kind() != Variable.Kind.PROGRAM
            || variable.type().space() != Space.CONSTANT)) {
      throw new Obstacle(
          variable.at(), "it uses the program-scope variable '" + variable.name() + "'");
    }
    return start(
        outside.computeIfAbsent(
            variable,
            key ->
                new Storage(
                    variable.name() + (isShared(variable) ? "_l" + outside.size() : ""),
                    variable.type().space(),
                    Type.Scalar.CHAR,
                    Addresses.size(variable.type(), variable.at()),
                    variable)),
        variable.type());
  }

  private Operand.Address start(Storage storage, Type type) {
    return new Operand.Address(new Operand.Outside(storage), graph.wide(0), type);
  }

  /** Returns a kernel's effects, dead ones included. */
  List<Effect> effects() {
    Runnable once =
        () -> {
          IntStream.range(0, kernel.parameters().size())
              .forEach(i -> bind(kernel.parameters().get(i), NormalForm.parameterName(kernel, i)));
          statements.function(kernel.body(), null);
          variables.forget(kernel.parameters());
        };
    if (ChannelGraph.isAutorun(kernel)) {
      loops.build(kernel, kernel.at(), once);
    } else if (shape.mode() == Shape.Mode.ITEMS) {
      forEachItem(once);
    } else {
      once.run();
    }
    return paths.effects;
  }

  private void forEachItem(Runnable once) {
    Variable counter = Variable.automatic("item", Type.Scalar.ULONG);
    Operand.Address place = variables.address(counter);
    variables.declare(counter, true);
    loops.build(
        kernel,
        kernel.at(),
        () -> {
          Value number = Paths.varying(variables.load(place, kernel.at()));
          items.become(number);
          once.run();
          if (paths.current != null) {
            Value next = graph.with(Operator.ADD, number, 1);
            variables.store(place, new Operand.Numeric(next), kernel.at());
            paths.branch(
                graph.binary(Operator.LESS, next, items.count()),
                () -> {},
                () -> paths.jump(kernel));
          }
        });
  }

  private void bind(Variable parameter, String name) {
    Type type = Types.value(parameter.type());
    Operand value = Operand.UNKNOWN;
    if (type.isPointer()) {
      Space space = type.pointee().space();
      if (space != Space.LOCAL || shape.mode() == Shape.Mode.GROUP) {
        value = start(new Storage(name, space, Type.Scalar.CHAR, 0, parameter), type.pointee());
      }
    } else if (type.isStruct()) {
      value =
          variables.load(
              start(
                  new Storage(
                      name,
                      Space.PRIVATE,
                      Type.Scalar.CHAR,
                      Addresses.size(type, parameter.at()),
                      parameter),
                  type),
              parameter.at());
    } else if (type.scalar() != Type.Scalar.VOID) {
      value = new Operand.Numeric(graph.input(Graph.plain(type), name));
    }
    variables.store(variables.address(parameter), value, parameter.at());
  }
}
