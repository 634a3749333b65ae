package dev.sluice.internal.runtime.pipe;

import dev.sluice.internal.compiler.analysis.ChannelGraph;
import dev.sluice.internal.compiler.ast.Variable;
import java.util.concurrent.CountDownLatch;

/** The channel fallback of one program, as far as a pipe that streams through it is concerned. */
public interface StreamRings {
  /** Gives a pipe a ring, and returns its number. */
  int attach(PipeState pipe, Variable parameter);

  /** Makes a pipe the host's end of a channel. */
  void attach(PipeState pipe, ChannelGraph.Ring channel);

  /** Returns a latch that opens when the stages have finished what a closed end was a part of. */
  CountDownLatch finishStream(ChannelGraph.Ring channel);

  /** Returns whether its program has been closed. */
  boolean isStopping();

  /** Lets another pipe have the ring of a closed one. */
  void detach(PipeState pipe);

  /** Says that the host has given or taken packets. It does not block. */
  void wake();
}
