package dev.sluice.internal.compiler.normal;

import dev.sluice.internal.compiler.analysis.ChannelGraph;
import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Node;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.ir.DeviceModel;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Input;
import dev.sluice.internal.compiler.ir.Shape;
import dev.sluice.internal.compiler.ir.Storage;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.language.Space;
import dev.sluice.internal.compiler.source.Position;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/** One symbolic run of a kernel, with the parts that call each other during it. */
final class SymbolicRun {
  /** Lets neighbours in local memory be joined. */
  private static final int LOCAL_ALIGNMENT = 16;

  final Unit unit;
  final ChannelGraph channels;
  final Shape shape;
  final DeviceModel device;

  /**
   * Whether a channel index may vary. Unrolling is the better cure, so the first run does not allow
   * it.
   */
  final boolean spreadsCalls;

  final Paths paths = new Paths();
  final Addresses addresses = new Addresses();
  final Arithmetic arithmetic;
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
  SymbolicRun(
      Unit unit,
      Routine kernel,
      boolean marksAccesses,
      ChannelGraph channels,
      Shape shape,
      DeviceModel device,
      Set<Variables.Name> indexed,
      boolean spreadsCalls) {
    this.spreadsCalls = spreadsCalls;
    this.unit = unit;
    this.channels = channels;
    this.shape = shape;
    this.device = device;
    channelUsers = unit.reaching(channels::isCall);
    boolean isOnlyAnalysed = marksAccesses && !channelUsers.contains(kernel.name());
    arithmetic = new Arithmetic(addresses, isOnlyAnalysed);
    variables = new Variables(paths, addresses, indexed, !isOnlyAnalysed, marksAccesses);
    items = new Items(shape);
    loops = new Loops(paths, variables);
    expressions = new Expressions(this);
    calls = new Calls(this);
    statements = new Statements(this);
    checks = new Checks(this, kernel, marksAccesses);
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
      paths.effects.add(new Effect.Barrier(paths.guard(), barrier, at));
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
                isShared(variable)
                    ? new Storage.Local(
                        variable,
                        Addresses.size(variable.type(), variable.at()),
                        Math.max(
                            LOCAL_ALIGNMENT,
                            Addresses.layout(variable.type(), variable.at()).alignment()))
                    : new Storage.Table(variable, Addresses.size(variable.type(), variable.at()))),
        variable.type());
  }

  private Operand.Address start(Storage storage, Type type) {
    return new Operand.Address(new Operand.Outside(storage), Value.of(0), type);
  }

  /** Returns a kernel's effects, dead ones included. */
  List<Effect> effects() {
    Runnable once =
        () -> {
          IntStream.range(0, kernel.parameters().size()).forEach(this::bind);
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
            Value next = number.plus(1);
            variables.store(place, new Operand.Numeric(next), kernel.at());
            paths.branch(next.lessThan(items.count()), () -> {}, () -> paths.jump(kernel));
          }
        });
  }

  private void bind(int index) {
    Variable parameter = kernel.parameters().get(index);
    Storage storage = new Storage.Argument(0, index, parameter);
    Type type = Types.value(parameter.type());
    Operand value = Operand.UNKNOWN;
    if (type.isPointer()) {
      Space space = type.pointee().space();
      if (space != Space.LOCAL || shape.mode() == Shape.Mode.GROUP) {
        value = start(storage, type.pointee());
      }
    } else if (type.isStruct()) {
      value = variables.load(start(storage, type), parameter.at());
    } else if (type.scalar() != Type.Scalar.VOID) {
      value =
          new Operand.Numeric(
              new Input.Argument(0, index, parameter.name(), Value.plain(type)).value());
    }
    variables.store(variables.address(parameter), value, parameter.at());
  }
}
