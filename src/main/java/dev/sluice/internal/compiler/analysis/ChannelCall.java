package dev.sluice.internal.compiler.analysis;

import dev.sluice.internal.compiler.ast.Attribute;
import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Constants;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Node;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.syntax.Printer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.OptionalLong;

/**
 * A read or write of a channel or an FPGA pipe.
 *
 * @param channel a program-scope variable, or a kernel's pipe parameter
 * @param indexes one for each dimension of a channel array
 */
public record ChannelCall(
    Expr.Call call, Variable channel, List<Expr> indexes, boolean writes, boolean blocking) {

  /** Returns whether a node is such a call, in a program whose pipes are FPGA pipes or not. */
  static boolean is(Node node, boolean fpgaPipes) {
    return node.is(BuiltIn.Family.CHANNEL)
        || (fpgaPipes && (node.is(BuiltIn.READ_PIPE) || node.is(BuiltIn.WRITE_PIPE)));
  }

  /** Reads a call in which helpers' parameters have been replaced by their arguments. */
  public static ChannelCall of(Expr.Call call) {
    Deque<Expr> indexes = new ArrayDeque<>();
    Expr named = call.argument(0);
    while (named instanceof Expr.Index index) {
      indexes.push(index.index());
      named = index.base();
    }
    boolean pipe = isOnPipe(call);
    Type type = Types.of(call.argument(0)).bare();
    if (!(named instanceof Expr.Ref ref)
        || !(pipe ? type instanceof Type.Pipe : type instanceof Type.Channel)) {
      throw call.at()
          .error(
              "the first argument of "
                  + call.name()
                  + " must name one "
                  + (pipe ? "pipe" : "channel")
                  + ", but '"
                  + Printer.expr(call.argument(0))
                  + "' does not");
    }
    int wanted = call.is(BuiltIn.READ_CHANNEL) ? 1 : 2;
    if (call.arguments().size() != wanted) {
      throw call.at()
          .error(
              call.name()
                  + " takes "
                  + wanted
                  + " argument(s)"
                  + (pipe ? " on an FPGA pipe, which has no reservations" : "")
                  + ", but got "
                  + call.arguments().size());
    }
    boolean blocking =
        pipe
            ? call.is(BuiltIn.Family.CHANNEL)
                || Attribute.find(ref.variable().attributes(), "blocking").isPresent()
            : call.is(BuiltIn.READ_CHANNEL) || call.is(BuiltIn.WRITE_CHANNEL);
    return new ChannelCall(
        call, ref.variable(), List.copyOf(indexes), call.builtIn().sends(), blocking);
  }

  /** Returns whether values of a type name channels or pipes. */
  public static boolean isConduit(Type type) {
    Type leaf = type.isPointer() ? type.pointee().innermost().bare() : type.innermost().bare();
    return leaf instanceof Type.Channel || leaf instanceof Type.Pipe;
  }

  public static Type element(Variable channel) {
    Type leaf = channel.type().innermost().bare();
    return (leaf instanceof Type.Channel plain ? plain.element() : ((Type.Pipe) leaf).packet())
        .unqualified();
  }

  public Type element() {
    return element(channel);
  }

  /** Returns whether the value passes through a pointer, as with pipes. */
  public boolean byPointer() {
    return isOnPipe(call);
  }

  private static boolean isOnPipe(Expr.Call call) {
    return call.is(BuiltIn.Family.PIPE)
        || call.is(BuiltIn.READ_PIPE_BLOCK)
        || call.is(BuiltIn.WRITE_PIPE_BLOCK);
  }

  /** Returns the element's number in its array, if the indexes are constants within bounds. */
  public OptionalLong flatIndex() {
    List<Long> shape = ChannelGraph.shape(channel);
    long flat = 0;
    for (int i = 0; i < indexes.size(); i++) {
      long index = Constants.value(indexes.get(i)).orElse(-1);
      if (index < 0 || index >= shape.get(i)) {
        return OptionalLong.empty();
      }
      flat = flat * shape.get(i) + index;
    }
    return OptionalLong.of(flat);
  }
}
