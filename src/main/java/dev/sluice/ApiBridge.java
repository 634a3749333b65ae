package dev.sluice;

import dev.sluice.internal.driver.Context;
import dev.sluice.internal.lowering.Overrides;
import dev.sluice.internal.memory.Region;
import dev.sluice.internal.order.Access;
import dev.sluice.internal.order.Work;
import dev.sluice.internal.runtime.Bridge;
import dev.sluice.internal.runtime.Engine;
import dev.sluice.internal.runtime.Launcher;
import dev.sluice.type.ElementType;
import java.util.Map;
import java.util.function.Function;

/** The way behind the public objects. */
final class ApiBridge implements Bridge {
  @Override
  public Engine engine(Object sluice) {
    return ((Sluice) sluice).engine();
  }

  @Override
  public Region region(Object buffer) {
    return ((DeviceBuffer<?>) buffer).region();
  }

  @Override
  public Object buffer(Object sluice, Region region, ElementType<?> type) {
    return ((Sluice) sluice).owned(region, type);
  }

  @Override
  public Object command(
      Launcher launcher, String name, Map<Access, Region> uses, Work.OnHost work) {
    return new HostCommand(launcher, name, uses, work);
  }

  @Override
  public Object overriding(Object builder, Overrides overrides) {
    return ((ProgramBuilder) builder).overriding(overrides);
  }

  @Override
  public Object open(Object builder, Function<Boolean, Context> context) {
    return ((Sluice.Builder) builder).open(context);
  }
}
