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
 * Tells Spark which GPUs and FPGAs a machine has. To use it, set {@code
 * spark.resources.discoveryPlugin} to this class. A device's address is its index in {@code
 * Sluice.devices("gpu")} or {@code Sluice.devices("fpga")}.
 */
public final class DeviceDiscovery implements ResourceDiscoveryPlugin {
  static final List<String> KINDS = List.of("gpu", "fpga");

  /** Creates the plugin. Spark calls this constructor. */
  public DeviceDiscovery() {}

  /**
   * Returns the devices for the resource {@code gpu} or {@code fpga}, and leaves other resources to
   * other plugins. If the machine has no device of that kind, it throws a {@link
   * dev.sluice.error.NoDeviceException} that lists the devices it does have.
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
