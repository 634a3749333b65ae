package dev.sluice.internal.driver;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.internal.driver.call.HostMemory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What needs no driver. */
class DeviceTest {
  @ParameterizedTest
  @CsvSource({
    "Intel(R) FPGA SDK for OpenCL(TM),true",
    "Altera SDK for OpenCL,true",
    "Xilinx,true",
    "Intel(R) FPGA Emulation Platform for OpenCL(TM),false",
    "Intel(R) OpenCL,false"
  })
  void aBoardIsKnownByItsPlatform(String platform, boolean board) {
    assertThat(Device.isBoardPlatform(platform)).isEqualTo(board);
  }

  @Test
  void hostMemoryIsAlignedForDma() {
    for (int size = 1; size < 200; size += 7) {
      try (HostMemory memory = new HostMemory(size)) {
        assertThat(memory.bytes().alignmentOffset(0, 64)).isZero();
      }
    }
  }
}
