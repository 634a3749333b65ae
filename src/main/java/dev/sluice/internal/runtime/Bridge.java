package dev.sluice.internal.runtime;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.driver.Context;
import dev.sluice.internal.lowering.Overrides;
import dev.sluice.internal.memory.Region;
import dev.sluice.internal.order.Access;
import dev.sluice.internal.order.Work;
import dev.sluice.type.ElementType;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Lets the packages above the public API reach behind its objects, which this layer cannot name.
 * The API sets it when it loads.
 */
public interface Bridge {
  AtomicReference<@Nullable Bridge> INSTANCE = new AtomicReference<>();

  static Bridge get() {
    return requireNonNull(INSTANCE.get());
  }

  Engine engine(Object sluice);

  Region region(Object buffer);

  Object buffer(Object sluice, Region region, ElementType<?> type);

  /** Returns a command that does some work on the host, with these uses of these regions. */
  Object command(Launcher launcher, String name, Map<Access, Region> uses, Work.OnHost work);

  /** Returns a program's builder like another, with some of Sluice's own choices overridden. */
  Object overriding(Object builder, Overrides overrides);

  /** Opens a builder's {@code Sluice} on a context, which is told whether to profile. */
  Object open(Object builder, Function<Boolean, Context> context);
}
