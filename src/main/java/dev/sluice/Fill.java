package dev.sluice;

import dev.sluice.error.UsageException;
import dev.sluice.internal.memory.Region;
import dev.sluice.internal.order.Task;
import dev.sluice.internal.runtime.Engine;
import dev.sluice.internal.runtime.launch.Numbers;
import dev.sluice.type.ElementType;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;

/** Sets every element of a buffer or slice to one value. */
public final class Fill extends Command {
  private final Engine engine;
  private final Region region;
  private final byte[] pattern;

  Fill(Engine engine, DeviceBuffer<?> buffer, Number[] value) {
    this.engine = engine;
    ElementType<?> type = buffer.type();
    if (!type.fields().isEmpty()) {
      throw new UsageException(
          "a fill takes numbers, so it cannot set "
              + buffer
              + "; fill as(UCHAR) of it to clear it");
    }
    region = buffer.region();
    Object element =
        value.length != 1
            ? value
            : type.width() == 1 ? value[0] : Collections.nCopies(type.width(), value[0]).toArray();
    pattern =
        Numbers.encode(type, element)
            .orElseThrow(
                () ->
                    new UsageException(
                        "cannot fill "
                            + buffer
                            + " with "
                            + Arrays.toString(value)
                            + ", which does not fit "
                            + type));
  }

  @Override
  Engine engine() {
    return engine;
  }

  @Override
  void check() {
    engine.bufferRules().requireOwn(region, "the buffer to fill");
  }

  @Override
  List<Task> submit() {
    return List.of(engine.copies().fill(region, pattern));
  }
}
