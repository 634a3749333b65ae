package dev.sluice.testbed;

import java.lang.invoke.MethodHandles;
import java.lang.reflect.Method;
import java.util.Objects;
import java.util.function.Supplier;
import net.bytebuddy.ByteBuddy;
import net.bytebuddy.asm.Advice;
import net.bytebuddy.dynamic.ClassFileLocator;
import net.bytebuddy.implementation.bytecode.assign.Assigner;
import net.bytebuddy.matcher.ElementMatchers;
import net.bytebuddy.pool.TypePool;
import org.jocl.cl_mem;

/**
 * Puts a {@link StandIn} for a vendor's runtime between JOCL and the driver that runs the kernels.
 * The variable {@code SLUICE_TEST_BED} names the profile. It defines JOCL's class {@code CL} anew,
 * so Sluice runs unchanged.
 */
public final class TestBed {
  private static final String NAME =
      Objects.requireNonNullElse(System.getenv("SLUICE_TEST_BED"), "");

  /** Set while a thread is inside the stand-in, whose own calls go to the driver below. */
  private static final ThreadLocal<Boolean> INSIDE = ThreadLocal.withInitial(() -> false);

  private static StandIn standIn;

  private TestBed() {}

  /** Must run before the first use of JOCL. */
  public static void install() {
    if (NAME.isEmpty()) {
      return;
    }
    System.setProperty("sluice.jocl.public", "true");
    ClassFileLocator classes = ClassFileLocator.ForClassLoader.of(TestBed.class.getClassLoader());
    byte[] redirected =
        new ByteBuddy()
            .decorate(TypePool.Default.of(classes).describe("org.jocl.CL").resolve(), classes)
            .visit(
                Advice.to(Redirect.class)
                    .on(ElementMatchers.isPublic().and(ElementMatchers.nameStartsWith("cl"))))
            .make()
            .getBytes();
    try {
      MethodHandles.privateLookupIn(cl_mem.class, MethodHandles.lookup()).defineClass(redirected);
    } catch (IllegalAccessException e) {
      throw new IllegalStateException(e);
    }
    standIn =
        switch (NAME) {
          case "intel-board" -> new IntelBoard();
          case "xrt" -> new Xrt();
          case "rocm" -> new Rocm();
          default -> throw new IllegalArgumentException("no profile is called " + NAME);
        };
  }

  public static boolean isOn() {
    return !NAME.isEmpty();
  }

  public static boolean is(String profile) {
    return NAME.equals(profile);
  }

  public static boolean isBoard() {
    return standIn instanceof Board;
  }

  /** Returns what a board's offline compiler would make of a source. */
  public static byte[] compile(String source) {
    return Board.binary(source);
  }

  /** Returns the bank that the latest buffer of this size has first been allocated in. */
  public static int bankOfBuffer(long bytes) {
    return ((Board) standIn).bankOfBuffer(bytes);
  }

  /** Returns the number of commands that have not ended, without calling the runtime. */
  public static int pendingCommands() {
    synchronized (standIn) {
      return standIn.pending.size();
    }
  }

  /** Returns the size of the largest fill so far. */
  public static long largestFill() {
    return ((Board) standIn).largestFill;
  }

  /** Returns the call's result in an array, or null if the driver below shall serve it. */
  public static Object[] serve(Method method, Object[] arguments) {
    if (INSIDE.get()) {
      return null;
    }
    return inside(() -> new Object[] {standIn.serve(new Call(method, arguments))});
  }

  static <T> T inside(Supplier<T> work) {
    INSIDE.set(true);
    try {
      return work.get();
    } finally {
      INSIDE.set(false);
    }
  }

  /** The code that stands around each of JOCL's calls. */
  static final class Redirect {
    private Redirect() {}

    @Advice.OnMethodEnter(skipOn = Advice.OnNonDefaultValue.class)
    static Object[] enter(@Advice.Origin Method method, @Advice.AllArguments Object[] arguments) {
      return serve(method, arguments);
    }

    @Advice.OnMethodExit
    static void exit(
        @Advice.Enter Object[] served,
        @Advice.Return(readOnly = false, typing = Assigner.Typing.DYNAMIC) Object result) {
      if (served != null) {
        result = served[0];
      }
    }
  }
}
