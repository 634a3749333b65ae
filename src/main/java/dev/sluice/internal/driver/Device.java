package dev.sluice.internal.driver;

import dev.sluice.error.DriverException;
import dev.sluice.internal.compiler.language.Feature;
import dev.sluice.internal.driver.call.Calls;
import dev.sluice.internal.driver.process.ThreadStacks;
import dev.sluice.type.DeviceInfo;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jocl.CL;
import org.jocl.cl_device_id;
import org.jocl.cl_platform_id;

/** A device, with what it claims and the habits of its driver. */
public final class Device implements DeviceInfo {
  private static final int COMPUTE_CAPABILITY_MAJOR_NV = 0x4000;

  private static final int OPENCL_C_ALL_VERSIONS = 0x1066;
  private static final int OPENCL_C_FEATURES = 0x106F;
  private static final int NON_UNIFORM_GROUPS = 0x1065;

  /** The size of a {@code cl_name_version}: a version of four bytes, and a name. */
  private static final int NAME_VERSION_BYTES = 68;

  final cl_platform_id platformId;
  final cl_device_id id;
  private final String platform;
  private final String name;
  private final boolean board;
  private final int version;
  private final Set<String> extensions;
  private final Set<String> languageFeatures = new TreeSet<>();
  private final String modernLanguage;
  private final long[] maxItems;
  private final Map<Integer, Long> numbers = new ConcurrentHashMap<>();

  Device(cl_platform_id platformId, cl_device_id id) {
    this.platformId = platformId;
    this.id = id;
    platform = nameOf(platformId);
    board = isBoardPlatform(platform);
    name = text(CL.CL_DEVICE_NAME);
    version = versionIn(text(CL.CL_DEVICE_VERSION));
    extensions =
        Collections.unmodifiableSet(
            new TreeSet<>(
                Pattern.compile("\\s+")
                    .splitAsStream(text(CL.CL_DEVICE_EXTENSIONS))
                    .filter(word -> !word.isEmpty())
                    .toList()));
    maxItems = Calls.sizes("clGetDeviceInfo", query(CL.CL_DEVICE_MAX_WORK_ITEM_SIZES));
    int language = versionIn(text(CL.CL_DEVICE_OPENCL_C_VERSION));
    boolean two = language >= 200 && language < 300;
    if (version >= 300) {
      nameVersions(OPENCL_C_FEATURES)
          .forEach(
              entry ->
                  languageFeatures.add(
                      new String(entry, 4, entry.length - 4, StandardCharsets.US_ASCII)
                          .split("\0", -1)[0]));
      two |=
          nameVersions(OPENCL_C_ALL_VERSIONS).stream()
              .anyMatch(
                  entry ->
                      ByteBuffer.wrap(entry).order(ByteOrder.nativeOrder()).getInt() >>> 22 == 2);
    }
    modernLanguage = two ? "CL2.0" : version >= 300 ? "CL3.0" : "";
    // These sort the devices, so a device that cannot answer them must fail here.
    kind();
    computeUnits();
    sharesHostMemory();
  }

  static String nameOf(cl_platform_id platform) {
    return Calls.text(
        "clGetPlatformInfo",
        (size, value, out) ->
            CL.clGetPlatformInfo(platform, CL.CL_PLATFORM_NAME, size, value, out));
  }

  private static int versionIn(String text) {
    Matcher digits = Pattern.compile("(\\d)\\.(\\d)").matcher(text);
    return digits.find()
        ? 100 * Integer.parseInt(digits.group(1)) + 10 * Integer.parseInt(digits.group(2))
        : 100;
  }

  private List<byte[]> nameVersions(int question) {
    try {
      byte[] all = Calls.bytes("clGetDeviceInfo", query(question));
      return IntStream.range(0, all.length / NAME_VERSION_BYTES)
          .mapToObj(
              i -> Arrays.copyOfRange(all, i * NAME_VERSION_BYTES, (i + 1) * NAME_VERSION_BYTES))
          .toList();
    } catch (DriverException e) {
      return List.of();
    }
  }

  private Calls.Query query(int question) {
    return (size, value, out) -> CL.clGetDeviceInfo(id, question, size, value, out);
  }

  private String text(int question) {
    return Calls.text("clGetDeviceInfo", query(question));
  }

  private long number(int question) {
    return numbers.computeIfAbsent(question, key -> Calls.number("clGetDeviceInfo", query(key)));
  }

  @Override
  public String name() {
    return name;
  }

  @Override
  public String platform() {
    return platform;
  }

  @Override
  public Kind kind() {
    long type = number(CL.CL_DEVICE_TYPE);
    return (type & CL.CL_DEVICE_TYPE_CPU) != 0
        ? Kind.CPU
        : (type & CL.CL_DEVICE_TYPE_GPU) != 0 ? Kind.GPU : Kind.FPGA;
  }

  @Override
  public String driverVersion() {
    return text(CL.CL_DRIVER_VERSION);
  }

  @Override
  public int computeUnits() {
    return (int) number(CL.CL_DEVICE_MAX_COMPUTE_UNITS);
  }

  @Override
  public long globalMemoryBytes() {
    return number(CL.CL_DEVICE_GLOBAL_MEM_SIZE);
  }

  @Override
  public long localMemoryBytes() {
    return number(CL.CL_DEVICE_LOCAL_MEM_SIZE);
  }

  @Override
  public long maxBufferBytes() {
    // NVIDIA reports a quarter of its memory, and allocates all of it.
    return isNvidia() ? globalMemoryBytes() : number(CL.CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  }

  @Override
  public long maxGroupSize() {
    return number(CL.CL_DEVICE_MAX_WORK_GROUP_SIZE);
  }

  @Override
  public Set<String> extensions() {
    return extensions;
  }

  public long maxItems(int dimension) {
    return maxItems[dimension];
  }

  public long constantMemory() {
    return number(CL.CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE);
  }

  /** Returns whether a build option can make float division and square roots correctly rounded. */
  public boolean roundsOnRequest() {
    return (number(CL.CL_DEVICE_SINGLE_FP_CONFIG) & CL.CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0;
  }

  public long parameterBytes() {
    return number(CL.CL_DEVICE_MAX_PARAMETER_SIZE);
  }

  public long addressBits() {
    return number(CL.CL_DEVICE_ADDRESS_BITS);
  }

  /** Returns the multiple of bytes at which a sub-buffer may start. */
  public long baseAlignment() {
    return Math.max(1, number(CL.CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8);
  }

  @Override
  public boolean hasImages() {
    return number(CL.CL_DEVICE_IMAGE_SUPPORT) != 0;
  }

  @Override
  public boolean hasSvm() {
    return !isBoard()
        && version >= 200
        && (number(CL.CL_DEVICE_SVM_CAPABILITIES) & CL.CL_DEVICE_SVM_COARSE_GRAIN_BUFFER) != 0;
  }

  /** Returns the largest size of an image in each of its 2 or 3 dimensions. */
  public List<Long> maxImage(int dimensions) {
    return dimensions == 2
        ? List.of(number(CL.CL_DEVICE_IMAGE2D_MAX_WIDTH), number(CL.CL_DEVICE_IMAGE2D_MAX_HEIGHT))
        : List.of(
            number(CL.CL_DEVICE_IMAGE3D_MAX_WIDTH),
            number(CL.CL_DEVICE_IMAGE3D_MAX_HEIGHT),
            number(CL.CL_DEVICE_IMAGE3D_MAX_DEPTH));
  }

  public cl_device_id id() {
    return id;
  }

  public long maxDeviceQueueBytes() {
    return number(CL.CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE);
  }

  /** Returns the OpenCL version, as 120 or 300. */
  public int version() {
    return version;
  }

  /** Returns the {@code -cl-std} under which the features of OpenCL 2.0 exist, or nothing. */
  public String modernLanguage() {
    return modernLanguage;
  }

  public boolean hasNonUniformGroups() {
    return version >= 300 ? number(NON_UNIFORM_GROUPS) != 0 : version >= 200;
  }

  public boolean claims(Feature feature) {
    String macro =
        switch (feature) {
          case CHANNELS -> "";
          case PIPES -> "pipes";
          case DEVICE_ENQUEUE -> "device_enqueue";
          case PROGRAM_VARIABLES -> "program_scope_global_variables";
          case WORK_GROUP_FUNCTIONS -> "work_group_collective_functions";
          case GENERIC_POINTERS -> "generic_address_space";
          case C11_ATOMICS -> "atomic_order_seq_cst";
        };
    if (feature == Feature.CHANNELS) {
      return extensions.contains("cl_intel_channels") || isBoard();
    }
    return modernLanguage.equals("CL2.0") || languageFeatures.contains("__opencl_c_" + macro);
  }

  /** A board's runtime has no compiler, and lists no extension for its channels. */
  public boolean isBoard() {
    return board;
  }

  static boolean isBoardPlatform(String platform) {
    return platform.contains("FPGA SDK for OpenCL")
        || platform.contains("Altera SDK for OpenCL")
        || platform.equals("Xilinx");
  }

  /** Returns whether it is a board under XRT, AMD's runtime for Xilinx boards. */
  public boolean isXrt() {
    return platform.equals("Xilinx");
  }

  /** Returns the extension of the files that the offline compiler writes. */
  public String binaryExtension() {
    return isXrt() ? ".xclbin" : ".aocx";
  }

  public boolean isEmulator() {
    return platform.contains("FPGA Emulation");
  }

  /** Returns how its driver is known to give wrong values in silence, if it is. */
  public Optional<String> unsoundness() {
    return platform.contains("rusticl") && name().contains("llvmpipe")
        ? Optional.of(
            "it ends every loop after 65,535 rounds in silence, and runs some channel stages"
                + " wrongly")
        : Optional.empty();
  }

  public boolean isPocl() {
    return platform.contains("Portable Computing Language");
  }

  /** Returns whether the driver keeps builds by itself, and is slow to give a binary. */
  public boolean cachesBuilds() {
    return isPocl() && !"0".equals(System.getenv("POCL_KERNEL_CACHE"));
  }

  /** Returns the private memory that each work-item of the largest group can safely have. */
  public long privateBytes() {
    return groupPrivateBytes() / maxGroupSize();
  }

  /** Returns the private memory that all work-items of a group together can safely have. */
  public long groupPrivateBytes() {
    return isPocl() && runsOnHost() ? ThreadStacks.bytes() / 2 : Long.MAX_VALUE;
  }

  public boolean compilesForEachGroupSize() {
    return isPocl();
  }

  /**
   * Returns whether it has NVIDIA's atomic addition of floats and doubles, from compute capability
   * 6 on.
   */
  public boolean hasPtxAtomics() {
    return isNvidia()
        && extensions().contains("cl_nv_device_attribute_query")
        && number(COMPUTE_CAPABILITY_MAJOR_NV) >= 6;
  }

  public boolean isNvidia() {
    return platform.contains("NVIDIA");
  }

  public boolean isOclgrind() {
    return platform.contains("Oclgrind");
  }

  /**
   * Returns whether kernels run on the host's cores, where an integer division by zero ends the
   * process.
   */
  public boolean runsOnHost() {
    return kind() == Kind.CPU || isEmulator();
  }

  /** Returns whether mapping a buffer copies nothing. */
  @SuppressWarnings("deprecation") // OpenCL 2.0 drops the question, but drivers answer it.
  public boolean sharesHostMemory() {
    // Oclgrind's checks do not see what goes through a map.
    return (runsOnHost() && !isOclgrind())
        || (kind() == Kind.GPU && number(CL.CL_DEVICE_HOST_UNIFIED_MEMORY) != 0);
  }

  /**
   * Returns whether commands may lie in a queue until it is flushed. On a board, a flush waits for
   * the queue's commands, and a thread's wait for the event starts them.
   */
  boolean needsFlushes() {
    return !isPocl() && !isNvidia() && !isBoard();
  }

  /**
   * Returns whether no command succeeds after a kernel has failed, so that one event can speak for
   * many. On NVIDIA the whole context fails, and on a CPU the process ends.
   */
  public boolean failuresLast() {
    return isNvidia() || runsOnHost();
  }

  /** Returns whether a question about an event never has to wait for other calls. */
  public boolean answersAtOnce() {
    return !isBoard() && !isOclgrind();
  }

  /** Returns a text that changes with the device or its driver. */
  public String fingerprint() {
    return String.join("\n", platform, name, text(CL.CL_DEVICE_VERSION), driverVersion());
  }

  @Override
  public String toString() {
    return name + " (" + platform + ")";
  }
}
