package dev.sluice.internal.build;

import java.util.function.Supplier;
import jdk.jfr.Category;
import jdk.jfr.Label;
import jdk.jfr.Name;

/** Flight Recorder's view of a build. */
@Name("dev.sluice.Build")
@Label("Build")
@Category("Sluice")
final class BuildEvent extends jdk.jfr.Event {
  @Label("Program")
  String program = "";

  @Label("Device")
  String device = "";

  static <T> T around(String program, String device, Supplier<T> build) {
    BuildEvent event = new BuildEvent();
    event.program = program;
    event.device = device;
    event.begin();
    try {
      return build.get();
    } finally {
      event.commit();
    }
  }
}
