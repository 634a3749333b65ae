package dev.sluice.internal.compiler.loop;

import dev.sluice.internal.compiler.analysis.ChannelCall;
import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.ast.Variable;

/** One end of a channel, or of an element of a channel array. */
public record End(Variable channel, int index, boolean writes) {
  public static End of(ChannelCall call) {
    return new End(
        call.channel(),
        (int)
            call.flatIndex()
                .orElseThrow(
                    () ->
                        new Obstacle(
                            call.call().at(),
                            "the index of '" + call.channel().name() + "' is no constant")),
        call.writes());
  }
}
