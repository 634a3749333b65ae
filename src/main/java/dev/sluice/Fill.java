package dev.sluice;

import dev.sluice.error.UsageException;
import dev.sluice.internal.driver.KernelValue;
import dev.sluice.internal.memory.Copies;
import dev.sluice.internal.memory.Region;
import dev.sluice.internal.order.Access;
import dev.sluice.internal.order.Task;
import dev.sluice.internal.runtime.Footprint;
import dev.sluice.internal.runtime.Launcher;
import dev.sluice.internal.runtime.argument.BufferRules;
import dev.sluice.internal.runtime.argument.Numbers;
import dev.sluice.internal.runtime.launch.LoopStep;
import dev.sluice.type.ElementType;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Optional;

/** A command that sets every element of a buffer or slice to one value. */
public final class Fill extends Command {
  private final Copies copies;
  private final BufferRules rules;
  private final Region region;
  private final byte[] pattern;

  Fill(
      Launcher launcher, Copies copies, BufferRules rules, DeviceBuffer<?> buffer, Number[] value) {
    super(launcher);
    this.copies = copies;
    this.rules = rules;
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
  void check() {
    rules.requireOwn(region, "the buffer to fill");
  }

  @Override
  void addTo(Footprint footprint) {
    footprint.add(region, Access.Mode.OVERWRITE);
  }

  @Override
  Optional<List<LoopStep>> steps() {
    return region.memory().isPinned()
        ? Optional.empty()
        : Optional.of(
            region.bytes() == 0
                ? List.of()
                : List.of(new LoopStep.Fill(region, new KernelValue.Bytes(pattern))));
  }

  @Override
  List<Task> submit() {
    return List.of(copies.fill(region, pattern));
  }
}
