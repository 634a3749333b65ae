package dev.sluice.internal.analysis;

import dev.sluice.internal.lang.Variable;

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
