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
 * Connects Sluice to code that calls JOCL directly. Sluice still owns the handles that it returns,
 * so do not release them.
 */
public final class Interop {
  private Interop() {}

  /**
   * Opens a {@link Sluice} in your own context, on one of that context's devices. The builder's
   * choice of device is ignored. You must release the context after you have closed the {@code
   * Sluice}.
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
   * Wraps your own {@code cl_mem} as a buffer. The memory must belong to the same context. The
   * buffer retains the memory, and releases its own reference when it is closed.
   *
   * <p>Adopt a {@code cl_mem} only once, and only after your own commands on it have ended. From
   * then on, make your own calls on it through {@link #calls}.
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
   * Returns a builder for JOCL calls that run as one command. The name appears in messages,
   * profiles and traces.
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
