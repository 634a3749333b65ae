package dev.sluice.internal.compiler.backend;

import dev.sluice.internal.compiler.analysis.ChannelCall;
import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Layout;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ir.DeviceModel;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Input;
import dev.sluice.internal.compiler.ir.NormalForm;
import dev.sluice.internal.compiler.ir.Port;
import dev.sluice.internal.compiler.ir.Storage;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.syntax.Quote;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.stream.Collectors;

/**
 * Writes a stage as the body of its own kernel again, with its channel calls. The serial form is
 * then made of that.
 */
public final class StageWriter extends StatementWriter {
  private final Routine kernel;

  /** What {@code $0}, {@code $1} and so on stand for in the text. */
  private final List<Object> parts = new ArrayList<>();

  private final Deque<Position> calls = new ArrayDeque<>();

  private StageWriter(Routine kernel, DeviceModel device) {
    // The passes over the tree come later, and hide the bits there.
    super(device, false);
    this.kernel = kernel;
  }

  /**
   * Throws an {@link Obstacle} if the stage reaches memory in a way that only a generated kernel
   * can spell.
   */
  public static Stmt body(NormalForm form, DeviceModel device) {
    StageWriter writer = new StageWriter(form.kernel(), device);
    String text = writer.body(form.effects());
    return Rewriter.bottomUp(
            expr ->
                expr instanceof Expr.Call call
                        && (call.is(BuiltIn.Family.CHANNEL) || call.is(BuiltIn.Family.PIPE))
                    ? new Expr.Call(
                        call.name(), call.arguments(), call.result(), writer.calls.remove())
                    : expr)
        .stmt(Quote.stmt(form.kernel().at(), text, writer.parts.toArray()));
  }

  private String part(Object part) {
    if (!parts.contains(part)) {
      parts.add(part);
    }
    return "$" + parts.indexOf(part);
  }

  /** A parameter of an enum's type has an integer's in the form. */
  @Override
  String input(Input input) {
    return text.filled(
        "((%s)%s)",
        input.type(),
        input instanceof Input.Argument argument
            ? part(kernel.parameters().get(argument.index()))
            : "get_compute_id(" + ((Input.OfLaunch) input).dimension() + ")");
  }

  @Override
  String bytes(Storage storage) {
    boolean isPointer = storage instanceof Storage.Argument argument && !argument.isStruct();
    return "("
        + qualifiers(storage)
        + "char *)"
        + (isPointer ? "" : "&")
        + part(
            storage instanceof Storage.Table table
                ? table.variable()
                : ((Storage.Argument) storage).parameter());
  }

  @Override
  String looseType(Type type, int alignment) {
    throw new Obstacle(kernel.at(), "it uses memory that is packed, or that has several types");
  }

  @Override
  public void transfer(Effect.Transfer transfer) {
    Port port = transfer.port();
    Type element = ChannelCall.element(port.channel());
    String packet = text.name("packet");
    String channel =
        part(port.channel())
            + port.indexes().stream()
                .map(index -> text.filled("[%s]", index))
                .collect(Collectors.joining());
    text.line("%s %s = %s;", part(element), packet, element.isStruct() ? "{0}" : "0");
    if (port.writes()) {
      transfer
          .pieces()
          .forEach(piece -> text.line("%s = %s;", field(element, packet, piece), piece.value()));
    }
    String moved = transfer.moved() == null ? "" : text.of(transfer.moved());
    String verb = port.writes() ? "write" : "read";
    if (port.channel().type().innermost().bare() instanceof Type.Pipe) {
      text.line(
          moved.isEmpty()
              ? verb + "_pipe_block(%s, &%s);"
              : moved + " = " + verb + "_pipe(%s, &%s) == 0;",
          channel,
          packet);
    } else if (port.writes()) {
      text.line(
          moved.isEmpty()
              ? "write_channel_intel(%s, %s);"
              : moved + " = write_channel_nb_intel(%s, %s);",
          channel,
          packet);
    } else {
      text.line(
          moved.isEmpty()
              ? "%2$s = read_channel_intel(%1$s);"
              : "%2$s = read_channel_nb_intel(%1$s, &" + moved + ");",
          channel,
          packet);
    }
    calls.add(transfer.at());
    if (!port.writes()) {
      transfer
          .pieces()
          .forEach(piece -> text.line("%s = %s;", piece.value(), field(element, packet, piece)));
    }
  }

  private String field(Type element, String packet, Effect.Piece piece) {
    Type type = stored(piece.value().type);
    int alignment =
        (int) Long.lowestOneBit(piece.offset() | Layout.required(element, kernel.at()).alignment());
    return !element.isStruct()
        ? packet
        : text.filled(
            "*(%s *)((char *)&%s + %s)",
            alignment < Storage.bytes(type) ? looseType(type, alignment) : type,
            packet,
            piece.offset());
  }
}
