package dev.sluice.internal.order.trace;

/** Says whether Flight Recorder may want events, without starting it or needing its module. */
public final class Recording {
  private static final boolean PRESENT = ModuleLayer.boot().findModule("jdk.jfr").isPresent();

  private Recording() {}

  public static boolean isOn() {
    return PRESENT && jdk.jfr.FlightRecorder.isInitialized();
  }
}
