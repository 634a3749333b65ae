package dev.sluice.generated;

import dev.sluice.generated.design.Buffer;
import dev.sluice.generated.design.Call;
import dev.sluice.generated.design.Design;
import dev.sluice.generated.design.Job;
import dev.sluice.generated.design.Launch;
import dev.sluice.generated.design.Settings;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Prints a design as a case: its source, with comments that give its command and its output. */
final class CaseFile {
  private CaseFile() {}

  static String text(String title, Design design, Map<String, byte[]> expected) {
    StringBuilder text = new StringBuilder();
    title.lines().limit(6).forEach(line -> text.append("// ").append(line).append('\n'));
    Settings settings = design.settings();
    if (settings.eagerChunks()) {
      text.append("// It ran with eager chunks. Without them, chunks need a longer stream.\n");
    }
    text.append(design.source());
    if (!settings.checked()) {
      text.append("// run: --unchecked\n");
    }
    if (!settings.options().isEmpty()) {
      text.append("// run: '--options=").append(settings.options()).append("'\n");
    }
    for (Job job : design.jobs()) {
      for (Launch launch : job.launches()) {
        String calls =
            launch.calls().stream()
                .filter(call -> call.kind() != Call.Kind.AUTORUN)
                .map(CaseFile::call)
                .collect(Collectors.joining(launch.together() ? " | " : "' --launch '"));
        text.append(("// run: --launch '" + calls + "'\n").repeat(launch.times()));
      }
      job.buffers().forEach(buffer -> text.append(buffer(buffer, expected.get(buffer.name()))));
    }
    return text.toString();
  }

  private static String call(Call call) {
    return call.kernel()
        + call.arguments().stream()
            .map(
                each ->
                    each instanceof Call.Value value
                        ? value.number().toString()
                        : ((Call.Memory) each).buffer())
            .collect(Collectors.joining(", ", "(", ")"))
        + (call.global().isEmpty() ? "" : "@" + joined(call.global(), "x"))
        + (call.group().isEmpty() ? "" : "/" + joined(call.group(), "x"));
  }

  /** A buffer of zeros is printed in any case, since nothing but a store would use it. */
  private static String buffer(Buffer buffer, byte[] expected) {
    boolean zeros = Arrays.equals(buffer.bytes(), new byte[buffer.bytes().length]);
    String declared =
        "// run: --buffer %s=%s%s"
            .formatted(
                buffer.name(),
                buffer.type(),
                zeros
                    ? "[" + buffer.elements() + "]"
                    : ":" + joined(buffer.numbers(buffer.bytes()), ","));
    return expected == null || (!zeros && Arrays.equals(expected, buffer.bytes()))
        ? declared + "\n"
        : "%s --print %s\n// out: %s = %s\n"
            .formatted(
                declared, buffer.name(), buffer.name(), joined(buffer.numbers(expected), " "));
  }

  private static String joined(List<? extends Number> numbers, String separator) {
    return numbers.stream().map(String::valueOf).collect(Collectors.joining(separator));
  }
}
