package dev.sluice.internal.compiler.parallel;

import dev.sluice.internal.compiler.analysis.ChannelGraph;
import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.ast.Attribute;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Space;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.chunk.ChunkRun;
import dev.sluice.internal.compiler.chunk.ChunkedLoop;
import dev.sluice.internal.compiler.chunk.Planner;
import dev.sluice.internal.compiler.chunk.StageLayout;
import dev.sluice.internal.compiler.chunk.Stepper;
import dev.sluice.internal.compiler.emit.Headers;
import dev.sluice.internal.compiler.fuse.FusedLoop;
import dev.sluice.internal.compiler.fuse.Member;
import dev.sluice.internal.compiler.group.WorkGroups;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Inputs;
import dev.sluice.internal.compiler.ir.NormalForm;
import dev.sluice.internal.compiler.ir.Shape;
import dev.sluice.internal.compiler.loop.FlatLoop;
import dev.sluice.internal.compiler.normal.Checking;
import dev.sluice.internal.compiler.normal.Dialect;
import dev.sluice.internal.compiler.normal.Normaliser;
import dev.sluice.internal.compiler.rewrite.Library;
import dev.sluice.internal.compiler.rewrite.VirtualItems;
import dev.sluice.internal.compiler.source.Position;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A program's stages as the parallel forms start from them. Each normal form is made when it is
 * first needed. Thread-safe.
 */
public final class ParallelStages {
  /** The value of all integer arguments in {@link #text}. */
  private static final long SAMPLE = 4096;

  public final Unit unit;
  public final ChannelGraph channels;
  public final Headers headers;

  /** Whether floating-point sums may change their order. */
  public final boolean reorders;

  private final boolean onCpu;
  private final @Nullable Doubts doubts;

  private final Normaliser normaliser;
  private final Map<List<Object>, Supplier<NormalForm>> forms = new ConcurrentHashMap<>();

  /**
   * Takes the unit as it is before its stages become resumable. In checked mode it has the
   * parameters of the checks, but no checks.
   */
  public ParallelStages(Unit unit, boolean reorders, Dialect dialect, @Nullable Doubts doubts) {
    this.doubts = doubts;
    this.unit = unit;
    this.reorders = reorders;
    onCpu = dialect.onCpu();
    channels = new ChannelGraph(unit);
    headers = new Headers(unit);
    normaliser = new Normaliser(unit, channels, dialect);
  }

  public Routine kernel(String name) {
    return unit.routine(name).orElseThrow();
  }

  /** Throws an {@link Obstacle} if the stage has no normal form. Needs {@link DeepStack}. */
  public NormalForm form(String kernel, Shape shape) {
    return form(kernel, shape, null);
  }

  /**
   * Returns the form for a launch. In checked mode, it tests the accesses that are not sure to be
   * good in that launch.
   */
  public NormalForm formFor(String kernel, Shape shape, Inputs inputs) {
    Set<Position> needed = doubts == null ? Set.of() : doubts.of(kernel, shape, inputs);
    return form(
        kernel,
        shape,
        doubts == null || needed.isEmpty() ? null : new Checking(doubts.table, needed));
  }

  private NormalForm form(String kernel, Shape shape, @Nullable Checking checking) {
    return forms
        .computeIfAbsent(
            List.of(kernel, shape, Optional.ofNullable(checking)),
            key -> {
              try {
                NormalForm form = normaliser.of(kernel(kernel), shape, checking);
                return () -> form;
              } catch (Obstacle e) {
                return () -> {
                  throw e;
                };
              }
            })
        .get();
  }

  /** Returns a normal form if it has been made. */
  public Optional<NormalForm> made(String kernel, Shape shape) {
    try {
      return Optional.ofNullable(forms.get(List.of(kernel, shape, Optional.empty())))
          .map(Supplier::get);
    } catch (Obstacle e) {
      return Optional.empty();
    }
  }

  /**
   * Returns whether the work-items of a group meet or share memory, so that they cannot simply run
   * one after the other.
   */
  public boolean needsGroups(String kernel) {
    Set<String> users = unit.reaching(channels::isCall);
    return kernel(kernel).parameters().stream().anyMatch(Library::isLocalPointer)
        || unit.reaches(
            kernel(kernel),
            node ->
                (node instanceof Expr.Call call && call.builtIn().isBarrier())
                    || (node instanceof Stmt.Declare declare
                        && declare.variable().type().space() == Space.LOCAL)
                    || (node instanceof Stmt.Loop
                        && node.contains(
                            inner ->
                                channels.isCall(inner)
                                    || (inner instanceof Expr.Call call
                                        && users.contains(call.name())))));
  }

  /**
   * Returns each stage's parallel form on its own, for a launch of one work-item with all integer
   * arguments 4096. Needs {@link DeepStack}.
   */
  public String text() {
    StringBuilder text = new StringBuilder();
    for (String name : channels.kernels()) {
      text.append("// ---- ").append(name).append(": ");
      try {
        text.append(sample(name));
      } catch (Obstacle e) {
        text.append("serial, as ").append(e.getMessage()).append("\n\n");
      }
    }
    return text.toString();
  }

  private String sample(String name) {
    Routine kernel = kernel(name);
    Optional<Attribute> required = kernel.attribute("reqd_work_group_size");
    List<Long> group =
        IntStream.range(0, 3)
            .mapToObj(d -> required.map(size -> size.integer(d, 1)).orElse(1L))
            .toList();
    boolean ranged = unit.reaches(kernel, VirtualItems::isQuestion);
    boolean meets = !group.equals(Shape.SINGLE.group()) && needsGroups(name);
    NormalForm form =
        form(
            name,
            ranged
                ? new Shape(meets ? Shape.Mode.GROUP : Shape.Mode.ITEMS, 3, group)
                : Shape.SINGLE);
    Map<String, Long> values = new HashMap<>();
    IntStream.range(0, kernel.parameters().size())
        .forEach(i -> values.put(NormalForm.parameterName(kernel, i), SAMPLE));
    IntStream.range(0, 3)
        .forEach(
            d ->
                values.putAll(
                    Map.of(
                        Shape.SIZE + d,
                        group.get(d) * (d == 0 ? SAMPLE : 1),
                        Shape.OFFSET + d,
                        0L,
                        Shape.UNIT + d,
                        0L)));
    synchronized (form.graph()) {
      if (form.all(Effect.Transfer.class).stream().anyMatch(transfer -> transfer.moved() != null)) {
        throw new Obstacle(kernel.at(), "it polls");
      }
      if (ranged && meets) {
        return "work-groups\n"
            + new WorkGroups(0, form, new Inputs(values), SAMPLE, onCpu, Long.MAX_VALUE).text();
      }
      try {
        return "a flat loop\n"
            + new FusedLoop(
                    new Member(
                        0, new FlatLoop(form, new Inputs(values), SAMPLE, reorders), Map.of()),
                    onCpu,
                    Long.MAX_VALUE)
                .text();
      } catch (Obstacle e) {
        StageLayout layout = new StageLayout(form, onCpu);
        List<Obstacle> obstacles = new ArrayList<>();
        List<ChunkedLoop> loops = ChunkedLoop.of(layout, obstacles);
        if (loops.isEmpty()) {
          throw obstacles.isEmpty() ? e : obstacles.get(0);
        }
        return "chunks, as "
            + e.getMessage()
            + "\n"
            + Stepper.text(layout, loops)
            + loops.stream()
                .map(loop -> Planner.of(loop).text() + ChunkRun.text(loop))
                .collect(Collectors.joining());
      }
    }
  }
}
