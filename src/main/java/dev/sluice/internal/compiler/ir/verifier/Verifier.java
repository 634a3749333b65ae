package dev.sluice.internal.compiler.ir.verifier;

import static dev.sluice.internal.compiler.ast.Type.Scalar.BOOL;
import static dev.sluice.internal.compiler.ast.Type.Scalar.LONG;
import static dev.sluice.internal.compiler.ast.Type.Scalar.UINT;

import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.EffectVisitor;
import dev.sluice.internal.compiler.ir.MemoryAccess;
import dev.sluice.internal.compiler.ir.Op;
import dev.sluice.internal.compiler.ir.Storage;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.language.Operator;
import dev.sluice.internal.compiler.language.Space;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Checks the rules of {@link Op} and {@link Effect} that can be seen without running code: types,
 * guards, and that each variable has one definition, which comes before its uses.
 */
public final class Verifier implements EffectVisitor {
  private final Set<Value> defined = new HashSet<>();

  /** The values that may be used here, and the order in which they came to be. */
  private final Set<Value> visible = new HashSet<>();

  private final Deque<Value> added = new ArrayDeque<>();
  private int blocks;

  private Verifier() {}

  /** Throws an {@link IllegalStateException} that names the first broken rule. */
  public static void verify(List<Effect> effects) {
    new Verifier().scope(List.of(), effects, List.of());
  }

  private static void require(boolean holds, String rule, Object culprit) {
    if (!holds) {
      throw new IllegalStateException(rule + ": " + culprit);
    }
  }

  private void scope(List<Value> first, List<Effect> effects, List<Value> last) {
    int outer = added.size();
    first.forEach(this::define);
    for (Effect effect : effects) {
      require(effect.guard().type == BOOL, "a guard must be a truth value", effect.guard());
      effect.uses().forEach(this::use);
      effect.accept(this);
      effect.gives().forEach(this::define);
    }
    last.forEach(this::use);
    while (added.size() > outer) {
      visible.remove(added.pop());
    }
  }

  private void define(Value variable) {
    require(
        variable.isVariable() && defined.add(variable),
        "an effect must define a new variable",
        variable);
    show(variable);
  }

  private void show(Value value) {
    require(
        !value.type.isVoid() && value.type.equals(Value.plain(value.type)),
        "a value must be a number or a vector",
        value);
    visible.add(value);
    added.push(value);
  }

  private void use(Value value) {
    if (!visible.contains(value)) {
      require(!value.isVariable(), "a variable must be defined before it is used", value);
      value.operands.forEach(this::use);
      require(isWellTyped(value), "an operation must fit the types of its operands", value);
      show(value);
    }
  }

  private static boolean isWellTyped(Value value) {
    Type type = value.type;
    return value.op.accept(
        new Op.Visitor<>() {
          @Override
          public Boolean constant(Op.Constant op) {
            return value.isInteger();
          }

          @Override
          public Boolean literal(Op.Literal op) {
            return type.lanes() == 1 && type.scalar().isFloating();
          }

          @Override
          public Boolean given(Op.Given op) {
            return type.equals(op.input().type());
          }

          @Override
          public Boolean variable(Op.Variable op) {
            return true;
          }

          @Override
          public Boolean unary(Op.Unary op) {
            return op.operator() != Operator.COMPLEMENT || type.isIntegral();
          }

          @Override
          public Boolean binary(Op.Binary op) {
            Type operand = op.left().type;
            return switch (op.operator()) {
              case AND, OR -> operand.isIntegral();
              case XOR, REMAINDER -> operand.isIntegral() && operand != BOOL;
              case SHIFT_LEFT, SHIFT_RIGHT ->
                  operand.isIntegral() && (operand.lanes() > 1 || operand.scalar().bytes() >= 4);
              case BOTH, EITHER -> operand.lanes() > 1;
              default -> operand != BOOL;
            };
          }

          @Override
          public Boolean convert(Op.Convert op) {
            return type.lanes() == 1 && op.operand().type.lanes() == 1;
          }

          @Override
          public Boolean select(Op.Select op) {
            return op.condition().type == BOOL;
          }

          @Override
          public Boolean call(Op.Call op) {
            return op.operands().stream().noneMatch(argument -> argument.type == BOOL);
          }

          @Override
          public Boolean vector(Op.Vector op) {
            return op.operands().stream().allMatch(lane -> lane.type == type.scalar());
          }

          @Override
          public Boolean lane(Op.Lane op) {
            return op.lane() >= 0 && op.lane() < op.vector().type.lanes();
          }
        });
  }

  private static void place(MemoryAccess.Place place, Type type) {
    require(place.offset().type == LONG, "an offset must be a long", place.offset());
    require(
        Integer.bitCount(place.alignment()) == 1,
        "an alignment must be a power of two",
        place.alignment());
    require(
        !(place.storage() instanceof Storage.Array array) || array.cell().equals(type),
        "an array must be used as its cells' type",
        place.storage().name());
  }

  private static void cells(Storage.Array array, long from, long to) {
    require(
        0 <= from && from < to && to <= array.size(),
        "a range must lie in its array",
        array.name());
  }

  @Override
  public void load(MemoryAccess.Load load) {
    place(load.place(), load.value().type);
  }

  @Override
  public void store(MemoryAccess.Store store) {
    place(store.place(), store.value().type);
    require(
        store.storage().space() != Space.CONSTANT,
        "constant memory must not be stored to",
        store.storage().name());
  }

  @Override
  public void atomic(Effect.Atomic atomic) {
    place(atomic.place(), UINT);
    require(
        atomic.operand().type == UINT && atomic.before().type == UINT,
        "an atomic change must be of a uint",
        atomic.operand());
  }

  @Override
  public void transfer(Effect.Transfer transfer) {
    transfer.port().indexes().forEach(this::use);
    transfer
        .pieces()
        .forEach(
            piece ->
                require(
                    piece.offset() >= 0
                        && piece.offset() + Storage.bytes(piece.value().type)
                            <= transfer.port().bytes(),
                    "a piece must lie in its element",
                    piece.value()));
  }

  @Override
  public void move(Effect.Move move) {
    cells(move.array(), move.from(), move.to());
    cells(move.array(), move.from() + move.distance(), move.to() + move.distance());
  }

  @Override
  public void fill(Effect.Fill fill) {
    cells(fill.array(), fill.from(), fill.to());
    require(
        fill.value().type.equals(fill.array().cell()),
        "an array must be filled with its cells' type",
        fill.value());
  }

  @Override
  public void barrier(Effect.Barrier barrier) {}

  @Override
  public void check(Effect.Check check) {
    require(
        check.offset().type == LONG && check.length().type == LONG,
        "a check must be of longs",
        check.offset());
  }

  @Override
  public void report(Effect.Report report) {}

  @Override
  public void loop(Effect.Loop loop) {
    require(loop.again().type == BOOL, "a loop must go on by a truth value", loop.again());
    loop.carried()
        .forEach(
            state ->
                require(
                    state.first().type.equals(state.variable().type)
                        && state.next().type.equals(state.variable().type),
                    "a loop's state must keep its type",
                    state.variable()));
    loop.results()
        .forEach(
            result ->
                require(
                    result.last().type.equals(result.variable().type),
                    "a result must have its value's type",
                    result.variable()));
    scope(loop.states(), loop.body(), loop.usesAtEnd());
  }

  @Override
  public void block(Effect.Block block) {
    blocks++;
    scope(List.of(), block.body(), List.of());
    blocks--;
  }

  @Override
  public void exit(Effect.Exit exit) {
    require(blocks > 0, "an exit must stand in a block", exit.guard());
  }
}
