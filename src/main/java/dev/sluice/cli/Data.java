package dev.sluice.cli;

import static java.util.Objects.requireNonNull;

import dev.sluice.DeviceBuffer;
import dev.sluice.Pipe;
import dev.sluice.Sluice;
import dev.sluice.Tap;
import dev.sluice.Workbench;
import dev.sluice.error.UsageException;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.syntax.Printer;
import dev.sluice.internal.memory.host.HostData;
import dev.sluice.internal.runtime.argument.Numbers;
import dev.sluice.type.ElementType;
import java.io.IOException;
import java.io.PrintWriter;
import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The buffers, pipes, taps and feeds of one run, by name. */
final class Data {
  private static final Pattern SIZED = Pattern.compile("\\s*(\\w+)\\s*\\[\\s*(\\d{1,18})\\s*]\\s*");
  private static final Pattern LISTED = Pattern.compile("\\s*(\\w+)\\s*:(.*)", Pattern.DOTALL);

  private static final String FEED = "--feed ";

  private final Map<String, Function<Sluice, Object>> recipes = new LinkedHashMap<>();
  private final Map<String, Object> made = new HashMap<>();
  private final Map<String, List<Long>> shapes = new HashMap<>();

  /** The buffers and pipes of structs, which the device holds as plain bytes. */
  private final Map<String, StructText> structs = new HashMap<>();

  /** The struct that a kernel takes each name for. */
  private final Map<String, Type> takenAs = new HashMap<>();

  private final Set<String> records = new HashSet<>();
  private final Supplier<Unit> program;

  /**
   * The elements of each tapped channel, and of each fed one. The values of a feed are a buffer
   * under {@link #FEED} and its name.
   */
  private final Map<String, ElementType<?>> taps = new LinkedHashMap<>();

  private final Map<String, Type> feeds = new LinkedHashMap<>();

  /** Reads the flags' values, and the files that they name. It needs no device yet. */
  Data(List<String> buffers, List<String> pipes, Supplier<Unit> program) throws IOException {
    this.program = program;
    for (String flag : buffers) {
      String[] parts = split("--buffer", flag);
      add(parts[0], buffer("--buffer " + parts[0], parts[0], parts[1]));
    }
    for (String flag : pipes) {
      String[] parts = split("--pipe", flag);
      Matcher sized = SIZED.matcher(parts[1]);
      long packets = sized.matches() ? Long.parseLong(sized.group(2)) : 0;
      if (packets < 1 || packets > 1 << 30) {
        throw new WrongUsage(
            "--pipe " + flag + ": expected NAME=TYPE[PACKETS], with 1 to 2^30 packets");
      }
      ElementType<?> type =
          struct(parts[0], sized.group(1))
              .<ElementType<?>>map(Data::packet)
              .orElseGet(() -> type(sized.group(1)));
      add(parts[0], cl -> cl.pipe(type, (int) packets));
    }
  }

  static String[] split(String flag, String value) {
    String[] parts = value.split("=", 2);
    if (parts.length < 2
        || !(flag.equals("--save") || parts[0].matches("[A-Za-z_]\\w*"))
        || parts[1].isEmpty()) {
      throw new WrongUsage(flag + " " + value + ": expected NAME=...");
    }
    return parts;
  }

  private void add(String name, Function<Sluice, Object> recipe) {
    if (recipes.put(name, recipe) != null) {
      throw new WrongUsage("'" + name + "' is given twice");
    }
  }

  void addTap(String channel, Type element) {
    if (recipes.containsKey(channel)) {
      throw new WrongUsage("'" + channel + "' names both a tap and a buffer or pipe");
    }
    if (element.isStruct()) {
      structs.put(channel, StructText.of(element));
    }
    taps.put(channel, element.isStruct() ? ElementType.UCHAR : numbers(channel, element));
  }

  private static ElementType<?> numbers(String channel, Type element) {
    return Numbers.elementType(element)
        .orElseThrow(
            () ->
                new WrongUsage(
                    "the command line cannot spell the "
                        + Printer.type(element)
                        + " that '"
                        + channel
                        + "' carries"));
  }

  void addFeed(String channel, Type element, String values) throws IOException {
    String name = FEED + channel;
    if (element.isStruct()) {
      takenAs.put(name, element);
    }
    add(name, buffer(name, name, values));
    StructText given = structs.get(name);
    if (given != null
        ? !Types.same(given.type(), element)
        : element.isStruct() != records.contains(name)) {
      throw new WrongUsage(
          name
              + ": the channel carries "
              + Printer.type(element)
              + ", and the values are "
              + (given != null
                  ? "of " + given.name()
                  : records.contains(name) ? "records" : "plain numbers"));
    }
    feeds.put(channel, element);
  }

  /** Puts the taps on their channels. */
  void tap(Workbench bench) {
    taps.forEach((channel, type) -> made.put(channel, bench.tap(channel, type)));
  }

  /** Sends each feed's values once. Plain numbers serve as the vectors that a channel carries. */
  void feed(Workbench bench) {
    feeds.forEach(
        (channel, element) -> {
          DeviceBuffer<?> values = (DeviceBuffer<?>) get(FEED + channel);
          ElementType<?> wanted = element.isStruct() ? values.type() : numbers(channel, element);
          boolean asVectors =
              wanted.width() > 1
                  && wanted.width() != 3
                  && Numbers.alike(wanted.component(), values.type());
          try {
            DeviceBuffer<?> elements = asVectors ? values.as(wanted) : values;
            feed(bench, channel, elements);
          } catch (UsageException e) {
            throw new WrongUsage(FEED + channel + ": " + e.getMessage());
          }
        });
  }

  private static <A> void feed(Workbench bench, String channel, DeviceBuffer<A> values) {
    bench.feed(channel, values.type(), values.read());
  }

  boolean isTap(String name) {
    return taps.containsKey(name);
  }

  private static ElementType<?> type(String name) {
    return ElementType.named(name)
        .orElseThrow(
            () ->
                new WrongUsage(
                    "'"
                        + name
                        + "' is no element type; use an OpenCL name such as uint or float4, or that"
                        + " of a struct of the program"));
  }

  /** Notes that a buffer or pipe holds structs, if a type's name is that of one. */
  private Optional<StructText> struct(String name, String type) {
    Optional<StructText> struct =
        ElementType.named(type).isPresent()
            ? Optional.empty()
            : StructText.named(program.get(), type);
    struct.ifPresent(found -> structs.put(name, found));
    return struct;
  }

  private static ElementType<?> packet(StructText struct) {
    return Stream.of("uchar", "ushort", "uint", "ulong", "ulong2", "ulong4", "ulong8", "ulong16")
        .<ElementType<?>>map(Data::type)
        .filter(type -> type.bytes() == struct.bytes())
        .findFirst()
        .orElseThrow(
            () ->
                new WrongUsage(
                    "--pipe takes a struct of 1, 2, 4 and so on up to 128 bytes, but a "
                        + struct.name()
                        + " has "
                        + struct.bytes()));
  }

  private static Function<Sluice, Object> upload(ByteBuffer bytes) {
    return cl -> cl.buffer(ElementType.UCHAR, bytes.limit()).write(0, bytes);
  }

  /** Returns the struct that a parameter is, and notes what a buffer for it holds. */
  Optional<StructText> parameter(String kernel, int index, String argument) {
    Type type =
        program
            .get()
            .routine(kernel)
            .filter(routine -> index < routine.parameters().size())
            .map(routine -> routine.parameters().get(index).type())
            .orElse(Type.UNKNOWN);
    if (type.pointee().isStruct()) {
      takenAs.putIfAbsent(argument, type.pointee());
    }
    return type.isStruct() ? Optional.of(StructText.of(type)) : Optional.empty();
  }

  /**
   * Returns whether a name stands for a file of records, whose struct only a kernel's parameter
   * tells.
   */
  boolean awaitsStruct(String name) {
    return records.contains(name);
  }

  private Function<Sluice, Object> buffer(String flag, String name, String text)
      throws IOException {
    Matcher sized = SIZED.matcher(text);
    Matcher listed = LISTED.matcher(text);
    Optional<StructText> struct =
        sized.matches()
            ? struct(name, sized.group(1))
            : listed.matches() && !text.endsWith(".npy")
                ? struct(name, listed.group(1))
                : Optional.empty();
    if (struct.isPresent()) {
      return sized.matches()
          ? cl ->
              cl.buffer(
                  ElementType.UCHAR,
                  Math.min(Long.parseLong(sized.group(2)), 1L << 42) * struct.get().bytes())
          : upload(struct.get().parse(listed.group(2)));
    }
    if (sized.matches()) {
      ElementType<?> type = type(sized.group(1));
      return cl -> cl.buffer(type, Long.parseLong(sized.group(2)));
    }
    if (listed.matches() && !text.endsWith(".npy")) {
      ElementType<?> type = type(listed.group(1));
      ByteBuffer bytes = values(flag, type, listed.group(2).split(",", -1));
      return cl -> cl.buffer(type, bytes.limit() / type.bytes()).write(0, bytes);
    }
    if (!Files.isRegularFile(Path.of(text))) {
      throw new WrongUsage(
          flag + "=" + text + ": expected TYPE[COUNT], TYPE:1,2,3 or an .npy file that exists");
    }
    Npy array = Npy.read(Path.of(text));
    shapes.put(name, array.shape());
    NpyRecords layout = array.records();
    if (layout != null) {
      records.add(name);
      return cl -> {
        StructText taken =
            StructText.of(
                Optional.ofNullable(takenAs.get(name))
                    .orElseThrow(
                        () ->
                            new WrongUsage(
                                text
                                    + " holds records, but no kernel takes '"
                                    + name
                                    + "' as a buffer of structs")));
        structs.put(name, taken);
        return upload(taken.from(text, layout, array.data())).apply(cl);
      };
    }
    return cl ->
        cl.buffer(array.type(), array.data().limit() / array.type().bytes()).write(0, array.data());
  }

  private static ByteBuffer values(String flag, ElementType<?> type, String[] words) {
    if (words.length % type.width() != 0) {
      throw new WrongUsage(flag + ": " + words.length + " numbers make no whole number of " + type);
    }
    ByteBuffer bytes =
        ByteBuffer.allocate(words.length / type.width() * type.bytes())
            .order(ByteOrder.nativeOrder());
    for (int i = 0; i < words.length; i++) {
      bytes.position(i / type.width() * type.bytes() + i % type.width() * type.component().bytes());
      NumberText.put(bytes, type, words[i], flag);
    }
    return bytes.clear();
  }

  void require(String name) {
    List<String> names =
        Stream.concat(
                recipes.keySet().stream().filter(known -> !known.startsWith(FEED)),
                taps.keySet().stream())
            .toList();
    if (!names.contains(name)) {
      throw new WrongUsage(
          "no --buffer, --pipe or --tap is named '"
              + name
              + "'"
              + (names.isEmpty() ? "" : "; there are: " + String.join(", ", names)));
    }
  }

  void create(Sluice cl) {
    recipes.forEach((name, recipe) -> made.put(name, recipe.apply(cl)));
  }

  Object get(String name) {
    return requireNonNull(made.get(name));
  }

  /**
   * NumPy has no vectors, so an array from a file serves as those that its last dimension spells.
   */
  Optional<DeviceBuffer<?>> asVectors(String name) {
    List<Long> shape = shapes.getOrDefault(name, List.of());
    if (shape.size() < 2
        || structs.containsKey(name)
        || shape.get(shape.size() - 1) == 3
        || !(get(name) instanceof DeviceBuffer<?> buffer)) {
      return Optional.empty();
    }
    return ElementType.named(
            buffer.type().component().name() + buffer.type().width() * shape.get(shape.size() - 1))
        .map(buffer::as);
  }

  private ElementType<?> typeOf(String name) {
    return isTap(name)
        ? requireNonNull(taps.get(name))
        : get(name) instanceof Pipe<?> pipe ? pipe.type() : ((DeviceBuffer<?>) get(name)).type();
  }

  private Object content(String name) {
    return requireNonNull(
        get(name) instanceof Tap<?> tap
            ? tap.read()
            : get(name) instanceof Pipe<?> pipe
                ? pipe.drain()
                : ((DeviceBuffer<?>) get(name)).read());
  }

  void print(String name, PrintWriter out) {
    Object content = content(name);
    out.print(name + " =");
    StructText struct = structs.get(name);
    if (struct != null) {
      struct.print(out, HostData.of(typeOf(name), content).encoded());
    } else {
      NumberText.print(out, typeOf(name), content);
    }
    out.println();
  }

  void save(String name, Path file) throws IOException {
    ElementType<?> type = typeOf(name);
    Object content = content(name);
    StructText struct = structs.get(name);
    if (struct != null) {
      ByteBuffer bytes = HostData.of(type, content).encoded();
      new Npy(
              type,
              shapes.getOrDefault(name, List.of((long) bytes.limit() / struct.bytes())),
              bytes)
          .write(file, struct.descr());
      return;
    }
    long elements = Array.getLength(content) / type.width();
    if (elements * type.bytes() > Integer.MAX_VALUE - 1024) {
      throw new WrongUsage("'" + name + "' is larger than the limit of 2 GiB for an .npy file");
    }
    // Only a file of complex numbers gives vectors and a shape.
    new Npy(
            shapes.containsKey(name) ? type : type.component(),
            shapes.getOrDefault(
                name,
                type.width() == 1 ? List.of(elements) : List.of(elements, (long) type.width())),
            HostData.of(type.component(), content).encoded())
        .write(file);
  }
}
