package dev.sluice.spark;

import dev.sluice.Program;
import dev.sluice.Scope;
import dev.sluice.Sluice;
import dev.sluice.error.NoDeviceException;
import dev.sluice.type.DeviceInfo;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.apache.spark.TaskContext;
import org.apache.spark.resource.ResourceInformation;
import org.jspecify.annotations.Nullable;

/** One device of this JVM with its programs, which stays open until the JVM ends. Thread-safe. */
final class ExecutorDevice {
  private static final int MOST_PROGRAMS = 32;
  private static final Map<DeviceInfo, ExecutorDevice> OPEN = new ConcurrentHashMap<>();

  /** A program, and how many batches use it now. */
  private static final class Built {
    final Program program;
    int users;

    Built(Program program) {
      this.program = program;
    }
  }

  final Sluice cl;

  /** The least recently used comes first. */
  private final Map<UUID, Built> programs = new LinkedHashMap<>(16, 0.75f, true);

  private ExecutorDevice(DeviceInfo device) {
    cl = Sluice.builder().device(device).open();
  }

  static ExecutorDevice of(@Nullable TaskContext task) {
    return OPEN.computeIfAbsent(
        assigned(task == null ? Map.of() : task.resourcesJMap()), ExecutorDevice::new);
  }

  static DeviceInfo assigned(Map<String, ResourceInformation> resources) {
    for (String kind : DeviceDiscovery.KINDS) {
      ResourceInformation resource = resources.get(kind);
      if (resource != null && resource.addresses().length > 0) {
        List<DeviceInfo> devices = Sluice.devices(kind);
        int index = DeviceDiscovery.addresses(devices).indexOf(resource.addresses()[0]);
        if (index < 0) {
          throw new NoDeviceException(
              "Spark has assigned the "
                  + kind
                  + " '"
                  + resource.addresses()[0]
                  + "', but OpenCL has only "
                  + DeviceDiscovery.addresses(devices)
                  + "; set spark.resources.discoveryPlugin to "
                  + DeviceDiscovery.class.getName());
        }
        return devices.get(index);
      }
    }
    return Sluice.selectedDevices().get(0);
  }

  /** Closes what the function makes. */
  @SuppressWarnings("try")
  <R> R withProgram(UUID id, SluiceMap.Source source, Function<Program, R> use) {
    Built built = take(id, source);
    try (Scope scope = cl.scope()) {
      return use.apply(built.program);
    } finally {
      leave(built);
    }
  }

  private synchronized Built take(UUID id, SluiceMap.Source source) {
    Built built =
        programs.computeIfAbsent(
            id,
            key -> {
              try (Scope scope = cl.scope()) {
                return new Built(scope.keep(source.program(cl).build()));
              }
            });
    built.users++;
    return built;
  }

  private synchronized void leave(Built built) {
    built.users--;
    for (Iterator<Built> oldest = programs.values().iterator();
        programs.size() > MOST_PROGRAMS && oldest.hasNext(); ) {
      Built candidate = oldest.next();
      if (candidate.users == 0) {
        candidate.program.close();
        oldest.remove();
      }
    }
  }
}
