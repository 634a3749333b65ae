package dev.sluice.internal.compiler.transform;

import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Effects;
import dev.sluice.internal.compiler.ir.MemoryAccess;
import dev.sluice.internal.compiler.ir.Op;
import dev.sluice.internal.compiler.ir.Substitution;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.language.Operator;
import dev.sluice.internal.compiler.rewrite.Contraction;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/**
 * Computes the neighbours that an iteration stores as one vector. A design for an FPGA moves
 * several lanes in each iteration, and a CPU's driver would scatter each lane of several
 * iterations.
 *
 * <pre>
 * store @y[%i] = (load @x[%i]) * %a            =>   store @y[%i] = (float2 load @x[%i]) * (%a, %a)
 * store @y[%i + 4] = (load @x[%i + 4]) * %a
 * </pre>
 */
public final class LanePacking {
  private static final int FEWEST_LANES = 4;

  /** What gives each lane of a vector the bits that it gives a number. */
  private static final Set<Operator> EXACT_OPERATORS =
      EnumSet.of(
          Operator.ADD,
          Operator.SUBTRACT,
          Operator.MULTIPLY,
          Operator.NEGATE,
          Operator.AND,
          Operator.OR,
          Operator.XOR);

  private static final Set<String> EXACT_FUNCTIONS =
      Set.of(Contraction.FUNCTION, "fma", "fabs", "fmin", "fmax", "min", "max", "clamp");

  private final Map<List<Value>, Value> packed = new HashMap<>();

  private LanePacking() {}

  /** Leaves the effects as they are unless some store has enough neighbours. */
  public static List<Effect> apply(List<Effect> effects) {
    List<Effect> joined =
        Effects.all(effects, MemoryAccess.Store.class).size() < FEWEST_LANES
            ? List.of()
            : AccessJoining.unaligned(effects);
    LanePacking pass = new LanePacking();
    return Effects.all(joined, MemoryAccess.Store.class).stream().noneMatch(LanePacking::hasLanes)
        ? effects
        : Effects.rewrite(
            joined,
            effect ->
                List.of(
                    effect instanceof MemoryAccess.Store store && hasLanes(store)
                        ? new MemoryAccess.Store(
                            store.guard(),
                            store.place(),
                            pass.pack(store.value().operands),
                            store.at())
                        : effect));
  }

  private static boolean hasLanes(MemoryAccess.Store store) {
    return store.value().op instanceof Op.Vector vector && vector.operands().size() >= FEWEST_LANES;
  }

  private Value pack(List<Value> lanes) {
    Value result = packed.get(lanes);
    if (result == null) {
      result =
          Set.copyOf(lanes).size() > 1
                  && lanes.stream().allMatch(lane -> isLike(lanes.get(0), lane))
              ? operation(lanes)
              : Value.vector(lanes);
      packed.put(lanes, result);
    }
    return result;
  }

  /** C computes with narrower integers as ints, and with their vectors as they are. */
  private static boolean isLike(Value first, Value other) {
    if (first.op instanceof Op.Select one) {
      return other.op instanceof Op.Select another && one.condition().equals(another.condition());
    }
    return first.type.scalar().bytes() >= Integer.BYTES
        && other.operands.stream().allMatch(operand -> operand.type.equals(first.type))
        && first.operands.size() == other.operands.size()
        && (first.op instanceof Op.Call one
            ? EXACT_FUNCTIONS.contains(one.function())
                && other.op instanceof Op.Call another
                && one.function().equals(another.function())
            : first.operator() != null
                && EXACT_OPERATORS.contains(first.operator())
                && first.operator() == other.operator());
  }

  private Value operation(List<Value> lanes) {
    Value first = lanes.get(0);
    IntFunction<Value> operand =
        place -> pack(lanes.stream().map(lane -> lane.operand(place)).toList());
    if (first.op instanceof Op.Select select) {
      return select.condition().select(operand.apply(1), operand.apply(2));
    }
    List<Value> operands = IntStream.range(0, first.operands.size()).mapToObj(operand).toList();
    return first.op instanceof Op.Call call
        ? Value.call(operands.get(0).type, call.function(), operands)
        : Substitution.withOperands(first, operands);
  }
}
