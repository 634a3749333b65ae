package dev.sluice.benchmarks;

import dev.sluice.Sluice;
import dev.sluice.type.DeviceInfo;
import java.util.Objects;
import org.openjdk.jmh.annotations.Param;

/**
 * A {@link Design} through its channels, against its plain kernels. Both sides run through Sluice.
 */
public class Designs extends Pair {
  @Param("FFT")
  public String variant = "";

  @Override
  Runnable prepareBaseline() {
    Design design = Design.valueOf(variant);
    Design.Forms forms = design.on(plainDevice(design), design.scale());
    return () -> forms.plain().launch().await();
  }

  @Override
  Runnable prepareSluice() {
    Design design = Design.valueOf(variant);
    Design.Forms forms = design.on(Checks.open(), design.scale());
    check(design, design.scale(), forms);
    return () -> forms.channels().launch().await();
  }

  static void check(Design design, int scale, Design.Forms forms) {
    forms.channels().launch();
    try (Sluice other = plainDevice(design)) {
      Design.Forms reference = design.on(other, scale);
      reference.plain().launch();
      if (!Objects.deepEquals(forms.result().read(), reference.result().read())) {
        throw new IllegalStateException(design.file() + " differs from its plain kernels");
      }
    }
  }

  static Sluice plainDevice(Design design) {
    return Checks.open(
        Sluice.devices().stream()
            .filter(
                device ->
                    design.isSequential() && Checks.isGpu() && device.kind() == DeviceInfo.Kind.CPU)
            .findFirst()
            .orElse(Checks.device()));
  }
}
