package dev.sluice.internal.compiler.strategy;

import dev.sluice.internal.compiler.analysis.ChannelGraph;
import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.analysis.OptionalWork;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.backend.ProgramText;
import dev.sluice.internal.compiler.bounds.BoundsChecks;
import dev.sluice.internal.compiler.bounds.CheckTable;
import dev.sluice.internal.compiler.facts.Inputs;
import dev.sluice.internal.compiler.facts.proof.BoundsProof;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Effects;
import dev.sluice.internal.compiler.ir.NormalForm;
import dev.sluice.internal.compiler.ir.Shape;
import dev.sluice.internal.compiler.language.Space;
import dev.sluice.internal.compiler.normal.Normaliser;
import dev.sluice.internal.compiler.rewrite.Library;
import dev.sluice.internal.compiler.rewrite.Pace;
import dev.sluice.internal.compiler.rewrite.VirtualItems;
import dev.sluice.internal.compiler.syntax.DeepStack;
import dev.sluice.internal.compiler.transform.BoundsTests;
import dev.sluice.internal.concurrent.RecentlyUsed;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A program's kernels as the parallel forms start from them. Each normal form is made when it is
 * first needed. Needs {@link DeepStack}. Thread-safe.
 */
public final class StageForms {
  private static final Logger LOG = LoggerFactory.getLogger(StageForms.class);
  private static final int MOST_LAUNCHES = 1024;

  public final Unit unit;
  public final ChannelGraph channels;
  public final StagePasses passes;

  /** Whether floating-point sums may change their order. */
  public final boolean reorders;

  /** What the reports of checked mode name, or null if it is off. */
  public final @Nullable CheckTable checks;

  private final Normaliser normaliser;
  private final Map<List<Object>, Supplier<NormalForm>> normal = new ConcurrentHashMap<>();
  private final Map<List<Object>, Supplier<NormalForm>> prepared = new ConcurrentHashMap<>();
  private final Map<List<Object>, Supplier<BoundsProof>> proofs = new ConcurrentHashMap<>();
  private final Map<List<Object>, BitSet> tests = RecentlyUsed.map(MOST_LAUNCHES);

  /**
   * Takes the unit as it is before its stages become resumable. In checked mode it has the
   * parameters of the checks, but no checks.
   */
  public StageForms(Unit unit, boolean reorders, StagePasses passes, @Nullable CheckTable checks) {
    this.unit = unit;
    this.reorders = reorders;
    this.passes = passes;
    this.checks = checks;
    channels = new ChannelGraph(unit);
    normaliser = new Normaliser(unit, channels, passes.device, checks != null);
  }

  /** Returns the same kernels with other passes. */
  public StageForms with(StagePasses others) {
    return new StageForms(unit, reorders, others, checks);
  }

  public Routine kernel(String name) {
    return unit.routine(name).orElseThrow();
  }

  /** Remembers an obstacle too. */
  private <T> T kept(
      Map<List<Object>, Supplier<T>> known, String kernel, List<Object> key, Supplier<T> make) {
    return known
        .computeIfAbsent(
            key,
            unused -> {
              try {
                T made =
                    OptionalWork.attempt("analyse '" + kernel + "'", kernel(kernel).at(), make);
                return () -> made;
              } catch (Obstacle e) {
                return () -> {
                  throw e;
                };
              }
            })
        .get();
  }

  private NormalForm normal(String kernel, Shape shape) {
    return kept(
        normal,
        kernel,
        List.of(kernel, shape),
        () -> passes.normalForm(normaliser, kernel(kernel), shape));
  }

  /**
   * Returns the form of a single work-item with its shifts, for the serial form. The kernel may be
   * a changed copy of one of the unit's.
   */
  public NormalForm withShifts(Routine kernel) {
    return passes.prepared(
        kernel.equals(kernel(kernel.name()))
            ? normal(kernel.name(), Shape.SINGLE)
            : passes.normalForm(normaliser, kernel, Shape.SINGLE),
        new BitSet(),
        null);
  }

  private NormalForm form(String kernel, Shape shape, BitSet tested) {
    return kept(
        prepared,
        kernel,
        List.of(kernel, shape, tested),
        () ->
            passes
                .withPlainSums(passes.prepared(normal(kernel, shape), tested, checks), reorders)
                .relaxed(reorders));
  }

  /**
   * Makes the forms of the stages that are sure to be single work-items, on cores that would be
   * idle while the program is built.
   */
  public void prepareInBackground() {
    Queue<String> kernels = new ConcurrentLinkedQueue<>(channels.kernels());
    int spare = Runtime.getRuntime().availableProcessors() / 2 - 1;
    for (int i = Math.min(spare, kernels.size()); i > 0; i--) {
      DeepStack.start(
          () -> {
            for (String name = kernels.poll(); name != null; name = kernels.poll()) {
              prepare(name);
            }
          });
    }
  }

  private void prepare(String name) {
    try {
      if (!unit.reaches(kernel(name), VirtualItems::isQuestion)) {
        form(name, Shape.SINGLE);
      }
    } catch (Obstacle e) {
      // It is kept for the launch that asks.
    }
  }

  /** Returns a kernel's form without bounds tests. Throws an {@link Obstacle} if it has none. */
  public NormalForm form(String kernel, Shape shape) {
    return form(kernel, shape, new BitSet());
  }

  /**
   * Returns the form for a launch. In checked mode, it tests the accesses that are not sure to be
   * good in that launch.
   */
  public NormalForm formFor(String kernel, Shape shape, Inputs inputs) {
    return form(kernel, shape, testsFor(kernel, shape, inputs));
  }

  /**
   * Returns the proof of a kernel's checks, and keeps nothing of it. Throws an {@link Obstacle} if
   * the kernel has no normal form.
   */
  public BoundsProof newProof(String kernel, Shape shape) {
    return OptionalWork.attempt(
        "analyse '" + kernel + "'",
        kernel(kernel).at(),
        () -> new BoundsTests(passes.normalForm(normaliser, kernel(kernel), shape)).ofChecks());
  }

  private BitSet unproved(String kernel, Shape shape, Inputs inputs, boolean withAccesses) {
    return kept(
            proofs,
            kernel,
            List.of(kernel, shape, withAccesses),
            () -> {
              BoundsTests tests = new BoundsTests(normal(kernel, shape));
              return withAccesses ? tests.ofAll() : tests.ofChecks();
            })
        .unproved(inputs);
  }

  /**
   * Returns whether no check can fail in a launch. Throws an {@link Obstacle} as {@link #form}
   * does.
   */
  boolean isSafe(String kernel, Shape shape, Inputs inputs) {
    return checks == null
        || kernel(kernel).parameters().stream()
            .noneMatch(parameter -> parameter.name().equals(BoundsChecks.RECORDS))
        || unproved(kernel, shape, inputs, false).isEmpty();
  }

  private BitSet testsFor(String kernel, Shape shape, Inputs inputs) {
    if (isSafe(kernel, shape, inputs)) {
      return new BitSet();
    }
    List<Object> key = List.of(kernel, shape, inputs);
    BitSet known = tests.get(key);
    if (known == null) {
      known =
          new BoundsTests(normal(kernel, shape))
              .needed(unproved(kernel, shape, inputs, true), inputs);
      tests.put(key, known);
      List<Effect> all = Effects.all(normal(kernel, shape).effects());
      LOG.debug(
          "'{}' keeps the checks at {}",
          kernel,
          known.stream()
              .mapToObj(all::get)
              .filter(Effect.Check.class::isInstance)
              .map(check -> ((Effect.Check) check).at())
              .distinct()
              .toList());
    }
    return known;
  }

  /** Returns a {@link #form} if it has been made. Needs no deep stack. */
  public Optional<NormalForm> made(String kernel, Shape shape) {
    try {
      return Optional.ofNullable(prepared.get(List.of(kernel, shape, new BitSet())))
          .map(Supplier::get);
    } catch (Obstacle e) {
      return Optional.empty();
    }
  }

  /** Returns the whole source of generated kernels. */
  public String source(StagePasses.Program program) {
    return ProgramText.header(unit, program.kernels()) + program.text();
  }

  /**
   * Returns whether the work-items of a group meet or share memory, so that they cannot simply run
   * one after the other.
   */
  public boolean needsGroups(String kernel) {
    return kernel(kernel).parameters().stream().anyMatch(Library::isLocalPointer)
        || !loopsInStep(kernel(kernel)).isEmpty()
        || unit.reaches(
            kernel(kernel),
            node ->
                (node instanceof Expr.Call call && call.builtIn().isBarrier())
                    || (node instanceof Stmt.Declare declare
                        && declare.variable().type().space() == Space.LOCAL));
  }

  /** Returns the loops of a kernel and its helpers that work-items go through in step. */
  public List<Stmt.Loop> loopsInStep(Routine kernel) {
    Set<String> users = unit.reaching(channels::isCall);
    return unit.reachableFrom(kernel).stream()
        .flatMap(routine -> routine.body().all(Stmt.Loop.class).stream())
        .filter(Pace::staysALoop)
        .filter(
            loop ->
                loop.contains(
                    node ->
                        channels.isCall(node)
                            || (node instanceof Expr.Call call && users.contains(call.name()))))
        .toList();
  }
}
