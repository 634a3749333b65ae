/**
 * Runs OpenCL kernels from Java, and orders them by the buffers, channels and pipes that they
 * share.
 */
// JOCL and JNA are automatic modules.
@SuppressWarnings({"requires-automatic", "requires-transitive-automatic"})
module dev.sluice {
  requires transitive java.desktop;
  requires transitive jocl;
  requires transitive org.jspecify;
  requires com.sun.jna;
  requires org.slf4j;
  requires static com.google.errorprone.annotations;
  requires static jdk.jfr;

  // For dev.sluice.junit.
  requires static org.junit.jupiter.api;

  // For the command line, which runs on the class path.
  requires static ch.qos.logback.classic;
  requires static ch.qos.logback.core;
  requires static info.picocli;

  exports dev.sluice;
  exports dev.sluice.algorithms;
  exports dev.sluice.error;
  exports dev.sluice.interop;
  exports dev.sluice.junit;
  exports dev.sluice.stream;
  exports dev.sluice.type;

  opens dev.sluice.junit to
      org.junit.platform.commons;
}
