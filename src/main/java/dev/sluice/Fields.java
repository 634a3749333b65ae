package dev.sluice;

import dev.sluice.error.UsageException;
import dev.sluice.internal.memory.Rows;
import dev.sluice.internal.runtime.argument.Numbers;
import dev.sluice.type.ElementType;
import dev.sluice.type.StructField;

/** Finds one field in all structs of a buffer. */
final class Fields {
  private Fields() {}

  static Rows column(DeviceBuffer<?> buffer, String path, ElementType<?> wanted) {
    ElementType<?> holder = buffer.type();
    long offset = 0;
    long length = 1;
    for (String name : path.split("\\.", -1)) {
      StructField field =
          length > 1
              ? null
              : holder.fields().stream()
                  .filter(own -> own.name().equals(name))
                  .findFirst()
                  .orElse(null);
      if (field == null) {
        throw new UsageException(
            holder
                + (length > 1 ? "[" + length + "]" : "")
                + " has no field '"
                + name
                + "'"
                + (length > 1 ? "" : "; it has " + holder.fields()));
      }
      offset += field.offset();
      length = field.length();
      holder = field.type();
    }
    if (!Numbers.alike(holder, wanted)) {
      throw new UsageException(
          buffer.type() + "." + path + " holds " + holder + ", and not " + wanted);
    }
    return Rows.in(
        buffer.region(),
        offset,
        new long[] {length * holder.bytes(), buffer.size(), 1},
        buffer.type().bytes(),
        buffer.region().bytes());
  }
}
