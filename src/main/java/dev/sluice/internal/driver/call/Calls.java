package dev.sluice.internal.driver.call;

import dev.sluice.error.DriverException;
import dev.sluice.internal.concurrent.Futures;
import dev.sluice.internal.driver.process.DriverNotes;
import dev.sluice.internal.driver.process.SignalHandlers;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.LongBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Function;
import java.util.function.IntSupplier;
import java.util.function.Supplier;
import java.util.function.ToIntFunction;
import org.jocl.CL;
import org.jocl.CLException;
import org.jocl.Pointer;
import org.jspecify.annotations.Nullable;

/**
 * Makes driver calls and turns their failures into exceptions, whether or not JOCL's own exceptions
 * are on.
 */
public final class Calls {
  /** Oclgrind keeps state for each thread, and crashes if a second one calls it. */
  private static final ExecutorService ONE_THREAD =
      Executors.newSingleThreadExecutor(OnlyCaller::new);

  private static volatile boolean serial;
  private static volatile @Nullable ToIntFunction<String> interceptor;

  /** The thread that makes all calls when they are serialised. */
  private static final class OnlyCaller extends Thread {
    OnlyCaller(Runnable work) {
      super(null, work, "sluice-oclgrind", 64 << 20);
      setDaemon(true);
    }
  }

  private Calls() {}

  /** Lets a test fail calls: a code other than 0 is returned in the place of the named call. */
  public static void intercept(@Nullable ToIntFunction<String> codes) {
    interceptor = codes;
  }

  public static void serialise() {
    serial = true;
  }

  public static void onRightThread(Runnable calls) {
    Futures.joined(
        CompletableFuture.runAsync(
            () ->
                SignalHandlers.keptDuring(
                    () -> {
                      calls.run();
                      return true;
                    }),
            serial ? ONE_THREAD : Runnable::run));
  }

  /** Returns the call's error code. */
  public static int attempt(String name, IntSupplier call) {
    ToIntFunction<String> codes = interceptor;
    int injected = codes == null ? 0 : codes.applyAsInt(name);
    if (injected != 0) {
      return injected;
    }
    boolean handsOver = serial && !(Thread.currentThread() instanceof OnlyCaller);
    return handsOver
        ? Futures.joined(CompletableFuture.supplyAsync(() -> code(call), ONE_THREAD))
        : code(call);
  }

  private static int code(IntSupplier call) {
    try {
      return call.getAsInt();
    } catch (CLException e) {
      return e.getStatus() < 0 ? e.getStatus() : CL.CL_INVALID_OPERATION;
    }
  }

  public static void run(String name, IntSupplier call) {
    check(name, attempt(name, call));
  }

  public static void check(String name, int code) {
    if (code != CL.CL_SUCCESS) {
      throw failure(name, code);
    }
  }

  /** Returns the failure of a call that this thread has just made. */
  public static DriverException failure(String name, int code) {
    return failure(name, code, DriverNotes.aboutCall());
  }

  public static DriverException failure(String what, int code, String notes) {
    return new DriverException(
        what + " failed with " + CL.stringFor_errorCode(code) + " (" + code + ")" + notes, code);
  }

  /** Makes a call that returns an object, and its error code through an array. */
  public static <T> T create(String name, Function<int[], T> call) {
    List<T> made = new ArrayList<>(1);
    int[] code = {0};
    run(
        name,
        () -> {
          made.add(call.apply(code));
          return code[0];
        });
    return made.get(0);
  }

  /** One of the {@code clGet...Info} functions, bound to its object and question. */
  public interface Query {
    int ask(long size, @Nullable Pointer value, long @Nullable [] sizeOut);
  }

  public static byte[] bytes(String name, Query query) {
    long[] size = {0};
    run(name, () -> query.ask(0, null, size));
    byte[] value = new byte[(int) size[0]];
    if (value.length > 0) {
      run(name, () -> query.ask(value.length, Pointer.to(value), null));
    }
    return value;
  }

  public static String text(String name, Query query) {
    return new String(bytes(name, query), StandardCharsets.UTF_8).replace("\0", "").strip();
  }

  /** Returns an unsigned answer of four or eight bytes. */
  public static long number(String name, Query query) {
    ByteBuffer value = ByteBuffer.wrap(bytes(name, query)).order(ByteOrder.nativeOrder());
    return value.capacity() >= 8
        ? value.getLong()
        : value.capacity() >= 4 ? Integer.toUnsignedLong(value.getInt()) : 0;
  }

  /** Returns the answer to a question that some drivers refuse. */
  public static <T> Optional<T> optional(Supplier<T> answer) {
    try {
      return Optional.of(answer.get());
    } catch (DriverException e) {
      return Optional.empty();
    }
  }

  public static long[] sizes(String name, Query query) {
    LongBuffer values =
        ByteBuffer.wrap(bytes(name, query)).order(ByteOrder.nativeOrder()).asLongBuffer();
    long[] result = new long[values.remaining()];
    values.get(result);
    return result;
  }

  public static boolean isOutOfMemory(DriverException e) {
    return e.code() == CL.CL_MEM_OBJECT_ALLOCATION_FAILURE
        || e.code() == CL.CL_OUT_OF_RESOURCES
        || e.code() == CL.CL_OUT_OF_HOST_MEMORY;
  }
}
