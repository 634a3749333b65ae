package dev.sluice.internal.driver;

import static java.util.stream.Collectors.joining;

import dev.sluice.error.DriverException;
import dev.sluice.error.NoDeviceException;
import dev.sluice.internal.driver.call.Calls;
import dev.sluice.internal.driver.process.Installation;
import dev.sluice.internal.driver.process.LoadedLibraries;
import dev.sluice.internal.driver.process.PoclVectoriser;
import dev.sluice.internal.driver.process.ProcessVariables;
import dev.sluice.internal.driver.process.SignalHandlers;
import dev.sluice.internal.driver.process.ThreadPolicy;
import dev.sluice.internal.driver.process.ThreadStacks;
import dev.sluice.type.DeviceInfo;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Stream;
import org.jocl.CL;
import org.jocl.Pointer;
import org.jocl.cl_device_id;
import org.jocl.cl_platform_id;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Finds the machine's devices, once. */
public final class Devices {
  /** Guards discovery and contexts, which share a table inside JOCL. */
  static final Object LOCK = new Object();

  private static final Logger LOG = LoggerFactory.getLogger(Devices.class);

  /** JOCL's CL_DEVICE_TYPE_ALL is -1, which Mesa refuses. */
  private static final long ALL_TYPES = 0xFFFFFFFFL;

  private static final String ADVICE =
      "install a driver (on Debian or Ubuntu: apt-get install pocl-opencl-icd), or run './sluice"
          + " doctor' to see why one does not load";

  /** {@link #LOCK} guards these two. */
  private static List<Device> found = List.of();

  private static List<String> problems = List.of();

  private Devices() {}

  /** Returns all devices, the best first. There is at least one. */
  public static List<Device> all() {
    synchronized (LOCK) {
      if (found.isEmpty()) {
        found =
            SignalHandlers.keptDuring(
                () -> ThreadStacks.largeDuring(() -> ThreadPolicy.batchDuring(Devices::discover)));
      }
      return found;
    }
  }

  /** Returns a sentence for each platform or device that is left out, as it does not answer. */
  public static List<String> problems() {
    synchronized (LOCK) {
      return problems;
    }
  }

  private static String problemNotes() {
    return problems().stream().map(problem -> "\nnote: " + problem).collect(joining());
  }

  /** Opens the best of some devices that can be opened. */
  public static Context openFirst(List<Device> candidates, boolean profiling) {
    for (Device device : candidates.subList(0, candidates.size() - 1)) {
      try {
        return new Context(device, profiling);
      } catch (DriverException e) {
        LOG.warn("{} cannot be opened, so the next device is taken: {}", device, e.getMessage());
      }
    }
    return new Context(candidates.get(candidates.size() - 1), profiling);
  }

  /**
   * Returns the best device that a text describes: a kind, or a part of a name. Any device matches
   * a blank text.
   */
  public static Device choose(String text) {
    return eligible(text).get(0);
  }

  /** Returns the text that describes the devices to use when the user names none. */
  public static String defaultChoice() {
    return Objects.requireNonNullElse(System.getenv("SLUICE_DEVICE"), "");
  }

  /**
   * Returns those that may be chosen by a text. There is at least one. An unsound device is among
   * them only if the text is a part of its name.
   */
  public static List<Device> eligible(String text) {
    List<Device> matches = matching(text);
    List<Device> sound = matches.stream().filter(device -> device.unsoundness().isEmpty()).toList();
    if (!text.isBlank() && !isKind(text)) {
      return matches;
    }
    if (sound.isEmpty()) {
      throw new NoDeviceException(
          matches.get(0)
              + " is not chosen by default, because "
              + matches.get(0).unsoundness().orElseThrow()
              + "; choose it by name, or "
              + ADVICE);
    }
    return sound;
  }

  private static boolean isKind(String text) {
    return Stream.of(DeviceInfo.Kind.values())
        .anyMatch(kind -> kind.name().equalsIgnoreCase(text.strip()));
  }

  /** Returns all that a text describes. There is at least one. */
  public static List<Device> matching(String text) {
    String wanted = text.strip().toLowerCase(Locale.ROOT);
    boolean isKind = isKind(text);
    List<Device> matches =
        all().stream()
            .filter(
                device ->
                    isKind
                        ? device.kind().name().equalsIgnoreCase(wanted)
                        : (device + (device.isPocl() ? " pocl" : ""))
                            .toLowerCase(Locale.ROOT)
                            .contains(wanted))
            .toList();
    if (matches.isEmpty()) {
      throw new NoDeviceException(
          "no device matches '"
              + text
              + "'; there are: "
              + all().stream().map(Device::toString).collect(joining("; "))
              + problemNotes());
    }
    return matches;
  }

  /** Returns the device behind the application's handle, which may be a part of a listed one. */
  static Device of(cl_device_id id) {
    cl_platform_id platform = new cl_platform_id();
    Calls.run(
        "clGetDeviceInfo",
        () -> CL.clGetDeviceInfo(id, CL.CL_DEVICE_PLATFORM, 8, Pointer.to(platform), null));
    return all().stream()
        .filter(device -> device.id.equals(id))
        .findFirst()
        .orElseGet(() -> new Device(platform, id));
  }

  private static List<Device> discover() {
    // JOCL unpacks its library under a fixed name, and not atomically, unless this is set.
    System.getProperties().putIfAbsent("uniqueLibraryNames", "true");
    if (Installation.lacksXrtVariable()) {
      throw new NoDeviceException(
          "XRT is installed, and XILINX_XRT is not set, without which XRT can end the process;"
              + " source XRT's setup.sh");
    }
    int[] count = {0};
    String listed = System.getenv("OCL_ICD_FILENAMES");
    try {
      Calls.attempt("clGetPlatformIDs", () -> CL.clGetPlatformIDs(0, null, count));
    } catch (LinkageError e) {
      throw new NoDeviceException(
          "the OpenCL loader does not load ("
              + String.valueOf(e.getMessage()).lines().findFirst().orElse("")
              + "); "
              + ADVICE);
    } finally {
      LoadedLibraries.deleteCopiesOfJocl();
    }
    if (listed != null) {
      // The Khronos loader cuts this list up in place, and child processes would inherit that.
      ProcessVariables.set("OCL_ICD_FILENAMES", listed, true);
    }
    cl_platform_id[] platforms = new cl_platform_id[count[0]];
    if (platforms.length > 0) {
      Calls.run("clGetPlatformIDs", () -> CL.clGetPlatformIDs(platforms.length, platforms, null));
    }
    List<Device> devices = new ArrayList<>();
    List<String> leftOut = new ArrayList<>();
    Stream.of(platforms).forEach(platform -> addDevices(platform, devices, leftOut));
    problems = List.copyOf(leftOut);
    if (devices.isEmpty()) {
      throw new NoDeviceException("there is no OpenCL device; " + ADVICE + problemNotes());
    }
    if (devices.stream().anyMatch(Device::isOclgrind)) {
      Calls.serialise();
    }
    if (devices.stream().anyMatch(Device::isPocl)) {
      PoclVectoriser.restrain();
      SignalHandlers.forestallPocl();
    }
    devices.sort(
        Comparator.comparing((Device device) -> device.unsoundness().isPresent())
            .thenComparing(Device::isOclgrind)
            .thenComparing(Device::kind)
            .thenComparing(Device::sharesHostMemory)
            .thenComparing(device -> -device.computeUnits()));
    return List.copyOf(devices);
  }

  private static void addDevices(
      cl_platform_id platform, List<Device> devices, List<String> leftOut) {
    String name = Calls.optional(() -> Device.nameOf(platform)).orElse("a platform");
    int[] count = {0};
    try {
      Calls.run("clGetDeviceIDs", () -> CL.clGetDeviceIDs(platform, ALL_TYPES, 0, null, count));
      cl_device_id[] ids = new cl_device_id[count[0]];
      Calls.run(
          "clGetDeviceIDs", () -> CL.clGetDeviceIDs(platform, ALL_TYPES, ids.length, ids, null));
      for (int i = 0; i < ids.length; i++) {
        try {
          devices.add(new Device(platform, ids[i]));
        } catch (DriverException e) {
          leftOut.add(
              "device "
                  + i
                  + " of "
                  + name
                  + " cannot be opened: "
                  + e.getMessage()
                  + (Device.isBoardPlatform(name) ? "; another process may hold the board" : ""));
        }
      }
    } catch (DriverException e) {
      leftOut.add(name + " gives no device: " + e.getMessage());
    }
  }
}
