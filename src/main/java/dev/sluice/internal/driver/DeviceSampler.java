package dev.sluice.internal.driver;

import dev.sluice.type.Sampler;
import org.jocl.CL;
import org.jocl.cl_sampler;

/** A sampler of the driver. */
public final class DeviceSampler extends Context.Handle implements KernelValue {
  final cl_sampler id;

  private DeviceSampler(Context context, cl_sampler id) {
    super(context);
    this.id = id;
  }

  @SuppressWarnings("deprecation") // The newer call crashes OpenCL 1.2 drivers.
  static DeviceSampler of(Context context, Sampler sampler) {
    int edge =
        switch (sampler.edge()) {
          case CLAMP -> CL.CL_ADDRESS_CLAMP_TO_EDGE;
          case BORDER -> CL.CL_ADDRESS_CLAMP;
          case REPEAT -> CL.CL_ADDRESS_REPEAT;
          case MIRROR -> CL.CL_ADDRESS_MIRRORED_REPEAT;
        };
    int filter = sampler.isLinear() ? CL.CL_FILTER_LINEAR : CL.CL_FILTER_NEAREST;
    return new DeviceSampler(
        context,
        context.create(
            "clCreateSampler",
            code -> CL.clCreateSampler(context.id, sampler.isNormalized(), edge, filter, code)));
  }

  @Override
  int release() {
    return CL.clReleaseSampler(id);
  }
}
