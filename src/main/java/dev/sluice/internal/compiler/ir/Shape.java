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
   * In the form of one work-item of a group: the group's number, and the work-item's in it. Both
   * count with x fastest.
   */
  public static final Input GROUP = new Input.OfLaunch(Input.Quantity.GROUP, 0);

  public static final Input MEMBER = new Input.OfLaunch(Input.Quantity.MEMBER, 0);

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
