package dev.sluice.interop;

import static dev.sluice.type.ElementType.INT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.DeviceBuffer;
import dev.sluice.Driver;
import dev.sluice.Event;
import dev.sluice.KernelCall;
import dev.sluice.Need;
import dev.sluice.Needs;
import dev.sluice.OnDevice;
import dev.sluice.Sluice;
import dev.sluice.error.DependencyException;
import java.util.concurrent.CompletableFuture;
import org.jocl.CL;
import org.jocl.Pointer;
import org.jocl.cl_context;
import org.jocl.cl_device_id;
import org.jocl.cl_mem;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Raw JOCL beside Sluice. */
@Tag("bed")
class InteropTest extends OnDevice {
  private static final String TWICE =
      "kernel void twice(global int *x) { x[get_global_id(0)] *= 2; }";

  @Test
  void rawCallsTakeTheirTurn() {
    DeviceBuffer<int[]> x = cl.upload(new int[] {1, 2});
    DeviceBuffer<int[]> y = cl.buffer(INT, 2);
    KernelCall twice = build(TWICE).kernel("twice").over(2);
    CompletableFuture<Boolean> go = new CompletableFuture<>();
    twice.args(x).launch();
    Interop.calls(cl, "a raw copy")
        .reads(x)
        .writes(y)
        .launch(
            raw -> {
              assertThat(!Need.ANY_THREAD.isMet() || go.join()).isTrue();
              CL.clEnqueueCopyBuffer(
                  raw.queue(), raw.memory(x), raw.memory(y), 0, 0, 8, 0, null, null);
            });
    twice.args(y).launch();
    cl.fill(x, 0).launch();
    go.complete(true);
    assertThat(y.read()).containsExactly(4, 8);
    Event undeclared = Interop.calls(cl, "careless").writes(y).launch(raw -> raw.memory(x));
    assertThatThrownBy(undeclared::await).hasMessageContaining("was not declared");
    assertThatThrownBy(y::read).isInstanceOf(DependencyException.class);
  }

  @Test
  @Needs(Need.ANY_THREAD)
  void theApplicationsContextAndMemoryOutliveASluice() {
    cl_device_id device = Interop.device(cl);
    cl_context context = CL.clCreateContext(null, 1, new cl_device_id[] {device}, null, null, null);
    cl_mem memory =
        CL.clCreateBuffer(context, CL.CL_MEM_COPY_HOST_PTR, 8, Pointer.to(new int[] {3, 4}), null);
    for (int factor : new int[] {2, 4}) {
      try (Sluice guest = Interop.open(Driver.builder(), context, device)) {
        DeviceBuffer<int[]> x = Interop.adopt(guest, memory, INT);
        Driver.program(guest, TWICE).build().kernel("twice").args(x).over(2).launch();
        assertThat(x.read()).containsExactly(3 * factor, 4 * factor);
        assertThat(Interop.context(guest)).isEqualTo(context);
      }
    }
    assertThatThrownBy(() -> Interop.adopt(cl, memory, INT))
        .hasMessageContaining("no buffer of this Sluice's context");
    assertThat(CL.clReleaseMemObject(memory)).isZero();
    assertThat(CL.clReleaseContext(context)).isZero();
  }
}
