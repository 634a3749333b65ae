package dev.sluice.internal.runtime.launch;

import dev.sluice.internal.build.Signature;
import dev.sluice.internal.compiler.ast.Builtins;
import dev.sluice.internal.compiler.ast.Layout;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.language.Space;
import dev.sluice.internal.compiler.syntax.Printer;
import dev.sluice.internal.driver.KernelValue;
import dev.sluice.internal.memory.Image;
import dev.sluice.internal.memory.Region;
import dev.sluice.internal.memory.host.HostData;
import dev.sluice.internal.runtime.argument.Argument;
import dev.sluice.internal.runtime.argument.BufferRules;
import dev.sluice.internal.runtime.argument.Numbers;
import dev.sluice.internal.runtime.argument.Structs;
import dev.sluice.type.ElementType;
import dev.sluice.type.Sampler;
import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Checks what the user gives for each parameter of a kernel, before the driver sees it. Immutable.
 */
final class ArgumentCheck {
  private final Kernel kernel;
  private final BufferRules rules;
  private final Signature signature;
  private final List<Optional<ElementType<?>>> elementTypes;

  /** For each parameter, the class of numbers that need no conversion. */
  private final Class<?>[] exact;

  ArgumentCheck(Kernel kernel, BufferRules rules) {
    this.kernel = kernel;
    this.rules = rules;
    signature = kernel.signature;
    elementTypes =
        signature.parameters().stream()
            .map(parameter -> Numbers.elementType(element(parameter.type())))
            .toList();
    exact =
        signature.parameters().stream()
            .map(parameter -> Numbers.exactClass(parameter.type()))
            .toArray(Class<?>[]::new);
  }

  /** Returns the type of a value, or of what a buffer or pipe holds. */
  private static Type element(Type type) {
    Type held =
        type.isPointer()
            ? type.pointee().innermost()
            : type.bare() instanceof Type.Pipe pipe ? pipe.packet() : type;
    return Builtins.atomicValue(held).orElse(held);
  }

  Argument check(int index, @Nullable Object given) {
    if (index < 0 || index >= exact.length) {
      throw kernel.mistake("there is no parameter " + index + "; they are counted from 0");
    }
    return given != null && given.getClass() == exact[index]
        ? new Argument.Value(Numbers.exactly((Number) given))
        : converted(index, given);
  }

  private Argument converted(int index, @Nullable Object given) {
    Signature.Parameter parameter = signature.parameters().get(index);
    Type type = parameter.type();
    boolean unknown = type.equals(Type.UNKNOWN);
    Argument argument = null;
    if (given instanceof Argument.Buffer buffer) {
      if ((unknown || (type.isPointer() && type.pointee().space() != Space.LOCAL))
          && holds(index, buffer.type(), buffer.region().bytes(), true)) {
        argument = checked(parameter, buffer);
      }
    } else if (given instanceof Argument.Pipe pipe) {
      if (!pipe.belongsTo(kernel.order)) {
        throw kernel.mistake("the pipe for '" + parameter.name() + "' belongs to another Sluice");
      }
      argument =
          (unknown || type.bare() instanceof Type.Pipe)
                  && holds(index, pipe.type(), pipe.type().bytes(), false)
              ? pipe
              : null;
    } else if (given instanceof Image image) {
      argument = ImageArguments.image(kernel, rules, parameter, image);
    } else if (given instanceof Sampler sampler) {
      argument = ImageArguments.sampler(kernel, parameter, sampler);
    } else if (given instanceof Kernel.LocalRequest request) {
      argument =
          unknown || type.pointee().space() == Space.LOCAL ? local(parameter, request) : null;
    } else if (given != null && !type.isPointer() && !(type.bare() instanceof Type.Pipe)) {
      argument =
          copied(index, given)
              .map(bytes -> new Argument.Value(new KernelValue.Bytes(bytes)))
              .orElse(null);
    }
    if (argument == null) {
      throw kernel.mistake(
          "'" + parameter.name() + "' needs " + wanted(type) + ", but got " + describe(given));
    }
    return argument;
  }

  /** Memory of numbers may stand for structs, and its layout is then the user's to match. */
  private boolean holds(int index, ElementType<?> given, long bytes, boolean many) {
    Type element = element(signature.parameters().get(index).type());
    Optional<String> difference = Structs.mismatch(element, given);
    if (difference.isPresent()) {
      throw kernel.mistake(
          "for '" + signature.parameters().get(index).name() + "', " + difference.get());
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
    if (region.allocation().order() != kernel.order || region.allocation().resource().isClosed()) {
      rules.requireOwn(region, signature + ": the buffer for '" + parameter.name() + "'");
    }
    // With the source, Sluice can move a pointer, or knows whether to copy a slice back.
    Optional<String> unfit =
        rules.unfitForKernels(
            kernel.program.built().parsed().items().isEmpty() ? region : region.part(0, 0));

    if (unfit.isPresent()) {
      throw kernel.mistake("'" + parameter.name() + "' " + unfit.get());
    }
    if (parameter.type().pointee().space() == Space.CONSTANT
        && region.bytes() > kernel.context.device().constantMemory()) {
      throw kernel.mistake(
          "'"
              + parameter.name()
              + "' gets "
              + region.bytes()
              + " bytes, but the device has "
              + kernel.context.device().constantMemory()
              + " bytes of constant memory; make it 'global const'");
    }
    return buffer;
  }

  private Argument local(Signature.Parameter parameter, Kernel.LocalRequest request) {
    Type element = parameter.type().pointee();
    long size =
        request.inBytes() || element.isVoid()
            ? 1
            : Layout.of(element)
                .orElseThrow(
                    () ->
                        kernel.mistake(
                            "the size of an element of '"
                                + parameter.name()
                                + "' is not known; give its local memory in bytes"))
                .size();
    return new Argument.Value(
        new KernelValue.Local(
            Math.min(request.count(), Long.MAX_VALUE / 1024 / Math.max(1, size)) * size));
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
    return given instanceof Kernel.LocalRequest
        ? "local memory"
        : given instanceof Number ? "the number " + given : "a " + given.getClass().getSimpleName();
  }
}
