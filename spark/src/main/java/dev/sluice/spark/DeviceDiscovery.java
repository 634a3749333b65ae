package dev.sluice.spark;

import dev.sluice.Sluice;
import dev.sluice.type.DeviceInfo;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.spark.SparkConf;
import org.apache.spark.api.resource.ResourceDiscoveryPlugin;
import org.apache.spark.resource.ResourceInformation;
import org.apache.spark.resource.ResourceRequest;

/**
 * Tells Spark of a machine's GPUs and FPGAs; name it in {@code spark.resources.discoveryPlugin}. An
 * address is a device's position in {@code Sluice.devices("gpu")} or {@code
 * Sluice.devices("fpga")}.
 */
public final class DeviceDiscovery implements ResourceDiscoveryPlugin {
  static final List<String> KINDS = List.of("gpu", "fpga");

  /** Is called by Spark. */
  public DeviceDiscovery() {}

  /**
   * Returns the devices for {@code gpu} or {@code fpga}, and leaves other resources to other
   * plugins. Throws a {@link dev.sluice.error.NoDeviceException}, which names the devices there
   * are, if none is of that kind.
   */
  @Override
  public Optional<ResourceInformation> discoverResource(ResourceRequest request, SparkConf conf) {
    return Optional.of(request.id().resourceName())
        .filter(KINDS::contains)
        .map(
            kind ->
                new ResourceInformation(
                    kind, addresses(Sluice.devices(kind)).toArray(String[]::new)));
  }

  static List<String> addresses(List<DeviceInfo> devices) {
    return IntStream.range(0, devices.size()).mapToObj(String::valueOf).toList();
  }
}
