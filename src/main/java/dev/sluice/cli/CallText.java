package dev.sluice.cli;

import dev.sluice.DeviceBuffer;
import dev.sluice.KernelCall;
import dev.sluice.LocalMemory;
import dev.sluice.Program;
import dev.sluice.error.UsageException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One kernel call of a {@code --launch}: {@code KERNEL(ARGS)[@GLOBAL[/GROUP]]}. */
record CallText(String kernel, List<String> arguments, List<Long> global, List<Long> group) {
  private static final String SIZES = "(\\d{1,18}(?:x\\d{1,18}){0,2})";
  private static final Pattern CALL =
      Pattern.compile("(\\w+)\\((.*)\\)(?:@" + SIZES + "(?:/" + SIZES + ")?)?");
  private static final Pattern LOCAL = Pattern.compile("local\\[(\\d{1,18})]");

  /** Reads the calls between {@code |}, and checks that their names exist. */
  static List<CallText> parse(String launch, Data data) {
    List<CallText> calls = new ArrayList<>();
    for (String text : launch.split("\\|", -1)) {
      Matcher call = CALL.matcher(text.strip().replaceAll("\\s*([(),@/\\[\\]])\\s*", "$1"));
      if (!call.matches()) {
        throw new WrongUsage(
            "--launch '"
                + launch
                + "': expected KERNEL(ARGS)[@GLOBAL[/GROUP]], as in scale(x, 2)@64x64/8x8");
      }
      List<String> arguments = call.group(2).isEmpty() ? List.of() : split(call.group(2));
      for (int i = 0; i < arguments.size(); i++) {
        String argument = arguments.get(i);
        if (data.awaitsStruct(argument)) {
          data.parameter(call.group(1), i, argument);
        } else if (!(argument.startsWith("(")
                && data.parameter(call.group(1), i, argument).isPresent())
            && literal(argument).isEmpty()) {
          data.require(argument);
        }
      }
      calls.add(new CallText(call.group(1), arguments, sizes(call.group(3)), sizes(call.group(4))));
    }
    return calls;
  }

  /** Splits at the commas outside parentheses. */
  private static List<String> split(String text) {
    List<String> parts = new ArrayList<>();
    int depth = 0;
    int start = 0;
    for (int i = 0; i < text.length(); i++) {
      depth += text.charAt(i) == '(' ? 1 : text.charAt(i) == ')' ? -1 : 0;
      if (depth == 0 && text.charAt(i) == ',') {
        parts.add(text.substring(start, i));
        start = i + 1;
      }
    }
    parts.add(text.substring(start));
    return parts;
  }

  private Object value(int index, Data data) {
    String text = arguments.get(index);
    Optional<StructText> struct =
        text.startsWith("(") ? data.parameter(kernel, index, text) : Optional.empty();
    return struct
        .<Object>map(type -> type.parse(text))
        .or(() -> literal(text))
        .orElseGet(() -> data.get(text));
  }

  private static List<Long> sizes(@Nullable String text) {
    return text == null ? List.of() : Stream.of(text.split("x")).map(Long::valueOf).toList();
  }

  /** Reads a number, local memory, or a vector as {@code (1,2,3,4)}. */
  private static Optional<Object> literal(String text) {
    Matcher local = LOCAL.matcher(text);
    if (local.matches()) {
      return Optional.of(LocalMemory.elements(Long.parseLong(local.group(1))));
    }
    if (text.startsWith("(") && text.endsWith(")")) {
      return Optional.of(
          Stream.of(text.substring(1, text.length() - 1).split(",", -1))
              .map(
                  part ->
                      NumberText.parse(part)
                          .orElseThrow(() -> new WrongUsage("'" + part + "' is no number")))
              .toArray());
    }
    return NumberText.parse(text).map(Object.class::cast);
  }

  KernelCall bind(Program program, Data data) {
    KernelCall call = program.kernel(kernel);
    Object[] values = IntStream.range(0, arguments.size()).mapToObj(i -> value(i, data)).toArray();
    for (int i = 0; i < values.length; i++) {
      Optional<DeviceBuffer<?>> vectors = data.asVectors(arguments.get(i));
      values[i] =
          vectors.isPresent() && !accepts(call, i, values[i]) && accepts(call, i, vectors.get())
              ? vectors.get()
              : values[i];
    }
    call = call.args(values);
    call =
        global.isEmpty() ? call : call.over(global.stream().mapToLong(Long::longValue).toArray());
    return group.isEmpty()
        ? call
        : call.groupSize(group.stream().mapToLong(Long::longValue).toArray());
  }

  @SuppressWarnings("CheckReturnValue") // Only the refusal matters.
  private static boolean accepts(KernelCall call, int position, Object value) {
    try {
      call.arg(position, value);
      return true;
    } catch (UsageException e) {
      return false;
    }
  }
}
