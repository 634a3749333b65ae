package dev.sluice.junit;

import static dev.sluice.type.ElementType.INT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.DeviceBuffer;
import dev.sluice.Driver;
import dev.sluice.KernelCall;
import dev.sluice.Sluice;
import dev.sluice.internal.compiler.language.Feature;
import dev.sluice.type.Fallback;
import dev.sluice.type.Plan;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;

/** The extension, as a user's test has it. */
@Tag("driver")
class OnEachDeviceTest {
  private static final List<Sluice> USED = new ArrayList<>();
  private static final List<Plan.Form> FORMS = new ArrayList<>();
  private Sluice prepared;

  @BeforeEach
  void prepare(Sluice cl) {
    prepared = cl;
  }

  @OnEachDevice
  void aRunHasOneSluice(Sluice cl) {
    DeviceBuffer<int[]> y = cl.buffer(INT, 1);
    KernelCall call =
        cl.programText("kernel void k(global int *y) { *y = work_group_reduce_add(2); }")
            .build()
            .kernel("k")
            .args(y)
            .over(4)
            .groupSize(4);
    call.launch();
    assertThat(y.read()).containsExactly(8);
    assertThat(cl).isSameAs(prepared);
    USED.add(cl);
    FORMS.add(call.explain().stages().get(0).form());
  }

  @OnEachDevice(checked = true, fallbacks = Fallback.AUTO)
  void aCheckedRunCatchesABadIndex(Sluice cl) {
    KernelCall call =
        cl.programText("kernel void k(global int *y) { y[1] = 0; }")
            .build()
            .kernel("k")
            .args(cl.buffer(INT, 1));
    assertThatThrownBy(() -> call.launch().await()).hasMessageContaining("'y' at the index 1");
  }

  @OnEachDevice("no such device")
  void aTestForAnotherDeviceIsSkipped(Sluice cl) {
    USED.add(cl);
  }

  @AfterAll
  static void eachDeviceRanBothWaysAndWasClosed() {
    assertThat(USED)
        .hasSize(2 * Sluice.devices().size())
        .allSatisfy(cl -> assertThatThrownBy(cl::finish).hasMessageContaining("closed"));
    assertThat(FORMS).endsWith(Plan.Form.FALLBACK);
    assertThat(FORMS.get(0) == Plan.Form.NATIVE)
        .isEqualTo(Driver.device().claims(Feature.WORK_GROUP_FUNCTIONS));
  }
}
