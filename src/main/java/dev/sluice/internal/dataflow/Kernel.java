package dev.sluice.internal.dataflow;

import dev.sluice.error.UsageException;
import dev.sluice.internal.build.Lowering;
import dev.sluice.internal.build.Signature;
import dev.sluice.internal.driver.Device;
import dev.sluice.internal.driver.DeviceKernel;
import dev.sluice.internal.driver.KernelValue;
import dev.sluice.internal.driver.Range;
import dev.sluice.internal.lang.Builtins;
import dev.sluice.internal.lang.Layout;
import dev.sluice.internal.lang.Printer;
import dev.sluice.internal.lang.Space;
import dev.sluice.internal.lang.Type;
import dev.sluice.internal.lower.GridSchedule;
import dev.sluice.internal.lower.Phases;
import dev.sluice.internal.lower.WorkGroupFunctions;
import dev.sluice.internal.memory.HostData;
import dev.sluice.internal.memory.Image;
import dev.sluice.internal.memory.Region;
import dev.sluice.type.ElementType;
import dev.sluice.type.Feature;
import dev.sluice.type.Sampler;
import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A kernel of a loaded program. It checks arguments and ranges before the driver sees them.
 * Immutable.
 */
public final class Kernel {
  /** A request for local memory, in elements of the parameter's type or in bytes. */
  public record LocalRequest(long count, boolean inBytes) {}

  final LoadedProgram program;
  final Signature signature;

  /** The names of the parameters that the passes have added. */
  final List<String> hidden;

  final Phases.@Nullable Phased phased;
  final @Nullable SplitRun split;
  final boolean usesChannels;
  final String taskName;
  private final List<Optional<ElementType<?>>> elementTypes;
  private final Device device;
  private volatile @Nullable DeviceKernel compiled;
  private volatile long maxGroupSize;

  Kernel(LoadedProgram program, Signature signature, List<String> hidden) {
    this.program = program;
    this.signature = signature;
    this.hidden = hidden;
    device = program.engine.context.device();
    Lowering lowering = program.built.lowering();
    phased = lowering == null ? null : lowering.phased().get(name());
    GridSchedule schedule = lowering == null ? null : lowering.schedules().get(name());
    split = schedule == null ? null : new SplitRun(this, schedule);
    usesChannels = program.built.usesChannels(name());
    taskName = "kernel " + name();
    elementTypes =
        signature.parameters().stream()
            .map(parameter -> Numbers.elementType(element(parameter.type())))
            .toList();
  }

  /** Returns the type of a value, or of what a buffer or pipe holds. */
  private static Type element(Type type) {
    Type held =
        type.isPointer()
            ? type.pointee().innermost()
            : type.bare() instanceof Type.Pipe pipe ? pipe.packet() : type;
    return Builtins.atomicValue(held).orElse(held);
  }

  public String name() {
    return signature.name();
  }

  public Signature signature() {
    return signature;
  }

  public LoadedProgram program() {
    return program;
  }

  boolean isStage() {
    return usesChannels && program.built.replaces(Feature.CHANNELS);
  }

  DeviceKernel compiled() {
    DeviceKernel kernel = compiled;
    if (kernel == null) {
      kernel = program.deviceKernel(name());
      compiled = kernel;
    }
    return kernel;
  }

  public UsageException mistake(String what) {
    return new UsageException(signature + ": " + what);
  }

  public int indexOf(String parameter) {
    for (int i = 0; i < signature.parameters().size(); i++) {
      if (signature.parameters().get(i).name().equals(parameter)) {
        return i;
      }
    }
    throw mistake("there is no parameter '" + parameter + "'");
  }

  /** Checks what the user gives for a parameter. */
  public Argument check(int index, @Nullable Object given) {
    if (index < 0 || index >= elementTypes.size()) {
      throw mistake("there is no parameter " + index + "; they are counted from 0");
    }
    Signature.Parameter parameter = signature.parameters().get(index);
    Type type = parameter.type();
    boolean unknown = type.equals(Type.UNKNOWN);
    Argument argument = null;
    if (given instanceof Argument.Buffer buffer) {
      if ((unknown || (type.isPointer() && type.pointee().space() != Space.LOCAL))
          && holds(index, buffer.type(), buffer.region().bytes(), true)) {
        argument = checked(parameter, buffer);
      }
    } else if (given instanceof PipeState pipe) {
      if (pipe.engine != program.engine) {
        throw mistake("the pipe for '" + parameter.name() + "' belongs to another Sluice");
      }
      argument =
          (unknown || type.bare() instanceof Type.Pipe)
                  && holds(index, pipe.type(), pipe.type().bytes(), false)
              ? pipe
              : null;
    } else if (given instanceof Image image) {
      argument = ImageArguments.image(this, parameter, image);
    } else if (given instanceof Sampler sampler) {
      argument = ImageArguments.sampler(this, parameter, sampler);
    } else if (given instanceof LocalRequest request) {
      argument =
          unknown || type.pointee().space() == Space.LOCAL ? local(parameter, request) : null;
    } else if (given != null && !type.isPointer() && !(type.bare() instanceof Type.Pipe)) {
      argument =
          copied(index, given)
              .map(bytes -> new Argument.Value(new KernelValue.Bytes(bytes)))
              .orElse(null);
    }
    if (argument == null) {
      throw mistake(
          "'" + parameter.name() + "' needs " + wanted(type) + ", but got " + describe(given));
    }
    return argument;
  }

  /** Memory of numbers may stand for structs, and its layout is then the user's to match. */
  private boolean holds(int index, ElementType<?> given, long bytes, boolean many) {
    Type element = element(signature.parameters().get(index).type());
    Optional<String> difference = Structs.mismatch(element, given);
    if (difference.isPresent()) {
      throw mistake("for '" + signature.parameters().get(index).name() + "', " + difference.get());
    }
    Optional<ElementType<?>> wanted = elementTypes.get(index);
    if (wanted.isPresent()) {
      return Numbers.alike(wanted.get(), given)
          || (wanted.get() == ElementType.HALF
              && given.arrayType() == short[].class
              && given.width() == 1);
    }
    return many || Layout.of(element).map(layout -> layout.size() == bytes).orElse(true);
  }

  private Argument checked(Signature.Parameter parameter, Argument.Buffer buffer) {
    Region region = buffer.region();
    if (region.allocation().order() != program.engine.order()
        || region.allocation().resource().isClosed()) {
      program.engine.requireOwn(region, signature + ": the buffer for '" + parameter.name() + "'");
    }
    Optional<String> unfit = program.engine.unfitForKernels(region);
    if (unfit.isPresent()) {
      throw mistake("'" + parameter.name() + "' " + unfit.get());
    }
    if (parameter.type().pointee().space() == Space.CONSTANT
        && region.bytes() > device.constantMemory()) {
      throw mistake(
          "'"
              + parameter.name()
              + "' gets "
              + region.bytes()
              + " bytes, but the device has "
              + device.constantMemory()
              + " bytes of constant memory; make it 'global const'");
    }
    return buffer;
  }

  private Argument local(Signature.Parameter parameter, LocalRequest request) {
    Type element = parameter.type().pointee();
    long size =
        request.inBytes || element.isVoid()
            ? 1
            : Layout.of(element)
                .orElseThrow(
                    () ->
                        mistake(
                            "the size of an element of '"
                                + parameter.name()
                                + "' is not known; give its local memory in bytes"))
                .size();
    return new Argument.Value(
        new KernelValue.Local(
            Math.min(request.count, Long.MAX_VALUE / 1024 / Math.max(1, size)) * size));
  }

  private Optional<byte[]> copied(int index, Object given) {
    Type type = signature.parameters().get(index).type();
    if (elementTypes.get(index).isPresent()) {
      return Numbers.encode(elementTypes.get(index).get(), given);
    }
    if (given instanceof Record record && (type.isStruct() || type.equals(Type.UNKNOWN))) {
      ElementType<?> struct = ElementType.of(record.getClass());
      Object[] one = (Object[]) HostData.newArray(struct, 1);
      one[0] = record;
      return holds(index, struct, struct.bytes(), false)
          ? Optional.of(HostData.of(struct, one).encoded().array())
          : Optional.empty();
    }
    if (given instanceof ByteBuffer || given instanceof byte[]) {
      ByteBuffer source =
          given instanceof ByteBuffer buffer ? buffer.duplicate() : ByteBuffer.wrap((byte[]) given);
      byte[] bytes = new byte[source.remaining()];
      source.get(bytes);
      return Optional.of(bytes)
          .filter(
              any ->
                  type.equals(Type.UNKNOWN)
                      || Layout.of(type)
                          .filter(layout -> layout.size() == bytes.length)
                          .isPresent());
    }
    // With no type to go by, a number keeps its own.
    String own =
        given instanceof Integer
            ? "int"
            : given instanceof Byte
                ? "char"
                : given.getClass().getSimpleName().toLowerCase(Locale.ROOT);
    return type.equals(Type.UNKNOWN)
        ? ElementType.named(own).flatMap(element -> Numbers.encode(element, given))
        : Optional.empty();
  }

  private static String wanted(Type type) {
    Type element = element(type).unqualified();
    String name =
        Printer.type(element)
            + (element instanceof Type.Alias && element.scalar() != Type.Scalar.VOID
                ? " (" + Printer.type(element.bare()) + ")"
                : "");
    if (type.isPointer()) {
      return type.pointee().space() == Space.LOCAL
          ? "local memory (LocalMemory.elements(count), or local[COUNT])"
          : "a buffer of " + name;
    }
    if (type.bare() instanceof Type.Pipe) {
      return "a pipe of " + name;
    }
    return element.lanes() > 1
        ? "an array of the " + element.lanes() + " components of a " + name
        : element.isStruct()
            ? "a record, or the "
                + Layout.of(element).map(Layout::size).orElse(0L)
                + " bytes of a "
                + name
            : element.bare() instanceof Type.Opaque opaque
                ? switch (opaque.name()) {
                  case "image2d_t" -> "a DeviceImage of 2 dimensions";
                  case "image3d_t" -> "a DeviceImage of 3 dimensions";
                  case "sampler_t" -> "a Sampler";
                  default -> name + ", which Sluice cannot pass";
                }
                : "a number that fits " + name;
  }

  private static String describe(@Nullable Object given) {
    if (given == null || given instanceof Argument || given instanceof Image) {
      return String.valueOf(given);
    }
    if (given.getClass().isArray()) {
      return "a "
          + given.getClass().getComponentType()
          + "["
          + Array.getLength(given)
          + "] (upload an array to make a buffer of it)";
    }
    return given instanceof LocalRequest
        ? "local memory"
        : given instanceof Number ? "the number " + given : "a " + given.getClass().getSimpleName();
  }

  /** Checks a whole call. */
  public Launch launch(List<@Nullable Argument> arguments, Range range) {
    List<Argument> given = new ArrayList<>(arguments.size());
    long local = signature.localBytes();
    for (int i = 0; i < arguments.size(); i++) {
      Argument argument = arguments.get(i);
      if (argument == null) {
        throw mistake("no argument was given for '" + signature.parameters().get(i).name() + "'");
      }
      local +=
          argument instanceof Argument.Value value
                  && value.value() instanceof KernelValue.Local piece
              ? piece.bytes()
              : 0;
      given.add(argument);
    }
    if (!isStage()) {
      // A kernel that the driver lacks is refused here, before it can spoil a buffer.
      compiled();
    }
    Launch launch = new Launch(this, given, checked(range));
    local +=
        hidden.contains(WorkGroupFunctions.SCRATCH)
            ? WorkGroupFunctions.scratchBytes(launch.range().groupItems())
            : 0;
    if (local > 0
        && local > (isStage() || phased != null ? device.maxAllocation() : device.localMemory())) {
      throw mistake(
          "it wants "
              + local
              + " bytes of local memory, but "
              + device.name()
              + " has "
              + device.localMemory()
              + " bytes");
    }
    return launch;
  }

  private Range checked(Range asked) {
    List<Long> required = signature.requiredGroup();
    int dimensions = asked.global().size();
    if ((!asked.group().isEmpty() && asked.group().size() != dimensions)
        || (!asked.offset().isEmpty() && asked.offset().size() != dimensions)) {
      throw mistake(
          "the range "
              + Range.format(asked.global())
              + " has "
              + dimensions
              + " dimension(s), and its group size and offset must have as many");
    }
    Range range =
        asked.group().isEmpty() && !required.isEmpty()
            ? asked.withGroup(required.subList(0, dimensions))
            : asked;
    if (!required.isEmpty()
        && !required.equals(List.of(range.groupSize(0), range.groupSize(1), range.groupSize(2)))) {
      throw mistake(
          "it requires the group size "
              + Range.format(required)
              + ", but got "
              + Range.format(range.group()));
    }
    if (signature.singleItem() && range.items() > 1) {
      throw mistake(
          "it has max_global_work_dim(0), so it runs as one work-item, but the range is "
              + Range.format(range.global()));
    }
    for (int d = 0; d < range.group().size(); d++) {
      if (range.size(d) % range.groupSize(d) != 0 && !program.allowsNonUniformGroups()) {
        throw mistake(
            "the group size "
                + Range.format(range.group())
                + " does not divide the range "
                + Range.format(range.global())
                + "; round the range up, and let the extra work-items do nothing");
      }
      if (!isStage()
          && (range.groupSize(d) > device.maxItems(d) || range.groupItems() > maxGroupSize())) {
        throw mistake(
            "the group size "
                + Range.format(range.group())
                + " is too large: this kernel can have "
                + maxGroupSize()
                + " work-items in a group, and "
                + device.maxItems(d)
                + " in dimension "
                + d);
      }
    }
    // These forms lay out memory by the group, so the driver cannot be left to choose.
    return isStage()
        ? range.grouped(1)
        : phased != null || hidden.contains(WorkGroupFunctions.SCRATCH)
            ? range.grouped(Math.min(256, maxGroupSize()))
            : range;
  }

  private long maxGroupSize() {
    if (maxGroupSize == 0) {
      maxGroupSize = compiled().maxGroupSize();
    }
    return maxGroupSize;
  }
}
