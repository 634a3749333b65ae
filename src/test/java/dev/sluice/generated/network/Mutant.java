package dev.sluice.generated.network;

import dev.sluice.generated.design.Buffer;
import dev.sluice.generated.design.Call;
import dev.sluice.generated.design.Code;
import dev.sluice.generated.design.Draft;
import dev.sluice.generated.design.Job;
import dev.sluice.generated.design.Launch;
import dev.sluice.generated.design.Resources;
import dev.sluice.generated.design.Scalar;
import dev.sluice.generated.grammar.Dice;
import dev.sluice.generated.grammar.Digest;
import dev.sluice.generated.grammar.Expressions;
import dev.sluice.generated.grammar.Feature;
import dev.sluice.generated.grammar.Library;
import dev.sluice.generated.grammar.Place;
import dev.sluice.generated.grammar.Range;
import dev.sluice.generated.grammar.Scope;
import dev.sluice.generated.grammar.Type;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.IntFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A real design at a small size, with other spellings of its control and with random code in the
 * way of its data. Its {@link Recipes recipe} says what may change. Each change can be shrunk away.
 */
final class Mutant {
  /** The names at program scope, which get a suffix so that designs can share a program. */
  private static final Pattern GLOBAL_NAME =
      Pattern.compile(
          "(?m)^#define (\\w+)|^typedef .*} (\\w+);|^(?:LOADER|FEEDER)\\((\\w+)"
              + "|(\\w+)(?:\\[[^]]*])* __attribute__\\(\\(depth"
              + "|^(?!__|#|channel| )[\\w ]+ (\\w+)[(\\[]");

  private static final Pattern COUNTING_LOOP =
      Pattern.compile("for \\((?:int|uint) (\\w+) = 0; \\1 (<) [^;]*; (\\1\\+\\+)\\)");

  private record Edit(int end, Code code) {}

  final Dice dice;

  /** A factor for the length of the streams. */
  final int scale;

  private final Library library;
  private final String suffix;
  private final Set<String> globals = new HashSet<>();
  private final TreeMap<Integer, Edit> edits = new TreeMap<>();
  private final List<String> kernels = new ArrayList<>();
  private final List<Buffer> buffers = new ArrayList<>();
  private final List<List<Call>> pipelines = new ArrayList<>();
  private String source;

  private Mutant(Dice dice, String design, int scale) {
    this.dice = dice;
    this.scale = scale;
    library = new Library(dice);
    suffix = dice.name("_");
    source =
        Resources.design(design)
            .replaceAll("(?m)^(//|#pragma OPENCL).*\n| +//.*", "")
            .replaceAll("(?s)kernel void plain.*", "");
    for (Matcher name = GLOBAL_NAME.matcher(source); name.find(); ) {
      for (int group = 1; group <= name.groupCount(); group++) {
        globals.add(name.group(group));
      }
    }
    // A variable of this name would hide the built-in function from the code that is added.
    globals.add("step");
    source = renamed(source);
  }

  static Draft.Part of(Dice dice, Recipes.Recipe recipe, int scale) {
    Mutant mutant = new Mutant(dice, recipe.design(), scale);
    return mutant.part(recipe.steps().applyAsInt(mutant));
  }

  private String renamed(String text) {
    return Pattern.compile("\\w+")
        .matcher(text)
        .replaceAll(word -> word.group() + (globals.contains(word.group()) ? suffix : ""));
  }

  private int find(String text, int from) {
    int at = source.indexOf(renamed(text), from);
    if (at < 0) {
      throw new IllegalStateException("the design no longer holds: " + text);
    }
    return at;
  }

  /** Replaces a text for good. A recipe does this, and sets its sizes, before any other change. */
  void replace(String text, String by) {
    find(text, 0);
    source = source.replace(renamed(text), renamed(by));
  }

  int size(String macro, Integer... choices) {
    int value = dice.oneOf(choices);
    find("#define " + macro, 0);
    source = source.replaceFirst("(#define " + renamed(macro) + ") .*", "$1 " + value);
    return value;
  }

  /** Sometimes puts one of the other texts in the place of the first. */
  void vary(String text, String... others) {
    int at = find(text, 0);
    if (dice.chance(40)) {
      change(at, at + renamed(text).length(), Code.of("$", renamed(dice.oneOf(others))));
    }
  }

  private void change(int start, int end, Code code) {
    edit(start, end, code.or(List.of(Code.of("$", source.substring(start, end)))));
  }

  /** An edit that touches an earlier one is dropped. */
  private boolean edit(int start, int end, Code code) {
    Map.Entry<Integer, Edit> before = edits.floorEntry(end);
    boolean free = before == null || before.getValue().end < start;
    if (free) {
      edits.put(start, new Edit(end, code));
    }
    return free;
  }

  /**
   * Sometimes adds random code with state of its own after a statement of a kernel.
   *
   * @param passes a bound on how often the statement runs
   * @param target what the code may change, to any value in its range
   */
  void inject(String kernel, String statement, int passes, Place target) {
    int start = source.indexOf("{\n", find("kernel void " + kernel + "(", 0)) + 2;
    int end = find(statement, start) + renamed(statement).length();
    if (dice.chance(40)) {
      return;
    }
    dice.keepFeatures(dice.oneOf(35, 60, 100));
    Scope outer = library.scope();
    Scope control = outer.inner();
    Place tick = control.add(Place.value(dice.name("t"), Type.INT, Range.of(0, passes)));
    Computation computation = new Computation(outer, control, tick, dice.between(0, 2));
    Scope scope = control.inner();
    scope.add(target.readOnly());
    Code body = computation.body(scope, dice.between(0, 3), false);
    Place scalar = dice.among(target.scalars());
    Code result = Code.of("$ = $;\n", scalar.code(), Digest.into(scalar, scope.last()));
    if (dice.chance(40)) {
      result = Code.of("if ($) $", new Expressions(scope).test(1).code(), result);
    }
    Code declarations =
        Code.of(
            "$$",
            Code.of("int $ = 0;\n", tick.code()).declaring(tick.root()),
            computation.declarations());
    if (edit(start, start, declarations)) {
      change(
          end,
          end,
          Code.of("\n{\n$$$$++;\n}", body, result, computation.lateSteps(scope), tick.code()));
    }
  }

  String buffer(Scalar type, int lanes, int elements, IntFunction<Number> values) {
    Buffer buffer = Buffer.of(dice.name("buffer"), type, lanes, elements, values);
    buffers.add(buffer);
    return buffer.name();
  }

  /** Returns a buffer of random numbers. Those that are no integers are at most 1 in size. */
  String input(Scalar type, int lanes, int elements) {
    return buffer(
        type,
        lanes,
        elements,
        type.isFloating() ? i -> dice.between(-999, 999) / 999.0 : Inputs.of(dice, type));
  }

  String output(Scalar type, int lanes, int elements) {
    return buffer(type, lanes, elements, i -> 0);
  }

  /** A string among the arguments names a buffer. */
  Call call(String kernel, Object... values) {
    String name = renamed(kernel);
    List<Call.Argument> arguments = new ArrayList<>();
    // Shrinking removes no parameter of a design, so the kernel's name may stand for theirs.
    for (Object value : values) {
      arguments.add(
          value instanceof String buffer
              ? new Call.Memory(name, buffer)
              : value instanceof Integer whole
                  ? new Call.Value(name, Scalar.INT, BigInteger.valueOf(whole))
                  : new Call.Value(name, Scalar.FLOAT, (Float) value));
    }
    kernels.add(name);
    return new Call(name, Call.Kind.FINITE, arguments, List.of(), List.of());
  }

  static Call over(Call call, int global, Integer... group) {
    return new Call(call.kernel(), call.kind(), call.arguments(), List.of(global), List.of(group));
  }

  static Call as(Call.Kind kind, Call call, Integer... units) {
    return new Call(call.kernel(), kind, call.arguments(), List.of(units), List.of());
  }

  void launch(Call... calls) {
    pipelines.add(List.of(calls));
  }

  private void respell() {
    int percent = dice.oneOf(0, 15, 40);
    for (Matcher loop = COUNTING_LOOP.matcher(source); loop.find(); ) {
      String i = loop.group(1);
      if (dice.chance(percent)) {
        change(loop.start(2), loop.end(2), Code.of("!="));
      }
      if (dice.chance(percent)) {
        change(
            loop.start(3),
            loop.end(3),
            Code.of(dice.oneOf("++" + i, i + " += 1", i + " = " + i + " + 1")));
      }
    }
    Matcher hint =
        Pattern.compile(
                "(?m)^#pragma (unroll|ivdep|loop_coalesce).*|restrict |(?<=depth\\()\\d+(?=\\))")
            .matcher(source);
    while (hint.find()) {
      if (dice.chance(percent)) {
        change(
            hint.start(),
            hint.end(),
            Code.of(hint.group().matches("\\d+") ? "" + dice.oneOf(64, 100, 4096) : ""));
      }
    }
  }

  private Draft.Part part(int capacity) {
    respell();
    List<Object> pieces = new ArrayList<>(List.of(library.code()));
    int at = 0;
    for (Map.Entry<Integer, Edit> edit : edits.entrySet()) {
      pieces.add(source.substring(at, edit.getKey()));
      pieces.add(edit.getValue().code);
      at = edit.getValue().end;
    }
    pieces.add(source.substring(at));
    boolean once =
        pipelines.size() > 1
            || pipelines.get(0).stream().anyMatch(call -> call.kind() == Call.Kind.WAITING);
    int times = !once && dice.chance(Feature.SEVERAL_LAUNCHES, 60) ? Recipes.MOST_LAUNCHES : 1;
    List<Launch> launches =
        pipelines.stream().map(calls -> new Launch(calls, times, true)).toList();
    return new Draft.Part(
        Code.all(pieces), new Job(kernels, buffers, launches, times * capacity), List::of);
  }
}
