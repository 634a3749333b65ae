package dev.sluice.internal.compiler.language;

import java.util.Locale;

/** An address space. NONE is what a type has when the source names none. */
public enum Space {
  NONE,
  PRIVATE,
  GLOBAL,
  LOCAL,
  CONSTANT,
  GENERIC;

  public String keyword() {
    return name().toLowerCase(Locale.ROOT);
  }
}
