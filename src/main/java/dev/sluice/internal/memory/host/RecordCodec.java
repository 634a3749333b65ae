package dev.sluice.internal.memory.host;

import static java.util.Objects.requireNonNull;

import dev.sluice.error.SluiceException;
import dev.sluice.error.UsageException;
import dev.sluice.type.ElementType;
import dev.sluice.type.StructField;
import java.lang.reflect.Array;
import java.lang.reflect.Constructor;
import java.lang.reflect.InaccessibleObjectException;
import java.lang.reflect.Method;
import java.lang.reflect.RecordComponent;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Converts one record to its struct and back. */
final class RecordCodec {
  private static final ClassValue<RecordCodec> CODECS =
      new ClassValue<>() {
        @Override
        protected RecordCodec computeValue(Class<?> record) {
          return new RecordCodec(record);
        }
      };

  /** A component. {@code entries} is the length of its Java array. */
  private record Part(
      StructField field, Method accessor, int entries, @Nullable RecordCodec inner) {
    boolean isArray() {
      return accessor.getReturnType().isArray();
    }

    int offset(int entry) {
      ElementType<?> type = field.type();
      return field.offset()
          + entry / type.width() * type.bytes()
          + entry % type.width() * type.component().bytes();
    }

    Object of(Object record) {
      try {
        return accessor.invoke(record);
      } catch (ReflectiveOperationException e) {
        throw failed(accessor, e);
      }
    }
  }

  private final List<Part> parts = new ArrayList<>();
  private final Constructor<?> constructor;

  private RecordCodec(Class<?> record) {
    RecordComponent[] components = record.getRecordComponents();
    try {
      constructor =
          record.getDeclaredConstructor(
              Stream.of(components).map(RecordComponent::getType).toArray(Class<?>[]::new));
      constructor.setAccessible(true);
      for (StructField field : ElementType.of(record.asSubclass(Record.class)).fields()) {
        Method accessor = components[parts.size()].getAccessor();
        accessor.setAccessible(true);
        parts.add(
            new Part(
                field,
                accessor,
                field.length() * field.type().width(),
                field.type().fields().isEmpty() ? null : of(field.type())));
      }
    } catch (NoSuchMethodException | InaccessibleObjectException e) {
      throw new UsageException(
          "Sluice cannot reach "
              + record.getName()
              + "; open its package to the module dev.sluice");
    }
  }

  static RecordCodec of(ElementType<?> struct) {
    return CODECS.get(struct.arrayType().getComponentType());
  }

  /** Returns the path to what cannot be encoded, and why; or no text. */
  String fault(@Nullable Object record) {
    if (record == null) {
      return " is null";
    }
    for (Part part : parts) {
      String fault =
          part.accessor.getReturnType().isPrimitive() ? "" : fault(part, part.of(record));
      if (!fault.isEmpty()) {
        return "." + part.field.name() + fault;
      }
    }
    return "";
  }

  private static String fault(Part part, @Nullable Object value) {
    if (value == null || !part.isArray()) {
      return value == null ? " is null" : requireNonNull(part.inner).fault(value);
    }
    if (Array.getLength(value) != part.entries) {
      return " has "
          + Array.getLength(value)
          + " entries, but "
          + part.field
          + " needs "
          + part.entries;
    }
    for (int i = 0; part.inner != null && i < part.entries; i++) {
      String fault = part.inner.fault(Array.get(value, i));
      if (!fault.isEmpty()) {
        return "[" + i + "]" + fault;
      }
    }
    return "";
  }

  void put(Object record, ByteBuffer out, int start) {
    for (Part part : parts) {
      Object value = part.of(record);
      for (int i = 0; i < part.entries; i++) {
        put(part, part.isArray() ? Array.get(value, i) : value, out, start + part.offset(i));
      }
    }
  }

  private static void put(Part part, Object value, ByteBuffer out, int at) {
    if (part.inner != null) {
      part.inner.put(value, out, at);
    } else if (value instanceof Float number) {
      if (part.field.type().component() == ElementType.HALF) {
        out.putShort(at, Half.fromFloat(number));
      } else {
        out.putFloat(at, number);
      }
    } else if (value instanceof Integer number) {
      out.putInt(at, number);
    } else if (value instanceof Double number) {
      out.putDouble(at, number);
    } else if (value instanceof Long number) {
      out.putLong(at, number);
    } else if (value instanceof Short number) {
      out.putShort(at, number);
    } else {
      out.put(at, value instanceof Boolean truth ? (byte) (truth ? 1 : 0) : (Byte) value);
    }
  }

  Object get(ByteBuffer in, int start) {
    Object[] values = new Object[parts.size()];
    for (int p = 0; p < values.length; p++) {
      Part part = parts.get(p);
      values[p] =
          part.isArray()
              ? Array.newInstance(part.accessor.getReturnType().getComponentType(), part.entries)
              : get(part, in, start + part.offset(0));
      for (int i = 0; part.isArray() && i < part.entries; i++) {
        Array.set(values[p], i, get(part, in, start + part.offset(i)));
      }
    }
    try {
      return constructor.newInstance(values);
    } catch (ReflectiveOperationException e) {
      throw failed(constructor, e);
    }
  }

  private static Object get(Part part, ByteBuffer in, int at) {
    if (part.inner != null) {
      return part.inner.get(in, at);
    }
    if (part.accessor.getReturnType() == boolean.class) {
      return in.get(at) != 0;
    }
    ElementType<?> scalar = part.field.type().component();
    boolean floating = scalar.arrayType() == float[].class || scalar == ElementType.DOUBLE;
    return switch (scalar.bytes()) {
      case 1 -> (Object) in.get(at);
      case 2 -> floating ? (Object) Half.toFloat(in.getShort(at)) : (Object) in.getShort(at);
      case 4 -> floating ? (Object) in.getFloat(at) : (Object) in.getInt(at);
      default -> floating ? (Object) in.getDouble(at) : (Object) in.getLong(at);
    };
  }

  private static SluiceException failed(Object member, ReflectiveOperationException e) {
    Throwable cause = Objects.requireNonNullElse(e.getCause(), e);
    return new SluiceException(member + " threw " + cause, cause);
  }
}
