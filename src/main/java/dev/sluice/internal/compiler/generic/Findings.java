package dev.sluice.internal.compiler.generic;

import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Unit;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** What the inferences for the routines of one unit share. */
final class Findings {
  /** Ends the attempt to give each pointer one space. */
  static final class SeveralSpaces extends RuntimeException {
    private static final long serialVersionUID = 1;
  }

  final Unit unit;

  /** Whether a pointer may stay generic. */
  final boolean atRunTime;

  /** The copies of each routine, by the spaces of their arguments. */
  final Map<String, Map<String, List<Routine>>> copies = new HashMap<>();

  final Set<String> inProgress = new HashSet<>();

  /** Whether the unit means something else in OpenCL 1.2, or nothing. */
  boolean needed;

  boolean fieldChanged;

  /** Whether two pointers to one pointer disagree about its space. */
  boolean disagrees;

  /** Whether a pointer outside private memory becomes a number. */
  boolean makesNumbers;

  /** Whether a number becomes a pointer whose space nothing shows. */
  boolean makesPointers;

  Findings(Unit unit, boolean atRunTime) {
    this.unit = unit;
    this.atRunTime = atRunTime;
  }

  void restart() {
    copies.clear();
    fieldChanged = false;
    disagrees = false;
    makesPointers = false;
  }

  boolean isUndecided() {
    return disagrees || (makesNumbers && makesPointers);
  }
}
