package dev.sluice.internal.compiler.strategy;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.generated.design.Call;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.initialiser.ConstantBytes;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Input;
import dev.sluice.internal.compiler.ir.Kernel;
import dev.sluice.internal.compiler.ir.Port;
import dev.sluice.internal.compiler.ir.Shape;
import dev.sluice.internal.compiler.ir.Storage;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.ir.interpreter.Environment;
import dev.sluice.internal.compiler.ir.interpreter.Interpreter;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.LongFunction;
import java.util.stream.Collectors;
import java.util.stream.LongStream;

/** The buffers and channels on which one stage's code is interpreted. */
final class Machine {
  static final long MOST_STEPS = 20_000_000;

  final Map<String, ByteBuffer> buffers = new TreeMap<>();
  final Map<Integer, Deque<byte[]>> rings = new TreeMap<>();
  final List<List<Long>> reports = new ArrayList<>();

  private final StageForms forms;

  Machine(StageForms forms) {
    this.forms = forms;
  }

  static ByteBuffer memory(long bytes) {
    return ByteBuffer.allocate((int) bytes).order(ByteOrder.LITTLE_ENDIAN);
  }

  Machine copy() {
    Machine copy = new Machine(forms);
    buffers.forEach(
        (name, bytes) -> copy.buffers.put(name, memory(bytes.capacity()).put(0, bytes.array())));
    rings.forEach((number, elements) -> copy.rings.put(number, new ArrayDeque<>(elements)));
    return copy;
  }

  Deque<byte[]> ring(int number) {
    return rings.computeIfAbsent(number, key -> new ArrayDeque<>());
  }

  /** Returns all that can be seen of it, in a form that can be compared. */
  Map<String, String> content() {
    Map<String, String> content = new TreeMap<>();
    buffers.forEach((name, bytes) -> content.put(name, HexFormat.of().formatHex(bytes.array())));
    rings.forEach(
        (number, elements) ->
            content.put(
                "ring " + number,
                elements.stream().map(HexFormat.of()::formatHex).collect(Collectors.joining(" "))));
    content.put("reports", reports.isEmpty() ? "" : reports.toString());
    content.values().removeIf(String::isEmpty);
    return content;
  }

  /** What code sees of a launch. A test overrides it for what the host supplies. */
  class View implements Environment {
    private final List<Launched> stages;
    private final Map<Storage, ByteBuffer> declared = new HashMap<>();

    View(List<Launched> stages) {
      this.stages = stages;
    }

    @Override
    public long[] input(Input input) {
      if (input instanceof Input.Known known) {
        return new long[] {known.number()};
      }
      Launched stage = stages.get(input instanceof Input.Argument argument ? argument.stage() : 0);
      if (input instanceof Input.Argument argument
          && stage.argument(argument.index()) instanceof Call.Value given
          && input.type().scalar().isFloating()) {
        return new long[] {
          input.type() == Type.Scalar.FLOAT
              ? Integer.toUnsignedLong(Float.floatToIntBits(given.number().floatValue()))
              : Double.doubleToLongBits(given.number().doubleValue())
        };
      }
      return new long[] {stage.stage().inputs().of(input).orElse(0)};
    }

    @Override
    public ByteBuffer memory(Storage storage) {
      if (storage instanceof Storage.Argument buffer) {
        return buffers.get(
            ((Call.Memory) stages.get(buffer.stage()).argument(buffer.index())).buffer());
      }
      return declared.computeIfAbsent(
          storage,
          key ->
              storage instanceof Storage.Table table
                  ? content(table)
                  : Machine.memory(storage.size()));
    }

    /** Any bytes serve where only the driver can work out a table. */
    private ByteBuffer content(Storage.Table table) {
      return ByteBuffer.wrap(
          forms.unit.all(Stmt.Declare.class).stream()
              .filter(
                  declare -> declare.variable() == table.variable() && declare.initial() != null)
              .findFirst()
              .flatMap(declare -> ConstantBytes.of(declare.variable(), declare.initial()))
              .orElse(new byte[(int) table.size()]));
    }

    @Override
    public Deque<byte[]> channel(Variable channel, List<Long> indexes) {
      return ring(
          stages
              .get(0)
              .stage()
              .ring(
                  new Port(channel, indexes.stream().map(Value::of).toList(), false, 0),
                  forms.channels)
              .orElseThrow());
    }

    @Override
    public void report(List<Long> fields) {
      reports.add(fields);
    }
  }

  /** Returns an environment with some inputs of its own, and with local memory of its own. */
  private static Environment within(
      Environment outer, Function<Input, Long> own, Map<Storage, ByteBuffer> local) {
    return new Environment() {
      @Override
      public long[] input(Input input) {
        return own.apply(input) == null ? outer.input(input) : new long[] {own.apply(input)};
      }

      @Override
      public ByteBuffer memory(Storage storage) {
        return storage instanceof Storage.Local
            ? local.computeIfAbsent(storage, key -> Machine.memory(storage.size()))
            : outer.memory(storage);
      }

      @Override
      public Deque<byte[]> channel(Variable channel, List<Long> indexes) {
        return outer.channel(channel, indexes);
      }

      @Override
      public void report(List<Long> fields) {
        outer.report(fields);
      }
    };
  }

  /** Runs the work-items of a group in turn, each up to its next barrier. */
  private static Interpreter.Stop group(
      List<Effect> effects,
      Environment outer,
      long items,
      LongFunction<Function<Input, Long>> ids) {
    Map<Storage, ByteBuffer> local = new HashMap<>();
    List<Interpreter> members =
        LongStream.range(0, items)
            .mapToObj(member -> new Interpreter(effects, within(outer, ids.apply(member), local)))
            .toList();
    while (true) {
      Set<Interpreter.Stop> stops =
          members.stream().map(member -> member.run(MOST_STEPS)).collect(Collectors.toSet());
      if (!stops.contains(Interpreter.Stop.AT_BARRIER)
          || stops.contains(Interpreter.Stop.CHANNEL_EMPTY)) {
        return Collections.max(stops);
      }
    }
  }

  /** Runs a stage as the serial form would. */
  Interpreter.Stop run(Launched stage, List<Effect> effects) {
    Shape shape = stage.stage().shape();
    long items = shape.mode() == Shape.Mode.GROUP ? shape.groupItems() : 1;
    View view = new View(List.of(stage));
    for (long group = 0;
        group < (shape.mode() == Shape.Mode.GROUP ? stage.stage().inputs().items() / items : 1);
        group++) {
      long number = group;
      Interpreter.Stop stop =
          group(
              effects,
              view,
              items,
              member -> Map.of(Shape.GROUP, number, Shape.MEMBER, member)::get);
      if (stop != Interpreter.Stop.ENDED) {
        return stop;
      }
    }
    return Interpreter.Stop.ENDED;
  }

  /** Runs a generated kernel. Its groups run last to first, since none may wait for another. */
  static void launch(Kernel kernel, Environment outer, long groups, long items, long rows) {
    for (long all = groups * rows - 1; all >= 0; all--) {
      long group = all % groups;
      long row = all / groups;
      Interpreter.Stop stop =
          group(
              kernel.body(),
              outer,
              items,
              member ->
                  input ->
                      !(input instanceof Input.WorkItem asked)
                          ? null
                          : switch (asked.function()) {
                            case GET_GLOBAL_ID ->
                                asked.dimension() == 1 ? row : group * items + member;
                            case GET_GLOBAL_SIZE -> asked.dimension() == 1 ? rows : groups * items;
                            case GET_LOCAL_ID -> member;
                            case GET_LOCAL_SIZE -> items;
                            default -> group;
                          });
      assertThat(stop).as(kernel.name()).isEqualTo(Interpreter.Stop.ENDED);
    }
  }
}
