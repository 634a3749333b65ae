package dev.sluice.internal.runtime.pipe;

import dev.sluice.internal.build.ProgramCompiler;
import dev.sluice.internal.compiler.source.SourceFile;
import dev.sluice.internal.driver.Device;
import dev.sluice.internal.driver.DeviceKernel;
import dev.sluice.internal.driver.DeviceProgram;
import dev.sluice.internal.driver.KernelValue;
import dev.sluice.internal.driver.Memory;
import dev.sluice.internal.driver.Range;
import dev.sluice.internal.memory.Scratch;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Lets the host fill, drain and count native pipes, which only kernels can reach. */
public final class NativePipes {
  private final ProgramCompiler compiler;
  private final Device device;
  private final Map<Integer, DeviceProgram> programs = new ConcurrentHashMap<>();

  public NativePipes(ProgramCompiler compiler, Device device) {
    this.compiler = compiler;
    this.device = device;
  }

  private DeviceKernel kernel(String name, int packetBytes) {
    return programs
        .computeIfAbsent(
            packetBytes,
            bytes ->
                compiler.compile(
                    SourceFile.shipped("native_pipes.cl").text(),
                    "-DBYTES=" + bytes + " -cl-std=" + device.modernLanguage()))
        .kernel(name);
  }

  DevicePackets packetsOf(Memory pipe, int packetBytes) {
    return new DevicePackets() {
      @Override
      public long count(Scratch scratch) {
        Memory count = scratch.take(4);
        scratch.launch(kernel("size", packetBytes), List.of(pipe, count), Range.SINGLE);
        return scratch.queue().fetch(count, 0, 4).getInt();
      }

      @Override
      public ByteBuffer move(Scratch scratch, ByteBuffer packets, boolean inward) {
        Memory data = scratch.holding(packets);
        scratch.launch(
            kernel(inward ? "put" : "get", packetBytes),
            List.of(pipe, data, KernelValue.ofInt(packets.remaining() / packetBytes)),
            Range.SINGLE);
        return inward ? packets : scratch.queue().fetch(data, 0, packets.remaining());
      }

      @Override
      public void clear(Scratch scratch) {
        long count = count(scratch);
        if (count > 0) {
          move(scratch, Scratch.bytes(count * packetBytes), false);
        }
      }
    };
  }
}
