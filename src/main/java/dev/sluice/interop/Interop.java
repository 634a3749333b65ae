package dev.sluice.interop;

import static java.util.Objects.requireNonNull;

import dev.sluice.DeviceBuffer;
import dev.sluice.Sluice;
import dev.sluice.error.UsageException;
import dev.sluice.internal.driver.Context;
import dev.sluice.internal.memory.Region;
import dev.sluice.internal.runtime.Bridge;
import dev.sluice.internal.runtime.Engine;
import dev.sluice.type.ElementType;
import java.util.List;
import org.jocl.cl_context;
import org.jocl.cl_device_id;
import org.jocl.cl_mem;

/**
 * Joins Sluice to code that calls JOCL itself. The handles that Sluice gives out stay its own, so
 * do not release them.
 */
public final class Interop {
  private Interop() {}

  /**
   * Opens a {@link Sluice} in a context that the application has, on one of its devices, in the
   * place of the builder's device. The application releases the context, after it has closed the
   * {@code Sluice}.
   */
  public static Sluice open(Sluice.Builder choices, cl_context context, cl_device_id device) {
    return (Sluice)
        Bridge.get().open(choices, profiling -> new Context(context, device, profiling));
  }

  /** Returns the context, which is valid until the {@link Sluice} is closed. */
  public static cl_context context(Sluice cl) {
    return engine(cl).context().id();
  }

  /** Returns the device. */
  public static cl_device_id device(Sluice cl) {
    return engine(cl).context().device().id();
  }

  /**
   * Returns a buffer over memory that the application made in the same context. It takes a
   * reference of its own, and closing it drops that. Adopt memory once, when the application's
   * commands on it have ended; use {@link #calls} for later ones.
   */
  @SuppressWarnings("unchecked") // The buffer is made with this type.
  public static <A> DeviceBuffer<A> adopt(Sluice cl, cl_mem memory, ElementType<A> type) {
    Engine engine = engine(cl);
    Region region = engine.allocator().adopted(() -> engine.context().memories().adopt(memory));
    if (region.bytes() % type.bytes() != 0) {
      region.allocation().close();
      throw new UsageException(region.bytes() + " bytes make no whole number of " + type);
    }
    return (DeviceBuffer<A>) Bridge.get().buffer(cl, region, type);
  }

  /**
   * Starts raw calls, which run as one command. The name stands in messages, profiles and traces.
   */
  public static RawCalls calls(Sluice cl, String name) {
    Engine engine = engine(cl);
    return new RawCalls(
        engine.context(),
        engine.launcher(),
        engine.bufferRules(),
        requireNonNull(name, "the name is null"),
        List.of());
  }

  private static Engine engine(Sluice cl) {
    Engine engine = Bridge.get().engine(cl);
    engine.order().requireOpen();
    return engine;
  }
}
