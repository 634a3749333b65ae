package dev.sluice.internal.compiler.stage;

import dev.sluice.internal.compiler.analysis.ChannelCall;
import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Layout;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.coroutine.GroupCalls;
import dev.sluice.internal.compiler.emit.Arrangement;
import dev.sluice.internal.compiler.emit.Code;
import dev.sluice.internal.compiler.emit.EffectWriter;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.NormalForm;
import dev.sluice.internal.compiler.ir.Port;
import dev.sluice.internal.compiler.ir.Shape;
import dev.sluice.internal.compiler.ir.Storage;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.normal.Normaliser;
import dev.sluice.internal.compiler.rewrite.VirtualItems;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.syntax.Quote;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Rewrites a stage with a long shift register from its normal form, in which a shift moves a
 * pointer and not the cells.
 */
final class ShiftRegisters extends EffectWriter {
  private static final int FEWEST_CELLS = 33;

  /** What {@code $0}, {@code $1} and so on stand for in the text. */
  private final List<Object> parts = new ArrayList<>();

  private final Deque<Position> calls = new ArrayDeque<>();

  private ShiftRegisters() {
    super(true);
  }

  /**
   * Returns the same kernel if it has no such register, or if the normal form cannot express it.
   */
  static Routine sliding(Unit unit, Normaliser normaliser, Routine kernel) {
    boolean hasArrays =
        unit.reachableFrom(kernel).stream()
            .flatMap(routine -> Uses.declared(routine.body()).stream())
            .anyMatch(
                variable ->
                    Layout.of(variable.type())
                        .filter(
                            layout ->
                                layout.size() >= FEWEST_CELLS
                                    && (variable.type().isArray() || variable.type().isStruct()))
                        .isPresent());
    if (!hasArrays
        || Boolean.getBoolean(Stages.AS_WRITTEN)
        || unit.reaches(
            kernel, node -> VirtualItems.isQuestion(node) || GroupCalls.concernsTheGroup(node))) {
      return kernel;
    }
    try {
      NormalForm form = normaliser.of(kernel, Shape.SINGLE, null);
      return form.all(Effect.Move.class).isEmpty()
          ? kernel
          : kernel.withBody(new ShiftRegisters().body(form));
    } catch (Obstacle e) {
      return kernel;
    }
  }

  private String part(Object part) {
    parts.add(part);
    return "$" + (parts.size() - 1);
  }

  private Stmt body(NormalForm form) {
    Routine kernel = form.kernel();
    Map<String, String> outside = new HashMap<>();
    IntStream.range(0, kernel.parameters().size())
        .forEach(
            i ->
                outside.put(NormalForm.parameterName(kernel, i), part(kernel.parameters().get(i))));
    IntStream.range(0, 3).forEach(d -> outside.put(Shape.UNIT + d, "get_compute_id(" + d + ")"));
    for (Storage storage : NormalForm.storages(form.effects())) {
      if (storage.isTable()) {
        outside.put("&" + storage.name(), "&" + part(storage.source()));
      } else if (storage.isOwn()) {
        Arrangement array = Arrangement.of(storage, form.effects());
        code.line(
            "%s %s_cells[%s] = {0};",
            Code.stored(storage.cell()), storage.name(), array.window() + array.slack());
        declare(array, "", storage.name() + "_cells", "0", 1);
      }
    }
    write(form.effects(), List.of());
    String text =
        Pattern.compile("&?\\w+")
            .matcher(code.function(""))
            .replaceAll(
                word ->
                    Matcher.quoteReplacement(
                        outside.containsKey(word.group())
                            ? outside.get(word.group())
                            : word.group().startsWith("&")
                                ? "&"
                                    + outside.getOrDefault(
                                        word.group().substring(1), word.group().substring(1))
                                : word.group()));
    return Rewriter.bottomUp(
            expr ->
                expr instanceof Expr.Call call
                        && (call.is(BuiltIn.Family.CHANNEL) || call.is(BuiltIn.Family.PIPE))
                    ? new Expr.Call(call.name(), call.arguments(), call.result(), calls.remove())
                    : expr)
        .stmt(Quote.stmt(kernel.at(), text, parts.toArray()));
  }

  @Override
  protected void transfer(Effect.Transfer transfer) {
    Port port = transfer.port();
    Type element = ChannelCall.element(port.channel());
    String packet = code.temporary();
    String channel =
        part(port.channel())
            + port.indexes().stream()
                .map(index -> code.filled("[%s]", index))
                .collect(Collectors.joining());
    Runnable pieces =
        () -> {
          if (element.isStruct()) {
            packing.move(port.writes(), "", "(char *)&" + packet, 1, transfer.pieces());
          } else {
            transfer
                .pieces()
                .forEach(
                    piece ->
                        code.line(
                            port.writes() ? "%1$s = %2$s;" : "%2$s = %1$s;",
                            packet,
                            piece.value()));
          }
        };
    code.line("%s %s = %s;", part(element), packet, element.isStruct() ? "{0}" : "0");
    if (port.writes()) {
      pieces.run();
    }
    Value moved = transfer.moved();
    String verb = port.writes() ? "write" : "read";
    if (port.channel().type().innermost().bare() instanceof Type.Pipe) {
      code.line(
          moved == null
              ? verb + "_pipe_block(%s, &%s);"
              : code.of(moved) + " = " + verb + "_pipe(%s, &%s) == 0;",
          channel,
          packet);
    } else if (port.writes()) {
      code.line(
          moved == null
              ? "write_channel_intel(%s, %s);"
              : code.of(moved) + " = write_channel_nb_intel(%s, %s);",
          channel,
          packet);
    } else {
      code.line(
          moved == null
              ? "%2$s = read_channel_intel(%1$s);"
              : "%2$s = read_channel_nb_intel(%1$s, &" + code.of(moved) + ");",
          channel,
          packet);
    }
    calls.add(transfer.at());
    if (!port.writes()) {
      pieces.run();
    }
  }
}
