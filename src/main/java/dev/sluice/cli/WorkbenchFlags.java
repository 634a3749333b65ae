package dev.sluice.cli;

import dev.sluice.Command;
import dev.sluice.Workbench;
import dev.sluice.error.UsageException;
import dev.sluice.internal.compiler.analysis.ChannelCall;
import dev.sluice.internal.compiler.analysis.ChannelGraph;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.syntax.DeepStack;
import dev.sluice.type.Cycles;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that put a design on a {@link Workbench}. */
final class WorkbenchFlags {
  @Option(
      names = "--tap",
      paramLabel = "CHANNEL",
      description =
          "Records a channel for --print and --save. If its reader is not launched, the tap takes"
              + " its place.")
  List<String> taps = new ArrayList<>();

  @Option(
      names = "--feed",
      paramLabel = "CHANNEL=VALUES",
      description =
          "Supplies a channel's data in place of its writer. Give the values as for --buffer.")
  List<String> feeds = new ArrayList<>();

  @Option(
      names = "--least-depths",
      description = "Prints the smallest depth of each channel with which the run finishes.")
  boolean leastDepths;

  @Option(
      names = "--cycles",
      description =
          "Estimates the clock cycles and stalls on an FPGA. With this option, --trace shows those"
              + " cycles.")
  boolean cycles;

  boolean measures() {
    return leastDepths || cycles;
  }

  boolean touchesChannels() {
    return !taps.isEmpty() || !feeds.isEmpty();
  }

  /** Adds the taps and the feeds to a run's data. It needs no build yet. */
  void declare(Data data, Supplier<Unit> program) throws IOException {
    if (!touchesChannels()) {
      return;
    }
    ChannelGraph channels = DeepStack.call(() -> new ChannelGraph(program.get()));
    Set<ChannelGraph.Ring> fed = new HashSet<>();
    try {
      for (String name : taps.stream().distinct().toList()) {
        data.addTap(name, ChannelCall.element(channels.named(name).variable()));
      }
      for (String flag : feeds) {
        String[] parts = flag.split("=", 2);
        if (parts.length < 2) {
          throw new WrongUsage("--feed " + flag + ": expected CHANNEL=VALUES");
        }
        ChannelGraph.Ring ring = channels.named(parts[0]);
        if (!fed.add(ring)) {
          throw new WrongUsage("'" + ring.name() + "' is fed twice");
        }
        data.addFeed(ring.name(), ChannelCall.element(ring.variable()), parts[1]);
      }
    } catch (UsageException e) {
      throw new WrongUsage(String.valueOf(e.getMessage()));
    }
  }

  /** Makes the trials that were asked for, and prints their results. */
  void measure(Workbench bench, Command all, @Nullable Path trace, PrintWriter out) {
    if (leastDepths) {
      bench.leastDepths(all).forEach((channel, depth) -> out.println(channel + " = " + depth));
    }
    if (cycles) {
      Cycles counted = bench.cycles(all);
      out.println(counted);
      if (trace != null) {
        counted.writeTrace(trace);
      }
    }
  }
}
