package dev.sluice.internal.dataflow;

import dev.sluice.internal.driver.DeviceKernel;
import dev.sluice.internal.driver.DeviceProgram;
import dev.sluice.internal.driver.KernelValue;
import dev.sluice.internal.driver.Memory;
import dev.sluice.internal.driver.Range;
import dev.sluice.internal.lang.SourceFile;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Lets the host fill, drain and count native pipes, which only kernels can reach. */
final class NativePipes {
  private final Engine engine;
  private final Map<Integer, DeviceProgram> programs = new ConcurrentHashMap<>();

  NativePipes(Engine engine) {
    this.engine = engine;
  }

  private DeviceKernel kernel(String name, int packetBytes) {
    return programs
        .computeIfAbsent(
            packetBytes,
            bytes ->
                engine
                    .compiler()
                    .compile(
                        SourceFile.shipped("native_pipes.cl").text(),
                        "-DBYTES="
                            + bytes
                            + " -cl-std="
                            + engine.context.device().modernLanguage()))
        .kernel(name);
  }

  long count(Scratch scratch, Memory pipe, int packetBytes) {
    Memory count = scratch.take(4);
    scratch.launch(kernel("size", packetBytes), List.of(pipe, count), Range.SINGLE);
    return scratch.queue().fetch(count, 0, 4).getInt();
  }

  ByteBuffer move(
      Scratch scratch, Memory pipe, int packetBytes, ByteBuffer packets, boolean inward) {
    Memory data = scratch.holding(packets);
    scratch.launch(
        kernel(inward ? "put" : "get", packetBytes),
        List.of(pipe, data, KernelValue.ofInt(packets.remaining() / packetBytes)),
        Range.SINGLE);
    return inward ? packets : scratch.queue().fetch(data, 0, packets.remaining());
  }
}
