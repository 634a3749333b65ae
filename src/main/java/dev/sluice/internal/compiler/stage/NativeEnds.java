package dev.sluice.internal.compiler.stage;

import dev.sluice.internal.compiler.analysis.ChannelCall;
import dev.sluice.internal.compiler.analysis.ChannelGraph;
import dev.sluice.internal.compiler.ast.Attribute;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.syntax.Quote;
import java.util.ArrayList;
import java.util.List;

/**
 * Gives native {@code io} channels a host end: a kernel at the other end that moves what it can and
 * never blocks.
 */
public final class NativeEnds {
  private NativeEnds() {}

  /**
   * Returns the name of a ring's pump. It takes a buffer of elements, and one of a count: how many
   * it may move, and then how many it did.
   */
  public static String pump(ChannelGraph.Ring ring) {
    return "sluice_pump" + ring.number();
  }

  public static Unit withPumps(Unit source) {
    Unit unit =
        new Rewriter() {
          @Override
          protected Variable declared(Variable variable) {
            return Attribute.find(variable.attributes(), "io").isPresent()
                ? variable.withAttributes(
                    variable.attributes().stream()
                        .filter(attribute -> !attribute.name().equals("io"))
                        .toList())
                : variable;
          }
        }.unit(source);
    ChannelGraph before = new ChannelGraph(source);
    List<ChannelGraph.Ring> rings = new ChannelGraph(unit).rings();
    List<Routine> pumps = new ArrayList<>();
    for (ChannelGraph.Ring ring : before.rings()) {
      Variable channel = rings.get(ring.number()).variable();
      if (!ring.io().isEmpty() && !channel.type().isArray()) {
        Variable data =
            Variable.parameter("data", Type.globalPointer(ChannelCall.element(channel)));
        Variable count = Variable.parameter("count", Type.globalPointer(Type.Scalar.INT));
        boolean inward =
            before.kernels().stream()
                .anyMatch(kernel -> before.ringsOf(kernel, false).get(ring.number()));
        String move =
            inward
                ? "moved = write_channel_nb_intel($0, $1[done]);"
                : "$1[done] = read_channel_nb_intel($0, &moved);";
        pumps.add(
            Routine.kernel(
                pump(ring),
                List.of(data, count),
                Quote.stmt(
                    channel.at(),
                    "int done = 0; for (bool moved = true; moved && done < *$2; done += moved) {"
                        + move
                        + "} *$2 = done;",
                    channel,
                    data,
                    count),
                channel.at()));
      }
    }
    return unit.with(List.of(), pumps);
  }
}
