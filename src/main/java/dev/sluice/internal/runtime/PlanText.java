package dev.sluice.internal.runtime;

import dev.sluice.type.Plan;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.StringJoiner;

/** A plan, which can write itself for people and for Graphviz. */
record PlanText(List<Plan.Stage> stages, List<Plan.Channel> channels) implements Plan {

  private static List<String> orHost(List<String> kernels) {
    return kernels.isEmpty() ? List.of("(outside)") : kernels;
  }

  private static String time(Stage stage) {
    return String.format(
        Locale.ROOT, "%.3f ms on %s", (double) stage.time().toNanos() / 1e6, stage.device());
  }

  private static String counts(Channel channel) {
    return "depth "
        + channel.depth()
        + (!channel.isCounted()
            ? ", not counted natively"
            : ", "
                + channel.traffic()
                + " elements"
                + (channel.fill() > 0 ? ", holds " + channel.fill() : "")
                + (channel.highestFill() > 0
                    ? ", highest fill " + channel.highestFill()
                    : channel.traffic() > 0 ? ", fused away" : ""));
  }

  @Override
  public String toDot() {
    StringBuilder text = new StringBuilder("digraph sluice {\n  rankdir=LR;\n");
    stages.forEach(
        stage ->
            text.append("  \"")
                .append(stage.kernel())
                .append("\" [shape=box, label=\"")
                .append(stage.kernel())
                .append("\\n")
                .append(stage.form().name().toLowerCase(Locale.ROOT))
                .append("\"];\n"));
    for (Channel channel : channels) {
      orHost(channel.writers())
          .forEach(
              writer ->
                  orHost(channel.readers())
                      .forEach(
                          reader ->
                              text.append("  \"")
                                  .append(writer)
                                  .append("\" -> \"")
                                  .append(reader)
                                  .append("\" [label=\"")
                                  .append(channel.name())
                                  .append("\\n")
                                  .append(counts(channel))
                                  .append("\"];\n")));
    }
    return text.append("}\n").toString();
  }

  @Override
  public String toString() {
    StringJoiner text = new StringJoiner("\n");
    for (Stage stage : stages) {
      String form =
          stage.form().name().toLowerCase(Locale.ROOT)
              + (stage.form() == Form.SERIAL || stage.form() == Form.PARALLEL ? " fallback" : "");
      text.add(
          "kernel "
              + stage.kernel()
              + ": "
              + form
              + " ("
              + stage.reason()
              + ")"
              + (stage.time().isZero() || !stage.timedWith().isEmpty() ? "" : "; " + time(stage))
              + (stage.failedSeams() == 0 ? "" : "; failed seams: " + stage.failedSeams())
              + (stage.form() == Form.SERIAL
                  ? "; stalls: "
                      + stage.emptyStalls()
                      + " on empty, "
                      + stage.fullStalls()
                      + " on full"
                  : ""));
    }
    Set<String> told = new HashSet<>();
    for (Stage stage : stages) {
      if (!stage.time().isZero() && !stage.timedWith().isEmpty() && told.add(stage.kernel())) {
        told.addAll(stage.timedWith());
        text.add(
            "together, "
                + stage.kernel()
                + " + "
                + String.join(" + ", stage.timedWith())
                + ": "
                + time(stage));
      }
    }
    channels.forEach(
        channel ->
            text.add(
                "channel "
                    + channel.name()
                    + ": "
                    + String.join(", ", orHost(channel.writers()))
                    + " -> "
                    + String.join(", ", orHost(channel.readers()))
                    + "; "
                    + counts(channel)));
    return text.toString();
  }
}
