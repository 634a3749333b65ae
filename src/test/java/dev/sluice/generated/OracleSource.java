package dev.sluice.generated;

import dev.sluice.generated.design.Buffer;
import dev.sluice.generated.design.Call;
import dev.sluice.generated.design.Design;
import dev.sluice.generated.design.Job;
import dev.sluice.generated.design.Launch;
import dev.sluice.generated.design.Resources;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Turns a design into one plain kernel, by the macros of oracle.cl and a few replacements of text.
 * It parses no expression and no statement, so the driver alone says what they mean.
 *
 * <p>The design must keep to these habits: a channel's declaration has a line of its own, a
 * function that uses a channel is named {@code channel_...} and has no parameters, and an NDRange
 * kernel with barriers has the marks that {@code GroupStage} describes.
 */
final class OracleSource {
  /** The room for the state of the work-item and for all channels. Untouched pages cost nothing. */
  static final int MACHINE_BYTES = 1 << 29;

  private static final int ALIGNMENT = 128;
  private static final Pattern CHANNELS =
      Pattern.compile("(?m)^channel ((?:struct |union )?\\w+) (.*);$");
  private static final Pattern DECLARATOR =
      Pattern.compile("(\\w+)((?:\\[[^]]*])*)(?: __attribute__[^,]*)?,? ?");

  private final Design design;
  private final Map<String, Integer> offsets = new HashMap<>();
  private final StringBuilder emptying = new StringBuilder();
  private int memoryBytes = ALIGNMENT;
  private String endOfChannels = "sizeof(Machine)";

  OracleSource(Design design) {
    this.design = design;
    for (Job job : design.jobs()) {
      for (Buffer buffer : job.buffers()) {
        offsets.put(buffer.name(), memoryBytes);
        memoryBytes += (buffer.bytes().length / ALIGNMENT + 1) * ALIGNMENT;
      }
    }
  }

  /** Returns the size of the one block of memory that holds all buffers. */
  int memoryBytes() {
    return memoryBytes;
  }

  int offset(Buffer buffer) {
    return offsets.get(buffer.name());
  }

  String text() {
    int capacity = design.jobs().stream().mapToInt(Job::capacity).max().orElseThrow();
    String source = design.source();
    StringBuilder calls = new StringBuilder();
    for (Job job : design.jobs()) {
      for (Call call : inOrder(job)) {
        if (call.kind() != Call.Kind.FINITE) {
          String body = body(source, call);
          source = source.replace(body, body.replace("read_channel_intel", "read_or_stop"));
        }
        calls.append(statement(call, body(source, call).contains("/* each */")));
      }
    }
    source =
        CHANNELS
            .matcher(source)
            .replaceAll(line -> arrays(line.group(1), line.group(2), capacity))
            .replaceAll("kernel void (\\w+)\\(", "void $1(global Machine *machine, ")
            .replace("*machine, void)", "*machine)")
            .replaceAll("(channel_[a-z]+\\d+)\\(void\\)", "$1(global Machine *machine)")
            .replaceAll("(channel_[a-z]+\\d+)\\(\\)", "$1(machine)")
            .replaceAll(
                "/\\* own \\*/ (\\w+) (\\w+);",
                "\n#undef $2\n$1 $2[MOST_ITEMS];\n#define $2 $2[machine->item]")
            .replace("/* each */", "EACH_ITEM")
            .replaceAll("/\\* (= .*?) \\*/", "$1");
    return Resources.text("oracle.cl")
        + source
        + "void run_all(global Machine *machine, global char *memory) {\n"
        + "if (%s > %d) { machine->faults = OUT_OF_ROOM; return; }\n"
            .formatted(endOfChannels, MACHINE_BYTES)
        + "*machine = (Machine){0};\n"
        + emptying
        + calls
        + "}\n";
  }

  /**
   * A kernel that never ends can run only once, so then each kernel has all its launches in a row.
   */
  private static List<Call> inOrder(Job job) {
    List<Call> calls = new ArrayList<>();
    for (Launch launch : job.launches()) {
      for (int i = 0; i < launch.times(); i++) {
        calls.addAll(launch.calls());
      }
    }
    if (calls.stream().anyMatch(call -> call.kind() != Call.Kind.FINITE)) {
      calls.sort(Comparator.comparing(call -> job.kernels().indexOf(call.kernel())));
    }
    return calls;
  }

  /** Returns nothing for a kernel that a macro defines. */
  private static String body(String source, Call call) {
    int start = source.indexOf("kernel void " + call.kernel() + "(");
    if (start < 0) {
      return "";
    }
    int end = source.indexOf('{', start) + 1;
    for (int depth = 1; depth > 0; end++) {
      depth += source.charAt(end) == '{' ? 1 : source.charAt(end) == '}' ? -1 : 0;
    }
    return source.substring(start, end);
  }

  /** Makes each name of a declaration a macro for its place after the channels before it. */
  private String arrays(String element, String declarators, int capacity) {
    StringBuilder text = new StringBuilder();
    for (Matcher each = DECLARATOR.matcher(declarators); each.find(); ) {
      text.append(
          """
          typedef CHANNEL_OF(%1$s, %2$d) %3$s_type%4$s;
          enum { %3$s_at = (%5$s + 127) / 128 * 128 };
          #define %3$s (*(global %3$s_type *)((global char *)machine + %3$s_at))
          """
              .formatted(element, capacity, each.group(1), each.group(2), endOfChannels));
      emptying.append(
          "EMPTY(%s, %s);\n"
              .formatted(
                  each.group(1), each.group(1) + each.group(2).replaceAll("\\[[^]]*]", "[0]")));
      endOfChannels = "%1$s_at + sizeof(%1$s_type)".formatted(each.group(1));
    }
    return text.toString();
  }

  private String statement(Call call, boolean marked) {
    List<Integer> size = padded(call.group());
    List<Integer> global = padded(call.global());
    return "set_range(machine, (uint3)(%s), (uint3)(%s));\nEACH_GROUP %s %s(machine%s);\n"
        .formatted(
            listed(IntStream.range(0, 3).mapToObj(d -> global.get(d) / size.get(d)).toList()),
            listed(size),
            call.kind() == Call.Kind.AUTORUN ? "UNTIL_STOPPED" : marked ? "" : "EACH_ITEM",
            call.kernel(),
            call.arguments().stream()
                .map(each -> ", " + argument(each))
                .collect(Collectors.joining()));
  }

  private static List<Integer> padded(List<Integer> sizes) {
    return IntStream.range(0, 3).mapToObj(d -> d < sizes.size() ? sizes.get(d) : 1).toList();
  }

  private static String listed(List<Integer> sizes) {
    return sizes.stream().map(String::valueOf).collect(Collectors.joining(", "));
  }

  private String argument(Call.Argument argument) {
    if (argument instanceof Call.Memory memory) {
      return "(global void *)(memory + " + offsets.get(memory.buffer()) + ")";
    }
    return ((Call.Value) argument).number() instanceof BigInteger whole
        ? "(long)0x" + Long.toHexString(whole.longValue()) + "UL"
        : Float.toHexString(((Call.Value) argument).number().floatValue()) + "f";
  }
}
