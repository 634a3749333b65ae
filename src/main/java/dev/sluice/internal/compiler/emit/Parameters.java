package dev.sluice.internal.compiler.emit;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.ast.Layout;
import dev.sluice.internal.compiler.ast.Operator;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Space;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Graph;
import dev.sluice.internal.compiler.ir.NormalForm;
import dev.sluice.internal.compiler.ir.Port;
import dev.sluice.internal.compiler.ir.Storage;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.source.Position;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The parameters of a {@link Sweep}, each stated once with its declaration and with what the host
 * passes.
 */
public final class Parameters {
  private final Map<Sweep.Argument, String> names = new LinkedHashMap<>();
  private final List<String> declarations = new ArrayList<>();
  private final List<String> preamble = new ArrayList<>();
  private final Graph graph;
  private long bytes;

  public Parameters(Graph graph) {
    this.graph = graph;
  }

  private String add(Sweep.Argument argument, String name, String declaration, long size) {
    if (names.putIfAbsent(argument, name) == null) {
      declarations.add(declaration);
      bytes += Layout.roundUp(size, 8);
    }
    return requireNonNull(names.get(argument));
  }

  public Value number(Sweep.Argument argument, Type type, String name) {
    return graph.input(type, add(argument, name, Code.type(type) + " " + name, 8));
  }

  /** Returns a number as an input, so that the text does not change with it. */
  public Value known(Type type, long value) {
    return value == 0 || value == 1
        ? graph.constant(type, value)
        : number(new Sweep.Known(type, value), type, "sluice_known" + names.size());
  }

  public void pointer(Sweep.Argument argument, String name) {
    // The work-items of a group may talk through their scratch memory.
    add(
        argument,
        name,
        (argument == Sweep.OfLaunch.PARTIALS ? "global char *" : "global char *restrict ") + name,
        8);
  }

  /**
   * Returns the name of a parameter of one of the stages. A suffix keeps it apart from those of the
   * others.
   */
  public String given(int stage, Routine kernel, int index, String suffix) {
    Variable parameter = kernel.parameters().get(index);
    String name = NormalForm.parameterName(kernel, index) + suffix;
    return add(
        new Sweep.Given(stage, index),
        name,
        Headers.parameter(parameter, name).orElseThrow(),
        2 * Layout.of(Types.value(parameter.type())).map(Layout::size).orElse(8L) - 8);
  }

  /** Returns an access to the element at a position, which counts from the stage's first. */
  public Effect.Access element(
      Port port, Value guard, Value position, Effect.Piece piece, Position at) {
    String name =
        names.getOrDefault(
            new Sweep.OfRing(port, Sweep.RingPart.ARENA),
            port.channel().name() + "_ring" + names.size());
    if (!names.containsValue(name)) {
      pointer(new Sweep.OfRing(port, Sweep.RingPart.ARENA), name);
      preamble.add(
          name
              + " += "
              + number(
                      new Sweep.OfRing(port, Sweep.RingPart.BASE), Type.Scalar.LONG, name + "_base")
                  .text
              + ";");
    }
    Value slot =
        graph.binary(
            Operator.AND,
            graph.add(
                number(
                    new Sweep.OfRing(port, Sweep.RingPart.ORIGIN),
                    Type.Scalar.LONG,
                    name + "_origin"),
                graph.index(position)),
            number(new Sweep.OfRing(port, Sweep.RingPart.MASK), Type.Scalar.LONG, name + "_mask"));
    return new Effect.Access(
        port.writes(),
        guard,
        new Storage(name, Space.GLOBAL, Type.Scalar.CHAR, 0, port.channel()),
        graph.with(Operator.ADD, graph.with(Operator.MULTIPLY, slot, port.bytes()), piece.offset()),
        piece.value(),
        at);
  }

  /** Returns what the host passes for an input, if it is one of these. */
  public Sweep.@Nullable Argument argument(Value input) {
    return input.kind != Value.Kind.INPUT
        ? null
        : names.entrySet().stream()
            .filter(entry -> entry.getValue().equals(input.text))
            .map(Map.Entry::getKey)
            .findFirst()
            .orElse(null);
  }

  public List<Sweep.Argument> arguments() {
    return List.copyOf(names.keySet());
  }

  /** Returns the room that they take, at most. */
  public long bytes() {
    return bytes;
  }

  public String head(String kernel) {
    return "kernel void " + kernel + "(" + String.join(",\n    ", declarations) + ")";
  }

  /** Writes the lines with which each kernel starts. */
  public void start(Code code) {
    preamble.forEach(code::line);
  }
}
