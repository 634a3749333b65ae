package dev.sluice.internal.build;

import static java.util.stream.Collectors.joining;

import dev.sluice.error.BuildException;
import dev.sluice.error.DriverException;
import dev.sluice.internal.compiler.ir.DeviceModel;
import dev.sluice.internal.compiler.language.Feature;
import dev.sluice.internal.compiler.source.SourceFile;
import dev.sluice.internal.driver.Context;
import dev.sluice.internal.driver.Device;
import dev.sluice.internal.driver.DeviceKernel;
import dev.sluice.internal.driver.DeviceProgram;
import dev.sluice.internal.driver.Memories;
import dev.sluice.internal.driver.Memory;
import dev.sluice.internal.driver.Range;
import dev.sluice.internal.driver.call.Link;
import dev.sluice.internal.lowering.Fault;
import dev.sluice.internal.lowering.Target;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A real device as a target. It trusts a feature once a probe has given the known answer, and keeps
 * that per driver version.
 */
public final class DeviceTarget implements Target {
  private static final String PASSED = "passed";
  private static final int MACRO_TEXT_BYTES = 1 << 16;

  private final Context context;
  private final Device device;
  private final DiskCache cache;
  private final long queueBytes;
  private final Map<String, String> outcomes = new ConcurrentHashMap<>();

  public DeviceTarget(Context context, DiskCache cache, long queueBytes) {
    this.context = context;
    this.cache = cache;
    this.queueBytes = queueBytes;
    device = context.device();
  }

  @Override
  public Verdict verdict(Feature feature) {
    if (!device.claims(feature)) {
      return Verdict.UNCLAIMED;
    }
    if (feature == Feature.CHANNELS) {
      return new Verdict(true, true, "the device has them");
    }
    String outcome = probe(feature.name(), "-cl-std=" + device.modernLanguage());
    return new Verdict(
        true,
        outcome.equals(PASSED),
        "the device claims it, "
            + (outcome.equals(PASSED) ? "and its probe " : "but its probe ")
            + outcome);
  }

  @Override
  public boolean has(Fault fault) {
    // No probe can try the first three and survive, and none could rule out FLOAT_BITS.
    return switch (fault) {
      case DIVISION_TRAPS -> device.runsOnHost();
      case CONDITIONAL_BARRIERS -> device.isPocl();
      case LOCAL_ADDRESSES -> device.isEmulator();
      case FLOAT_BITS, UNPADDED_VECTORS, WIDE_BYTES, READ_CONSTANTS -> device.isNvidia();
      default -> !device.isBoard() && !probe(fault.name(), "").equals(PASSED);
    };
  }

  /** Some compilers have doubles although their device does not claim them. */
  @Override
  public boolean hasDoubleLiterals(int languageVersion) {
    return Target.super.hasDoubleLiterals(languageVersion)
        || device.isBoard()
        || probe("DOUBLE_LITERALS", languageVersion < 120 ? "-cl-std=CL1.1" : "").equals(PASSED);
  }

  private String probe(String name, String options) {
    String source = "#define PROBE_" + name + "\n" + SourceFile.shipped("probes.cl").text();
    return outcomes.computeIfAbsent(
        name + options,
        key -> {
          try {
            if (name.equals(Feature.DEVICE_ENQUEUE.name())) {
              context.ensureDeviceQueue(queueBytes);
            }
            return cache.text(
                device.fingerprint() + options + source, () -> outcome(source, options));
          } catch (DriverException e) {
            // The next process tries again, as the cause may pass.
            return "failed in the driver: " + e.getMessage();
          }
        });
  }

  /** Runs a probe as probes.cl describes. */
  String outcome(String source, String options) {
    try {

      return run(source, options, 16).getInt() == 1 ? PASSED : "gave a wrong answer";
    } catch (BuildException e) {
      return "does not build";
    }
  }

  private ByteBuffer run(String source, String options, int bytes) {
    List<ByteBuffer> result = new ArrayList<>();
    List<Memory> arguments = new ArrayList<>();
    try (DeviceProgram program = DeviceProgram.compile(context, source, options + " -w")) {
      arguments.add(context.memories().plain(bytes));
      context.withQueue(
          queue -> {
            queue.zero(arguments.get(0), 0, bytes, Link.NONE);
            for (String name :
                Stream.of("first", "second", "judge")
                    .filter(program.kernelNames()::contains)
                    .toList()) {
              DeviceKernel kernel = program.kernel(name);
              if (kernel.parameterCount() > arguments.size()) {
                arguments.add(context.memories().pipe(4, 48, Memories.HostAccess.NONE));
              }
              queue.launch(
                  kernel,
                  arguments.subList(0, kernel.parameterCount()),
                  name.equals("judge") ? Range.linear(1, 1) : Range.linear(64, 16),
                  Link.NONE);
            }
            result.add(queue.fetch(arguments.get(0), 0, bytes));
          });
    } finally {
      arguments.forEach(Memory::close);
    }
    return result.get(0);
  }

  @Override
  public Map<String, String> macros(Set<String> names) {
    if (device.isBoard()) {
      return Map.of();
    }
    String source =
        "#define TEXT(...) #__VA_ARGS__\n"
            + "#define VALUE(...) TEXT(__VA_ARGS__)\n"
            + "constant char text[] = \"\"\n"
            + names.stream()
                .map(
                    name ->
                        "#ifdef "
                            + name
                            + "\n\""
                            + name
                            + "=\" VALUE("
                            + name
                            + ") \"\\n\"\n#endif\n")
                .collect(joining())
            + ";\nkernel void judge(global char *out) { for (int i = 0; i < sizeof text && i < "
            + MACRO_TEXT_BYTES
            + "; i++) out[i] = text[i]; }";
    String answer =
        cache.text(
            device.fingerprint() + source,
            () -> {
              try {
                return StandardCharsets.UTF_8
                    .decode(run(source, "", MACRO_TEXT_BYTES))
                    .toString()
                    .replace("\0", "");
              } catch (BuildException e) {
                return "";
              }
            });
    return answer
        .lines()
        .filter(line -> line.contains("="))
        .collect(
            Collectors.toMap(
                line -> line.substring(0, line.indexOf('=')),
                line -> line.substring(line.indexOf('=') + 1)));
  }

  @Override
  public String modernLanguage() {
    return device.modernLanguage();
  }

  @Override
  public int version() {
    return device.version();
  }

  @Override
  public Set<String> extensions() {
    return device.extensions();
  }

  @Override
  public DeviceModel model() {
    return model(device);
  }

  /** Oclgrind gets a GPU's code, so that it checks that. */
  public static DeviceModel model(Device device) {
    long groupItems = Math.min(device.maxGroupSize(), device.maxItems(0));
    DeviceModel model =
        device.runsOnHost() && !device.isOclgrind()
            ? DeviceModel.ofThreads(
                device.computeUnits(),
                groupItems,
                device.localMemoryBytes(),
                device.parameterBytes())
            : DeviceModel.inLockStep(
                device.computeUnits(),
                device.runsOnHost(),
                groupItems,
                device.localMemoryBytes(),
                device.parameterBytes());
    return model.withScratch(Math.min(device.globalMemoryBytes() / 8, device.maxBufferBytes() / 2));
  }

  @Override
  public boolean hasPtxAtomics() {
    return device.hasPtxAtomics();
  }

  @Override
  public boolean checksRaces() {
    return device.isOclgrind();
  }

  @Override
  public long constantBytes() {
    return device.constantMemory();
  }

  @Override
  public boolean roundsOnRequest() {
    return device.roundsOnRequest();
  }

  @Override
  public long privateBytes() {
    return device.privateBytes();
  }
}
