package dev.sluice.internal.order;

/**
 * A command's use of a range of a resource, in bytes.
 *
 * @param throughPart whether the driver gets a sub-buffer, and not the buffer itself
 */
public record Access(Resource resource, long from, long to, Mode mode, boolean throughPart) {
  /** What the command does there. */
  public enum Mode {
    READ,
    /** Writes some of the range. */
    WRITE,
    READ_WRITE,
    /** Writes all of the range, which clears an earlier failure. */
    OVERWRITE,
    /** May read and write it through a stored pointer, unless it has been closed. */
    REACH,
    /** Needs the resource to exist, and touches none of it. */
    HOLD,
    /** Takes its turn as a writer does, unless it has been closed, and passes no failure on. */
    TURN;

    boolean reads() {
      return this == READ || this == READ_WRITE || this == REACH;
    }

    public boolean writes() {
      return this == WRITE || this == READ_WRITE || this == OVERWRITE || this == REACH;
    }
  }

  public Access(Resource resource, long from, long to, Mode mode) {
    this(resource, from, to, mode, false);
  }

  public static Access whole(Resource resource, Mode mode) {
    return new Access(resource, 0, Long.MAX_VALUE, mode);
  }

  public Access as(Mode other) {
    return new Access(resource, from, to, other, throughPart);
  }

  /** Returns whether it stands only for what a stored pointer might lead to. */
  boolean isGuessed() {
    return mode == Mode.REACH || mode == Mode.TURN;
  }

  boolean exclusive() {
    return mode.writes() || mode == Mode.TURN;
  }

  public boolean overlaps(Access other) {
    return resource == other.resource
        && from < other.to
        && other.from < to
        && mode != Mode.HOLD
        && other.mode != Mode.HOLD;
  }

  /** Returns whether the later of two such uses waits for the earlier. */
  public boolean conflicts(Access other) {
    return resource == other.resource
        && (crosses(other) || (overlaps(other) && (exclusive() || other.exclusive())));
  }

  /** Returns whether it replaces all that a later use needs. */
  public boolean overwrites(Access later) {
    return mode == Mode.OVERWRITE && resource == later.resource && covers(later);
  }

  /**
   * Returns whether one uses a buffer and the other a sub-buffer of it, which OpenCL leaves
   * undefined for any ranges.
   */
  boolean crosses(Access other) {
    return throughPart != other.throughPart && mode != Mode.HOLD && other.mode != Mode.HOLD;
  }

  /** Returns whether whatever must wait for the other use must wait for this one too. */
  boolean covers(Access other) {
    return other.mode == Mode.HOLD
        ? mode == Mode.HOLD
        : mode != Mode.HOLD
            && throughPart == other.throughPart
            && from <= other.from
            && other.to <= to;
  }
}
