package dev.sluice.type;

import static java.util.Objects.requireNonNull;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The argument for a {@code sampler_t}. Immutable: each method returns a new sampler. */
public final class Sampler {
  /** Reads the nearest pixel. Coordinates are in pixels, and the edge is {@link Edge#CLAMP}. */
  public static final Sampler NEAREST = new Sampler(false, false, Edge.CLAMP);

  /**
   * Like {@link #NEAREST}, but interpolates between pixels. The centre of the first pixel is at the
   * coordinate 0.5.
   */
  public static final Sampler LINEAR = new Sampler(true, false, Edge.CLAMP);

  /** What a read outside the image returns. */
  public enum Edge {
    /** The nearest pixel of the image. */
    CLAMP,
    /** Zeros, with an alpha of 1 where the image has none. */
    BORDER,
    /** The image, tiled. It needs normalized coordinates. */
    REPEAT,
    /** The image, tiled with every other tile mirrored. It needs normalized coordinates. */
    MIRROR
  }

  private final boolean linear;
  private final boolean normalized;
  private final Edge edge;

  private Sampler(boolean linear, boolean normalized, Edge edge) {
    this.linear = linear;
    this.normalized = normalized;
    this.edge = edge;
  }

  /** Returns this sampler with coordinates that run from 0 to 1 across the image. */
  public Sampler normalized() {
    return new Sampler(linear, true, edge);
  }

  /** Returns this sampler with another behaviour for reads outside the image. */
  public Sampler edge(Edge other) {
    return new Sampler(linear, normalized, requireNonNull(other));
  }

  /** Returns its behaviour for reads outside the image. */
  public Edge edge() {
    return edge;
  }

  /** Returns whether it interpolates. */
  public boolean isLinear() {
    return linear;
  }

  /** Returns whether coordinates run from 0 to 1. */
  public boolean isNormalized() {
    return normalized;
  }

  /** Returns whether the other is a sampler that reads in the same way. */
  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Sampler that
        && linear == that.linear
        && normalized == that.normalized
        && edge == that.edge;
  }

  /** Returns a hash that agrees with {@link #equals}. */
  @Override
  public int hashCode() {
    return Objects.hash(linear, normalized, edge);
  }

  /** Returns a description such as "a sampler (linear, normalized, REPEAT)". */
  @Override
  public String toString() {
    return "a sampler ("
        + (linear ? "linear, " : "nearest, ")
        + (normalized ? "normalized, " : "")
        + edge
        + ")";
  }
}
