package dev.sluice.internal.compiler.ir;

/** One method for each kind of effect, so that the compiler finds a forgotten one. */
public interface EffectVisitor {
  void load(MemoryAccess.Load load);

  void store(MemoryAccess.Store store);

  void atomic(Effect.Atomic atomic);

  void transfer(Effect.Transfer transfer);

  void move(Effect.Move move);

  void fill(Effect.Fill fill);

  void barrier(Effect.Barrier barrier);

  void check(Effect.Check check);

  void report(Effect.Report report);

  void loop(Effect.Loop loop);

  void block(Effect.Block block);

  void exit(Effect.Exit exit);
}
