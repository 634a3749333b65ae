package dev.sluice;

import static dev.sluice.type.ElementType.INT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.sluice.error.BuildException;
import dev.sluice.internal.driver.call.Calls;
import java.io.IOException;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.jocl.CL;
import org.jocl.cl_context;
import org.jocl.cl_device_id;
import org.jocl.cl_platform_id;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What drivers do to a JVM, each in a JVM of its own. */
@Tag("driver")
class JvmTest {
  private static final int RLIMIT_AS = 9;
  private static final int SIGSEGV = 11;
  private static volatile int zero;
  private static volatile String sometimes;

  private static int once(Sluice cl, int amount) {
    DeviceBuffer<int[]> y = cl.upload(new int[] {0, Integer.MIN_VALUE, -1});
    cl.programText(
            "kernel void k(global int *y) { y[2] = 7 / y[0] + y[1] % y[2]; y[0] = "
                + amount
                + "; }")
        .build()
        .kernel("k")
        .args(y)
        .launch();
    return y.read()[0];
  }

  public static void main(String[] args) throws Exception {
    if (args[0].equals("loaders")) {
      java.net.URL[] path =
          new java.net.URL[System.getProperty("java.class.path").split(":").length];
      for (int i = 0; i < path.length; i++) {
        path[i] = Path.of(System.getProperty("java.class.path").split(":")[i]).toUri().toURL();
      }
      for (int i = 0; i < 2; i++) {
        Method main =
            new java.net.URLClassLoader(path, ClassLoader.getPlatformClassLoader())
                .loadClass(JvmTest.class.getName())
                .getMethod("main", String[].class);
        main.setAccessible(true);
        main.invoke(null, (Object) new String[] {"plain"});
      }
      return;
    }
    if (args[0].equals("handler")) {
      System.out.print(keepsTheHandlerThroughABuild());
      return;
    }
    if (args[0].equals("busy")) {
      throwAndCollectInTheBackground();
    }
    if (args[0].equals("public")) {
      System.setProperty("sluice.jocl.public", "true");
    }
    Sluice cl = Driver.open();
    if (args[0].equals("busy")) {
      CL.setExceptionsEnabled(true);
      assertThatThrownBy(cl.programText("kernel void k(void) { missing(); }")::build)
          .isInstanceOf(BuildException.class);
      IntStream.range(0, 3).forEach(i -> once(cl, new Random().nextInt()));
    }
    System.out.print(
        once(cl, 5)
            + " "
            + catchThrowable(() -> System.out.print(7 / zero)).getClass().getSimpleName()
            + ";");
    if (args[0].equals("full")) {
      fillTheMemory(cl);
    }
    if (args[0].equals("halt")) {
      Runtime.getRuntime().halt(0);
    }
    if (args[0].equals("blocked")) {
      leaveACallBlocked(cl);
    }
    if (args[0].equals("pending")) {
      Event never =
          cl.programText("kernel void spin(global volatile int *y) { while (*y == 0) {} }")
              .build()
              .kernel("spin")
              .args(cl.buffer(INT, 1))
              .launch();
      assertThatThrownBy(() -> never.await(Duration.ofMillis(500)))
          .hasMessageContaining("kernel spin");
      cl.close();
    }
  }

  /** The build goes past Sluice, so that nothing puts the handler back afterwards. */
  private static boolean keepsTheHandlerThroughABuild() {
    long before = handlerOfSigsegv();
    Sluice.devices();
    cl_platform_id[] platform = new cl_platform_id[1];
    cl_device_id[] device = new cl_device_id[1];
    CL.setExceptionsEnabled(true);
    CL.clGetPlatformIDs(1, platform, null);
    CL.clGetDeviceIDs(platform[0], CL.CL_DEVICE_TYPE_ALL, 1, device, null);
    cl_context context = CL.clCreateContext(null, 1, device, null, null, null);
    String[] source = {"kernel void k" + System.nanoTime() + "(void) {}"};
    CL.clBuildProgram(
        CL.clCreateProgramWithSource(context, 1, source, null, null), 0, null, "", null, null);
    return handlerOfSigsegv() == before;
  }

  private static long handlerOfSigsegv() {
    long[] action = new long[32];
    com.sun.jna.NativeLibrary.getInstance("c")
        .getFunction("sigaction")
        .invokeInt(new Object[] {SIGSEGV, null, action});
    return action[0];
  }

  /** Limits the addresses of this process, and asks for more. */
  private static void fillTheMemory(Sluice cl) throws IOException {
    long limit =
        4096 * Long.parseLong(Files.readString(Path.of("/proc/self/statm")).split(" ", -1)[0])
            + (512 << 20);
    com.sun.jna.NativeLibrary.getInstance("c")
        .getFunction("setrlimit")
        .invokeInt(new Object[] {RLIMIT_AS, new long[] {limit, limit}});
    assertThatThrownBy(() -> cl.buffer(INT, 160 << 20).read(0, 1))
        .hasMessageContaining("out of device memory");
    assertThat(cl.upload(new int[] {7}).read()).containsExactly(7);
  }

  private static void leaveACallBlocked(Sluice cl) {
    CompletableFuture<Boolean> blocked = new CompletableFuture<>();
    Calls.intercept(
        name ->
            name.equals("clEnqueueNDRangeKernel") && blocked.complete(true)
                ? new CompletableFuture<Integer>().join()
                : 0);
    Driver.inBackground(() -> once(cl, 5));
    blocked.join();
  }

  private static void throwAndCollectInTheBackground() {
    Thread thread =
        new Thread(
            () -> {
              for (long i = 0; ; i++) {
                sometimes = i % 50_000 == 0 ? null : "text";
                try {
                  zero = sometimes.length() - 4;
                } catch (NullPointerException e) {
                  if (i % 5_000_000 == 0) {
                    System.gc();
                  }
                }
              }
            });
    thread.setDaemon(true);
    thread.start();
  }

  @ParameterizedTest
  @ValueSource(strings = {"busy", "pending", "loaders", "blocked", "public"})
  void theJvmStaysSoundAndExits(String scenario) {
    if (scenario.equals("pending")) {
      // Oclgrind runs a kernel inside a call, which all other calls then wait for.
      Need.ANY_THREAD.assume();
      Need.LONG_LOOPS.assume();
    }
    Driver.Exit exit = Driver.run(Driver.java(JvmTest.class, scenario), Map.of());
    assertThat(exit.status()).as(exit.err() + exit.out()).isZero();
    assertThat(exit.out())
        .isEqualTo("5 ArithmeticException;".repeat(scenario.equals("loaders") ? 2 : 1));
  }

  @Test
  @Needs(Need.ONE_DRIVER)
  void aBuildLeavesTheHandlersOfTheJvmInPlace() {
    Driver.Exit exit = Driver.run(Driver.java(JvmTest.class, "handler"), Map.of());
    assertThat(exit.out()).as(exit.err()).isEqualTo("true");
  }

  @Test
  @Needs(Need.ONE_DRIVER)
  void twentyJvmsStartAtOnceOnOneCache(@TempDir Path cache) {
    List<CompletableFuture<Driver.Exit>> all =
        IntStream.range(0, 20)
            .mapToObj(
                i ->
                    CompletableFuture.supplyAsync(
                        () ->
                            Driver.run(
                                Driver.java(JvmTest.class, "plain"),
                                Map.of("SLUICE_CACHE", cache.toString())),
                        work -> new Thread(work).start()))
            .toList();
    assertThat(all.stream().map(CompletableFuture::join))
        .allSatisfy(
            exit -> assertThat(exit.out()).as(exit.err()).isEqualTo("5 ArithmeticException;"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"full", "halt"})
  @Needs(Need.ONE_DRIVER)
  void aFullMemoryIsAnExceptionAndNoExitLeavesALibraryBehind(String scenario, @TempDir Path temp) {
    Driver.Exit exit =
        Driver.run(
            Driver.java(JvmTest.class, scenario),
            Map.of("JAVA_TOOL_OPTIONS", "-Djava.io.tmpdir=" + temp));
    assertThat(exit.status()).as(exit.err() + exit.out()).isZero();
    assertThat(temp).isDirectoryNotContaining("glob:**libJOCL*");
  }
}
