package dev.sluice.internal.runtime.pipe;

import static dev.sluice.type.ElementType.FLOAT;
import static dev.sluice.type.ElementType.INT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.KernelCall;
import dev.sluice.Need;
import dev.sluice.Needs;
import dev.sluice.OnDevice;
import dev.sluice.Pipe;
import dev.sluice.error.BuildException;
import dev.sluice.type.Fallback;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The host's use of OpenCL 2.0 pipes. */
class PipeTest extends OnDevice {
  private static final String SOURCE =
      "kernel void twice(read_only pipe int in, write_only pipe int out, int n) { for (int i = 0,"
          + " v; i < n; i++) { read_pipe(in, &v); v *= 2; write_pipe(out, &v); } }";

  @ParameterizedTest
  @EnumSource(names = {"ALWAYS", "NEVER"})
  void theHostFillsCountsAndDrainsInItsTurn(Fallback fallback) {
    if (fallback == Fallback.NEVER) {
      Need.NATIVE_PIPES.assume();
    }
    KernelCall twice = cl.programText(SOURCE).fallback(fallback).build().kernel("twice");
    Pipe<int[]> in = cl.pipe(INT, 3);
    Pipe<int[]> out = cl.pipe(INT, 5);
    in.write(new int[] {1, 2, 3});
    twice.args(in, out, 2).launch();
    assertThatThrownBy(() -> in.write(new int[3])).hasMessageContaining("has room for 2");
    in.write(new int[] {4, 5});
    assertThat(out.read(1)).containsExactly(2);
    twice.args(in, out, 3).launch();
    assertThat(out.count()).isEqualTo(4);
    assertThat(out.drain()).containsExactly(4, 6, 8, 10);
    assertThatThrownBy(() -> twice.arg("in", cl.pipe(FLOAT, 1)))
        .hasMessageContaining("needs a pipe of int");
  }

  @Test
  @Needs(Need.NATIVE_PIPES)
  void aPipeKeepsTheFormOfItsFirstUse() {
    Object[] arguments = {cl.pipe(INT, 1), cl.pipe(INT, 1), 0};
    cl.programText(SOURCE)
        .fallback(Fallback.NEVER)
        .build()
        .kernel("twice")
        .args(arguments)
        .launch();
    assertThatThrownBy(
            cl.programText(SOURCE).fallback(Fallback.ALWAYS).build().kernel("twice").args(arguments)
                ::launch)
        .hasMessageContaining("another form");
  }

  @Test
  @Needs(Need.NO_NATIVE_PIPES)
  void neverRefusesWhatTheDeviceDoesNotClaim() {
    assertThatThrownBy(cl.programText(SOURCE).fallback(Fallback.NEVER)::build)
        .isInstanceOf(BuildException.class)
        .hasMessageContaining("uses pipes");
  }
}
