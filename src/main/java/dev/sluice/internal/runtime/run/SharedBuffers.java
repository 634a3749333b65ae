package dev.sluice.internal.runtime.run;

import dev.sluice.internal.build.Signature;
import dev.sluice.internal.compiler.analysis.ChannelGraph;
import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.graph.Graphs;
import dev.sluice.internal.compiler.lint.Mistakes;
import dev.sluice.internal.compiler.syntax.DeepStack;
import dev.sluice.internal.memory.Allocation;
import dev.sluice.internal.memory.Region;
import dev.sluice.internal.order.Access;
import dev.sluice.internal.runtime.argument.Argument;
import dev.sluice.internal.runtime.launch.Launch;
import dev.sluice.type.Diagnostic;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Warns where a channel kernel reads a buffer that one before it is still writing, with no fence.
 * Thread-safe.
 */
public final class SharedBuffers {
  private static final Logger LOG = LoggerFactory.getLogger(SharedBuffers.class);

  private record Use(Launch launch, Signature.Parameter parameter, Region region) {}

  private final Set<Diagnostic> given = ConcurrentHashMap.newKeySet();

  /**
   * Logs each warning about these kernels of one program, which run side by side, unless it was
   * logged before.
   */
  public void check(List<Launch> members) {
    IdentityHashMap<Allocation, List<Use>> uses = new IdentityHashMap<>();
    for (Launch launch : members) {
      for (int i = 0; i < launch.arguments().size(); i++) {
        if (launch.arguments().get(i) instanceof Argument.Buffer buffer) {
          uses.computeIfAbsent(buffer.region().allocation(), key -> new ArrayList<>())
              .add(new Use(launch, launch.parameter(i), buffer.region()));
        }
      }
    }
    for (List<Use> sharing : uses.values()) {
      sharing.stream()
          .filter(writer -> writer.parameter().writes())
          .forEach(writer -> sharing.forEach(reader -> check(writer, reader, members)));
    }
  }

  private void check(Use writer, Use reader, List<Launch> members) {
    if (writer.launch().name().equals(reader.launch().name())
        || !reader.parameter().reads()
        || !writer
            .region()
            .access(Access.Mode.WRITE)
            .overlaps(reader.region().access(Access.Mode.READ))) {
      return;
    }
    Variable parameter = writer.parameter().variable();
    Diagnostic warning =
        parameter
            .at()
            .diagnostic(
                Diagnostic.Severity.WARNING,
                "'"
                    + writer.launch().name()
                    + "' writes '"
                    + parameter.name()
                    + "' while '"
                    + reader.launch().name()
                    + "' reads the same buffer, with no fence",
                "connected kernels run side by side, and a channel does not order their other"
                    + " memory",
                "write the buffer, call mem_fence(CLK_GLOBAL_MEM_FENCE | CLK_CHANNEL_MEM_FENCE),"
                    + " and then write the channel");
    if (given.add(warning)
        && !Mistakes.isSilenced(warning)
        && isUpstream(writer.launch(), reader.launch(), members)
        && !hasFence(writer.launch())) {
      LOG.warn("{}", warning);
    }
  }

  /**
   * A later kernel may overwrite what an earlier one has read, as a pipeline that works in place
   * does.
   */
  private static boolean isUpstream(Launch writer, Launch reader, List<Launch> members) {
    ChannelGraph channels = writer.program().built().channels();
    return Graphs.reachable(
                List.of(writer.name()),
                name ->
                    channels.kernels().stream()
                        .filter(
                            next ->
                                channels
                                    .ringsOf(name, true)
                                    .intersects(channels.ringsOf(next, false)))
                        .toList())
            .contains(reader.name())
        || Graphs.reachable(List.of(writer), from -> members.stream().filter(from::feeds).toList())
            .contains(reader);
  }

  private static boolean hasFence(Launch launch) {
    Unit unit = launch.program().built().parsed();
    return DeepStack.call(
        () ->
            unit.routine(launch.name()).stream()
                .allMatch(
                    kernel ->
                        unit.reaches(
                            kernel,
                            node ->
                                node instanceof Expr.Call call
                                    && (call.is(BuiltIn.MEM_FENCE)
                                        || call.builtIn().isBarrier()
                                        || call.builtIn().isAtomic()))));
  }
}
