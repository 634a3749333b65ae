package dev.sluice.internal.compiler.ir;

import java.util.List;

/**
 * What a stage's normal form knows of its launch.
 *
 * @param group the three sizes of a work-group
 */
public record Shape(Mode mode, int dimensions, List<Long> group) {
  public static final Shape SINGLE = new Shape(Mode.SINGLE, 1, List.of(1L, 1L, 1L));

  /**
   * The inputs that hold a launch's sizes and offsets, and a compute unit's id, each followed by
   * its dimension.
   */
  public static final String SIZE = "sluice_size";

  public static final String OFFSET = "sluice_offset";
  public static final String UNIT = "sluice_unit";

  /** The inputs of a work-group's form: the number of the group, and of the work-item in it. */
  public static final String GROUP = "sluice_group";

  public static final String ITEM = "sluice_member";

  /** What the form stands for. */
  public enum Mode {
    /** The only work-item. */
    SINGLE,
    /** All work-items, one after the other, as a loop. */
    ITEMS,
    /** One work-item of a group. */
    GROUP
  }

  public long groupItems() {
    return group.get(0) * group.get(1) * group.get(2);
  }
}
