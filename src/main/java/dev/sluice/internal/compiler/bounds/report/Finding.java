package dev.sluice.internal.compiler.bounds.report;

import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.bounds.BoundsChecks;
import dev.sluice.internal.compiler.rewrite.Generated;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.syntax.Quote;
import java.util.List;

/**
 * What a record of checked mode tells of. Its ordinal stands above the number in the record's name.
 */
public enum Finding {
  OUT_OF_BOUNDS,
  MISALIGNED,
  ASSERTION,
  LONE_BARRIER,
  UNWRITTEN,
  RACE,
  DIVISION_BY_ZERO,
  NAN,
  INFINITY;

  public static final int SHIFT = 22;

  /** A call that stands for the number of its own place in the source. */
  public static final String SITE = "sluice_site";

  /** A call that reports a finding at a site. */
  public static final String REPORT = "sluice_report";

  /** Returns the bits that it adds to the number of a name. */
  @SuppressWarnings("EnumOrdinal") // No record outlasts its process.
  public long bits() {
    return (long) ordinal() << SHIFT;
  }

  public static Finding of(int name) {
    return values()[name >>> SHIFT];
  }

  /** Returns the number of a name without its finding. */
  public static int numberOf(int name) {
    return name & ((1 << SHIFT) - 1);
  }

  /** Returns a number other than 0 for a place. {@link BoundsChecks} gives it its value. */
  public static Expr site(Position at) {
    return new Expr.Cast(Type.Scalar.UINT, Generated.call(SITE, List.of(), at), at);
  }

  /** Returns a call that reports it at a {@link #site}, once {@link BoundsChecks} has run. */
  public Expr reportedAt(Expr site) {
    return Generated.call(REPORT, List.of(site, Expr.number(bits())), site.at());
  }

  /** Returns an expression of the type void that reports it if a condition holds. */
  public Expr reportedIf(Expr condition, Expr site) {
    return Quote.expr(site.at(), "$0 ? (void)$1 : (void)0", condition, reportedAt(site));
  }
}
