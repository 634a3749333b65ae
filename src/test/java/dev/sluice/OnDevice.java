package dev.sluice;

import dev.sluice.type.Fallback;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;

/** A test with a {@link Sluice} of its own, which runs once for each driver. */
@Tag("driver")
public abstract class OnDevice {
  protected final Sluice cl = Driver.open();

  @AfterEach
  void closeDevice() {
    cl.close();
  }

  protected Program build(String source) {
    return Driver.program(cl, source).build();
  }

  protected ProgramBuilder channels(String source) {
    return Driver.program(cl, Driver.CHANNELS + source).fallback(Fallback.ALWAYS);
  }
}
