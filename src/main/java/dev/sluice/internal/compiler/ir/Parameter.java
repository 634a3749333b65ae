package dev.sluice.internal.compiler.ir;

/** What a {@link Kernel} may take from its host. */
public sealed interface Parameter permits Input, Storage {
  /** Returns a word for it in printed code. Several may have the same. */
  String name();

  /** Returns whether the host passes it. Else the kernel or the program declares it. */
  boolean isPassed();
}
