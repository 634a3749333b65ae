package dev.sluice.internal.compiler.facts.index;

import dev.sluice.internal.compiler.facts.Interval;
import java.util.List;

/** What an {@link Index} is a sum of. */
public sealed interface Term {
  Interval range();

  /** Returns the indexes that it is made of. */
  List<Index> parts();

  /** Any number from 0 to before a count. */
  record Root(int id, long count) implements Term {
    @Override
    public Interval range() {
      return new Interval(0, count - 1);
    }

    @Override
    public List<Index> parts() {
      return List.of();
    }

    /** Returns it as an index, which is 0 if that is its only value. */
    public Index index() {
      return count <= 1 ? Index.ZERO : Index.of(this);
    }

    @Override
    public String toString() {
      return "n" + id;
    }
  }

  /**
   * The number {@code of / stride % count}, where {@code of} is not negative. With a count of 0 it
   * is the whole quotient.
   */
  record Digit(Index of, long stride, long count) implements Term {
    @Override
    public Interval range() {
      return count > 0
          ? new Interval(0, count - 1)
          : new Interval(of.least() / stride, of.most() / stride);
    }

    @Override
    public List<Index> parts() {
      return List.of(of);
    }

    @Override
    public String toString() {
      return "(" + of + ")" + (stride == 1 ? "" : "/" + stride) + (count == 0 ? "" : "%" + count);
    }
  }

  /** One index where a test is not negative, and else another. */
  record Choice(Index test, Index then, Index otherwise, Interval range) implements Term {
    @Override
    public List<Index> parts() {
      return List.of(test, then, otherwise);
    }

    @Override
    public String toString() {
      return "(" + test + " >= 0 ? " + then + " : " + otherwise + ")";
    }
  }
}
