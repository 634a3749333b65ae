package dev.sluice.generated.design;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;

/** A design together with the ways in which it can get smaller. */
public record Draft(String pragmas, Settings settings, List<Part> parts) {
  /**
   * One job and its source.
   *
   * @param narrower parts with fewer stages, the smallest first
   */
  public record Part(Code code, Job job, Supplier<List<Part>> narrower) {}

  public Draft with(Part only) {
    return new Draft(pragmas, settings, List.of(only));
  }

  public Draft withOptions(String more) {
    String options = (settings.options() + " " + more).trim();
    return new Draft(
        pragmas, new Settings(options, settings.eagerChunks(), settings.checked()), parts);
  }

  public Design design() {
    return design(Map.of());
  }

  /** Returns the design with some nodes replaced, less the arguments that it then does not name. */
  public Design design(Map<Code, Code> replaced) {
    StringBuilder source = new StringBuilder(pragmas);
    List<Job> jobs = new ArrayList<>();
    for (Part part : parts) {
      String text = part.code.text(replaced).replace("(, ", "(").replace("() {", "(void) {");
      source.append('\n').append(indented(text));
      jobs.add(trimmed(part.job, new HashSet<>(Arrays.asList(text.split("\\W+")))));
    }
    return new Design(source.toString(), settings, jobs);
  }

  private static Job trimmed(Job job, Set<String> words) {
    Set<String> buffers = new HashSet<>();
    List<Launch> launches = new ArrayList<>();
    for (Launch launch : job.launches()) {
      List<Call> calls = new ArrayList<>();
      for (Call call : launch.calls()) {
        List<Call.Argument> named =
            call.arguments().stream().filter(each -> words.contains(each.parameter())).toList();
        for (Call.Argument argument : named) {
          if (argument instanceof Call.Memory memory) {
            buffers.add(memory.buffer());
          }
        }
        calls.add(call.with(named));
      }
      launches.add(new Launch(calls, launch.times(), launch.together()));
    }
    return new Job(
        job.kernels(),
        job.buffers().stream().filter(buffer -> buffers.contains(buffer.name())).toList(),
        launches,
        job.capacity());
  }

  /** Indents the lines that have no indentation of their own by their braces. */
  private static String indented(String text) {
    StringBuilder all = new StringBuilder();
    int depth = 0;
    for (String line : text.split("\n")) {
      int level = line.startsWith("}") ? depth - 1 : depth;
      all.append(line.matches("[^ #].*") ? "  ".repeat(Math.max(0, level)) : "");
      all.append(line).append('\n');
      depth += line.replace("}", "").length() - line.replace("{", "").length();
    }
    return all.toString();
  }
}
