package dev.sluice.internal.compiler.ir;

import static dev.sluice.internal.compiler.ast.Type.Scalar.BOOL;

import dev.sluice.internal.compiler.syntax.Printer;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Prints code for people and for snapshots. A value with several uses gets a line and a number, and
 * any other stands where it is used.
 */
public final class IrPrinter implements EffectVisitor {
  private final StringBuilder text = new StringBuilder();
  private final Map<Object, String> names = new HashMap<>();
  private final Map<String, Integer> taken = new HashMap<>();
  private final Map<Value, Integer> uses = new HashMap<>();
  private int depth;
  private String guard = "";

  private IrPrinter(List<Value> roots) {
    Stream.concat(
            roots.stream(), Value.closure(roots).stream().flatMap(value -> value.operands.stream()))
        .forEach(value -> uses.merge(value, 1, Integer::sum));
  }

  /** Prints effects under a title. */
  public static String effects(String title, List<Effect> effects) {
    IrPrinter printer = new IrPrinter(Effects.uses(effects));
    printer.nested(title, effects, () -> {});
    return printer.text.toString();
  }

  static String value(Value value) {
    IrPrinter printer = new IrPrinter(List.of(value));
    String last = printer.of(value);
    return printer.text + last;
  }

  private void line(String line) {
    text.append("  ".repeat(depth)).append(line).append('\n');
  }

  private void nested(String head, List<Effect> body, Runnable end) {
    line(head + " {");
    depth++;
    for (Effect effect : body) {
      guard = effect.guard().is(1) ? "" : "if " + of(effect.guard()) + ": ";
      effect.accept(this);
    }
    end.run();
    depth--;
    line("}");
  }

  private String name(Object named, String word) {
    return names.computeIfAbsent(
        named,
        key -> taken.merge(word, 1, Integer::sum) == 1 ? word : word + "." + taken.get(word));
  }

  private String typed(Value variable) {
    return Printer.type(variable.type) + " " + of(variable);
  }

  private String all(List<Value> values) {
    return values.stream().map(this::of).collect(Collectors.joining(", "));
  }

  private String of(Value value) {
    if (names.containsKey(value)) {
      return names.get(value);
    }
    String computed =
        value.op.accept(
            new Op.Visitor<>() {
              @Override
              public String constant(Op.Constant op) {
                return value.type == BOOL
                    ? Boolean.toString(value.is(1))
                    : Long.toString(op.bits());
              }

              @Override
              public String literal(Op.Literal op) {
                return op.text();
              }

              @Override
              public String given(Op.Given op) {
                return "$"
                    + (op.input() instanceof Input.Known known
                        ? known.number()
                        : name(op.input(), op.input().name()));
              }

              @Override
              public String variable(Op.Variable op) {
                return "%" + name(op, op.name().isEmpty() ? "value" : op.name());
              }

              @Override
              public String unary(Op.Unary op) {
                return op.operator() + of(op.operand());
              }

              @Override
              public String binary(Op.Binary op) {
                return "(" + of(op.left()) + " " + op.operator() + " " + of(op.right()) + ")";
              }

              @Override
              public String convert(Op.Convert op) {
                return Printer.type(value.type) + "(" + of(op.operand()) + ")";
              }

              @Override
              public String select(Op.Select op) {
                return "("
                    + of(op.condition())
                    + " ? "
                    + of(op.then())
                    + " : "
                    + of(op.otherwise())
                    + ")";
              }

              @Override
              public String call(Op.Call op) {
                return op.function() + "(" + all(op.operands()) + ")";
              }

              @Override
              public String vector(Op.Vector op) {
                return "<" + all(op.operands()) + ">";
              }

              @Override
              public String lane(Op.Lane op) {
                return of(op.vector()) + ".s" + Integer.toHexString(op.lane());
              }
            });
    if (value.operands.isEmpty() || uses.getOrDefault(value, 0) < 2) {
      return computed;
    }
    String name = "%" + taken.merge("", 1, Integer::sum);
    names.put(value, name);
    line(Printer.type(value.type) + " " + name + " = " + computed);
    return name;
  }

  private String of(Storage storage) {
    return "@" + name(storage, storage.name());
  }

  private String of(MemoryAccess.Place place) {
    return of(place.storage()) + "[" + of(place.offset()) + "]";
  }

  private static String alignment(MemoryAccess access) {
    int known = access.place().knownAlignment();
    return access.storage().isOwn() || known >= access.extent() ? "" : " aligned to " + known;
  }

  @Override
  public void load(MemoryAccess.Load load) {
    line(guard + typed(load.value()) + " = load " + of(load.place()) + alignment(load));
  }

  @Override
  public void store(MemoryAccess.Store store) {
    line(guard + "store " + of(store.place()) + " = " + of(store.value()) + alignment(store));
  }

  @Override
  public void atomic(Effect.Atomic atomic) {
    line(
        guard
            + typed(atomic.before())
            + " = atomic "
            + atomic.kind().name().toLowerCase(Locale.ROOT)
            + " "
            + of(atomic.place())
            + ", "
            + of(atomic.operand()));
  }

  @Override
  public void transfer(Effect.Transfer transfer) {
    Port port = transfer.port();
    line(
        guard
            + (transfer.moved() == null ? "" : typed(transfer.moved()) + " = try to ")
            + (port.writes() ? "write " : "read ")
            + port.channel().name()
            + port.indexes().stream()
                .map(index -> "[" + of(index) + "]")
                .collect(Collectors.joining())
            + transfer.pieces().stream()
                .map(
                    piece ->
                        piece.offset()
                            + ": "
                            + (port.writes() ? of(piece.value()) : typed(piece.value())))
                .collect(Collectors.joining(", ", " {", "}")));
  }

  @Override
  public void move(Effect.Move move) {
    line(
        guard
            + "move "
            + of(move.array())
            + "["
            + move.from()
            + " to "
            + move.to()
            + "] from a distance of "
            + move.distance());
  }

  @Override
  public void fill(Effect.Fill fill) {
    line(
        guard
            + "fill "
            + of(fill.array())
            + "["
            + fill.from()
            + " to "
            + fill.to()
            + "] = "
            + of(fill.value()));
  }

  @Override
  public void barrier(Effect.Barrier barrier) {
    line(guard + (barrier.ordersMemory() ? "barrier" : "keep in step"));
  }

  @Override
  public void check(Effect.Check check) {
    line(
        guard
            + "check "
            + check.name()
            + ": "
            + check.extent()
            + " from "
            + of(check.offset())
            + " within "
            + of(check.length()));
  }

  @Override
  public void report(Effect.Report report) {
    line(guard + "report " + all(report.fields()));
  }

  @Override
  public void loop(Effect.Loop loop) {
    nested(
        guard
            + loop.carried().stream()
                .map(state -> typed(state.variable()) + " = " + of(state.first()))
                .collect(Collectors.joining(", ", "loop (", ")")),
        loop.body(),
        () -> {
          loop.results()
              .forEach(
                  result -> line("result " + typed(result.variable()) + " = " + of(result.last())));
          line(
              "again if "
                  + of(loop.again())
                  + (loop.carried().isEmpty()
                      ? ""
                      : " with "
                          + all(loop.carried().stream().map(Effect.Carried::next).toList())));
        });
  }

  @Override
  public void block(Effect.Block block) {
    nested(guard + "block", block.body(), () -> {});
  }

  @Override
  public void exit(Effect.Exit exit) {
    line(guard + "exit");
  }
}
