package dev.sluice;

import dev.sluice.internal.compiler.language.Feature;
import dev.sluice.internal.driver.Device;
import dev.sluice.testbed.TestBed;
import java.util.function.Predicate;
import org.junit.jupiter.api.Assumptions;

/** What a test can ask of the driver that it runs on. See {@link Needs}. */
public enum Need {
  /** Compiled kernels. A simulator is too slow for the test's sizes. */
  SPEED(device -> !device.isOclgrind()),
  /** A driver that reports races and overruns. */
  RACE_DETECTION(Device::isOclgrind),
  /** Loops of any length. Mesa's llvmpipe ends each after 65,535 rounds. */
  LONG_LOOPS(device -> !device.name().contains("llvmpipe")),
  /**
   * A driver that takes every valid kernel. Mesa's rusticl 22.3 crashes on some, and runs others
   * wrongly.
   */
  SOUND_COMPILER(device -> !device.platform().contains("rusticl")),
  NATIVE_CHANNELS(device -> device.claims(Feature.CHANNELS)),
  NATIVE_PIPES(device -> device.claims(Feature.PIPES)),
  NO_NATIVE_PIPES(device -> !device.claims(Feature.PIPES)),
  NATIVE_DEVICE_ENQUEUE(device -> device.claims(Feature.DEVICE_ENQUEUE)),
  /** Programs from source, and with them the fallbacks. Boards have none. */
  COMPILER(device -> !device.isBoard()),
  /** Programs from binaries, with native channels. */
  BINARIES(device -> device.isEmulator() || TestBed.isBoard()),
  BOARD(device -> TestBed.isBoard()),
  INTEL_BOARD(device -> TestBed.is("intel-board")),
  ROCM(device -> TestBed.is("rocm")),
  XRT(device -> TestBed.is("xrt")),
  /** Host pipes, which only Intel's FPGA runtimes have. */
  HOST_PIPES(device -> device.isEmulator() || TestBed.is("intel-board")),
  /** A kernel that fails on the device, which only the test bed can give. */
  FAULTY_KERNELS(device -> TestBed.isOn()),
  LARGE_BUFFERS(device -> device.maxBufferBytes() > 3L << 30 && !device.isOclgrind()),
  /** A driver whose binaries Sluice keeps. Oclgrind needs the source. */
  CACHED_BINARIES(device -> !device.isOclgrind()),
  /** Calls from the application's own threads, on which Oclgrind aborts. */
  ANY_THREAD(device -> !device.isOclgrind()),
  /** A driver that miscompiles barriers, unless Sluice rewrites them. */
  FAULTY_BARRIERS(Device::isPocl),
  /** PoCL with a cache folder of its own, in which each compiled group size shows. */
  KERNEL_CACHE(device -> device.isPocl() && System.getenv("POCL_CACHE_DIR") != null),
  IMAGES(Device::hasImages),
  SVM(Device::hasSvm),
  /** A {@code long long} of 128 bits, which Oclgrind parses but cannot run. */
  WIDE_LONG_LONG(device -> device.runsOnHost() && !device.isOclgrind() && SOUND_COMPILER.isMet()),
  /** Oclgrind cannot start a constant from the address of a string. */
  STRINGS_IN_TABLES(device -> !device.isOclgrind()),
  DOUBLES(device -> device.extensions().contains("cl_khr_fp64")),
  DOUBLE_ATOMICS(
      device -> DOUBLES.isMet() && device.extensions().contains("cl_khr_int64_base_atomics")),
  /** The result does not depend on the driver, so the default one alone runs the test. */
  ONE_DRIVER(device -> Driver.isDefault());

  private final Predicate<Device> test;

  Need(Predicate<Device> test) {
    this.test = test;
  }

  public boolean isMet() {
    return test.test(Driver.device());
  }

  /** Skips the rest of a test, for a need that only some of its parameters have. */
  public void assume() {
    Assumptions.assumeTrue(isMet(), () -> "the driver lacks " + this);
  }
}
