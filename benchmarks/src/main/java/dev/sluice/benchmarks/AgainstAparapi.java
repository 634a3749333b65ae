package dev.sluice.benchmarks;

/**
 * The denoising of {@link Denoising}, against the same kernels in Aparapi, with explicit transfers
 * and one run of passes.
 */
public class AgainstAparapi extends Denoising {
  @Override
  @SuppressWarnings(
      "deprecation") // Only the old mode says whether it has fallen back to Java threads.
  Runnable prepareBaseline() {
    float[] noisy = Checks.random(variant * variant);
    Passes kernel = new Passes(noisy);
    String name = Checks.device().name();
    com.aparapi.Range range =
        com.aparapi.Range.create2D(
            com.aparapi.device.OpenCLDevice.listDevices(null).stream()
                .filter(device -> device.getName().strip().equals(name))
                .findFirst()
                .orElseThrow(),
            variant,
            variant,
            64,
            4);
    kernel.setExplicit(true);
    Runnable run =
        checked(
            noisy,
            () -> {
              kernel.get(kernel.smooth);
              return kernel.smooth;
            },
            iterations -> kernel.execute(range, 3 * iterations));
    if (!kernel.isRunningCL()) {
      throw new IllegalStateException("Aparapi did not run on " + name);
    }
    return run;
  }

  /** Aparapi has one entry for each kernel object, so the pass chooses the step. */
  public static final class Passes extends com.aparapi.Kernel {
    final float[] given;
    final float[] smooth;
    final float[] px;
    final float[] py;
    final float[] div;

    Passes(float[] noisy) {
      given = noisy;
      smooth = noisy.clone();
      px = new float[noisy.length];
      py = new float[noisy.length];
      div = new float[noisy.length];
    }

    @Override
    public void run() {
      int x = getGlobalId(0);
      int y = getGlobalId(1);
      int width = getGlobalSize(0);
      int i = y * width + x;
      int step = getPassId() % 3;
      if (step == 0) {
        float dx = x + 1 < width ? smooth[i + 1] - smooth[i] : 0f;
        float dy = y + 1 < width ? smooth[i + width] - smooth[i] : 0f;
        float damping = 1f + 2.5f * sqrt(dx * dx + dy * dy);
        px[i] = (px[i] + 2.5f * dx) / damping;
        py[i] = (py[i] + 2.5f * dy) / damping;
      } else if (step == 1) {
        float left = x > 0 ? px[i - 1] : 0f;
        float above = y > 0 ? py[i - width] : 0f;
        div[i] = px[i] - left + py[i] - above;
      } else {
        smooth[i] = given[i] + 0.1f * div[i];
      }
    }
  }
}
