package dev.sluice.internal.memory;

import dev.sluice.type.ImageFormat;
import java.util.List;

/** An image, with its 2 or 3 sizes. Its region stands for all of it. */
public record Image(Region region, ImageFormat<?> format, List<Long> sizes) {
  public long size(int dimension) {
    return dimension < sizes.size() ? sizes.get(dimension) : 1;
  }

  @Override
  public String toString() {
    return region.allocation().resource().toString();
  }
}
