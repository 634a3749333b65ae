package dev.sluice.internal.compiler.normal;

import dev.sluice.internal.compiler.analysis.ChannelCall;
import dev.sluice.internal.compiler.analysis.ChannelGraph;
import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Builtins;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Prototype;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Port;
import dev.sluice.internal.compiler.ir.Storage;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.rewrite.Contraction;
import dev.sluice.internal.compiler.rewrite.Generated;
import dev.sluice.internal.compiler.source.Position;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Evaluates calls: inlines helpers, and turns built-in functions into values and effects. */
final class Calls {
  private static final int MOST_SPREAD = 32;

  private final SymbolicRun run;
  private final Set<Routine> entered = Collections.newSetFromMap(new IdentityHashMap<>());
  private final IdentityHashMap<Routine, Variable> results = new IdentityHashMap<>();

  Calls(SymbolicRun run) {
    this.run = run;
  }

  Operand evaluate(Expr.Call call) {
    if (run.channels.isCall(call)) {
      return transfer(ChannelCall.of(call));
    }
    if (call.name().equals(Contraction.FUNCTION)
        || (run.unit.isBuiltIn(call) && Builtins.isPure(call))) {
      return pure(call);
    }
    Optional<Routine> callee = run.unit.callee(call);
    if (callee.isPresent()) {
      return inline(callee.get(), call);
    }
    if (call.is(BuiltIn.Family.WORK_ITEM) || call.is(BuiltIn.GET_COMPUTE_ID)) {
      Value dimension =
          call.arguments().isEmpty() ? Value.of(0) : run.expressions.number(call.argument(0));
      if (!dimension.isConstant() || dimension.bits() < 0 || dimension.bits() > 2) {
        throw new Obstacle(call.at(), "it asks for a dimension that varies");
      }
      return new Operand.Numeric(
          run.items.answer(call.builtIn(), (int) dimension.bits()).as(Value.plain(Types.of(call))));
    }
    switch (call.builtIn()) {
      case MEM_FENCE, PREFETCH -> ignoreArguments(call);
      case BARRIER, WORK_GROUP_BARRIER -> {
        ignoreArguments(call);
        run.meet(true, call.at());
      }
      case VLOAD, VSTORE -> {
        return moveVector(call);
      }
      default -> throw new Obstacle(call.at(), "it calls " + call.name());
    }
    return Operand.UNKNOWN;
  }

  /** Their values do not matter, but what evaluating them changes and reads does. */
  private void ignoreArguments(Expr.Call call) {
    call.arguments().stream()
        .filter(
            argument -> Uses.acts(argument) || (run.checks.isOn() && !Uses.isArithmetic(argument)))
        .forEach(run.expressions::evaluate);
  }

  private Operand pure(Expr.Call call) {
    run.arithmetic.operations++;
    Type type = Value.plain(Types.of(call));
    if (type.isVoid()) {
      throw new Obstacle(call.at(), "Sluice does not know the type of this call of " + call.name());
    }
    // Converted arguments choose the same overload, whatever types the values have here.
    Optional<List<Type>> parameters = Prototype.of(call).map(Prototype::parameters);
    boolean folds = call.is(BuiltIn.MIN) || call.is(BuiltIn.MAX);
    List<Value> arguments = new ArrayList<>();
    for (Expr argument : call.arguments()) {
      Type wanted = parameters.map(all -> all.get(arguments.size())).orElse(Types.of(argument));
      Value value =
          Arithmetic.number(
              run.arithmetic.converted(
                  run.expressions.evaluate(argument),
                  wanted.bare() == Type.Scalar.BOOL ? Type.Scalar.INT : wanted,
                  call.at()),
              call.at());
      arguments.add(folds ? value.as(type) : value);
    }
    return new Operand.Numeric(Value.call(type, call.name(), arguments));
  }

  private Operand moveVector(Expr.Call call) {
    Position at = call.at();
    int width = Builtins.width(call);
    int first = call.is(BuiltIn.VSTORE) ? 1 : 0;
    Value stored = first == 0 ? null : run.expressions.number(call.argument(0));
    Value offset =
        Arithmetic.index(run.expressions.evaluate(call.argument(first)), at).times(width);
    Operand.Address start =
        run.addresses.plus(
            Arithmetic.pointer(run.expressions.evaluate(call.argument(first + 1)), at), offset, at);
    run.checks.mark(start, width, List.of(), stored != null, at);
    List<Value> lanes = new ArrayList<>();
    for (int i = 0; i < width; i++) {
      Operand.Address lane = run.addresses.plus(start, Value.of(i), at);
      lanes.add(
          Arithmetic.number(
              stored == null
                  ? run.variables.load(lane, at)
                  : run.expressions.assign(lane, new Operand.Numeric(stored.lane(i)), at),
              at));
    }
    return new Operand.Numeric(Value.vector(lanes));
  }

  private Operand inline(Routine helper, Expr.Call call) {
    List<Operand> arguments = call.arguments().stream().map(run.expressions::evaluate).toList();
    if (arguments.size() != helper.parameters().size()) {
      throw new Obstacle(call.at(), "it calls '" + helper.name() + "'");
    }
    if (!entered.add(helper)) {
      throw new Obstacle(call.at(), "it calls '" + helper.name() + "' from within itself");
    }
    try {
      for (int i = 0; i < arguments.size(); i++) {
        Variable parameter = helper.parameters().get(i);
        if (arguments.get(i) instanceof Operand.Conduit conduit) {
          run.conduits.put(parameter, conduit);
        } else {
          run.expressions.assign(run.variables.address(parameter), arguments.get(i), call.at());
        }
      }
      Variable result =
          results.computeIfAbsent(
              helper, key -> Variable.automatic(helper.name(), helper.result().unqualified()));
      run.statements.function(helper.body(), helper.result().isVoid() ? null : result);
      if (run.paths.current == null) {
        // The helper never returns, so what follows it has no effect.
        run.paths.current = new Paths.Way(List.of(Value.FALSE), new LinkedHashMap<>());
      }
      Operand value =
          helper.result().isVoid()
              ? Operand.UNKNOWN
              : run.variables.load(run.variables.address(result), call.at());
      // A hidden parameter is one variable in the caller and in the helper.
      Set<Variable> passed = call.variables();
      run.variables.forget(
          Generated.concat(
              helper.parameters().stream()
                  .filter(parameter -> !passed.contains(parameter))
                  .toList(),
              List.of(result)));
      return value;
    } finally {
      entered.remove(helper);
    }
  }

  private Operand transfer(ChannelCall call) {
    Operand.Conduit conduit = (Operand.Conduit) run.expressions.evaluate(call.call().argument(0));
    return transfer(
        call,
        conduit,
        call.call().arguments().size() > 1
            ? run.expressions.evaluate(call.call().argument(1))
            : Operand.UNKNOWN);
  }

  /**
   * Makes a call on a channel whose index varies one call on each channel of its array, and one
   * outside it.
   */
  private Operand spread(
      ChannelCall call, Operand.Conduit conduit, Operand second, int dimension, long index) {
    Function<Long, Operand> on =
        chosen -> {
          List<Value> indexes = new ArrayList<>(conduit.indexes());
          indexes.set(dimension, Value.of(chosen));
          return transfer(call, new Operand.Conduit(conduit.channel(), indexes), second);
        };
    if (index == ChannelGraph.shape(conduit.channel()).get(dimension)) {
      return on.apply(index);
    }
    Value isIt = conduit.indexes().get(dimension).equalTo(index);
    List<Operand> results = new ArrayList<>();
    run.paths.branch(
        isIt,
        () -> results.add(on.apply(index)),
        () -> results.add(spread(call, conduit, second, dimension, index + 1)));
    return run.paths.select(isIt, results.get(0), results.get(results.size() - 1));
  }

  private Operand transfer(ChannelCall call, Operand.Conduit conduit, Operand second) {
    Position at = call.call().at();
    for (int dimension = 0; dimension < conduit.indexes().size(); dimension++) {
      if (!conduit.indexes().get(dimension).leaves().stream().allMatch(Items::isKnownAtLaunch)) {
        if (!run.spreadsCalls
            || ChannelGraph.shape(conduit.channel()).stream().reduce(1L, (a, b) -> a * b)
                > MOST_SPREAD) {
          throw new Statements.VaryingChannel(at);
        }
        return spread(call, conduit, second, dimension, 0);
      }
    }
    Type element = call.element();
    Port port =
        new Port(conduit.channel(), conduit.indexes(), call.writes(), Addresses.size(element, at));
    List<Operand.Address> leaves =
        run.addresses.leaves(
            new Operand.Address(
                new Operand.Outside(new Storage.Table(conduit.channel(), port.bytes())),
                Value.of(0),
                element),
            at);
    if (leaves.stream().anyMatch(leaf -> leaf.type().scalar() == Type.Scalar.VOID)
        || element.isArray()) {
      throw new Obstacle(at, "its channel carries pointers or arrays");
    }
    List<Operand> values =
        leaves.stream()
            .<Operand>map(
                leaf ->
                    new Operand.Numeric(
                        Value.variable(Value.plain(leaf.type()), conduit.channel().name(), at)))
            .toList();
    Operand packet = element.isStruct() ? new Operand.Aggregate(values) : values.get(0);
    if (call.writes()) {
      packet =
          run.arithmetic.converted(
              call.byPointer() ? through(second, null, at) : second, element, at);
    }
    List<Operand> parts =
        packet instanceof Operand.Aggregate whole ? whole.leaves() : List.of(packet);
    Value moved = call.blocking() ? Value.TRUE : Value.variable(Type.Scalar.BOOL, "moved", at);
    run.paths.effects.add(
        new Effect.Transfer(
            run.paths.guard(),
            port,
            IntStream.range(0, leaves.size())
                .mapToObj(
                    i ->
                        new Effect.Piece(
                            leaves.get(i).offset().bits(), Arithmetic.number(parts.get(i), at)))
                .toList(),
            call.blocking() ? null : moved,
            at));
    return outcome(call, second, packet, moved);
  }

  /** Stores a value through a pointer, or loads if there is none. */
  private Operand through(Operand pointer, @Nullable Operand stored, Position at) {
    Operand.Address place = Arithmetic.pointer(pointer, at);
    run.checks.mark(place, 1, List.of(), stored != null, at);
    return stored == null
        ? run.variables.load(place, at)
        : run.expressions.assign(place, stored, at);
  }

  private Operand outcome(ChannelCall call, Operand second, Operand packet, Value moved) {
    Position at = call.call().at();
    if (call.byPointer()) {
      if (!call.writes()) {
        run.paths.branch(moved, () -> through(second, packet, at), () -> {});
      }
      return new Operand.Numeric(
          moved.select(Value.of(Type.Scalar.INT, 0), Value.of(Type.Scalar.INT, -1)));
    }
    if (!call.writes() && !call.blocking()) {
      through(second, new Operand.Numeric(moved), at);
    }
    return call.writes() ? new Operand.Numeric(moved) : packet;
  }
}
