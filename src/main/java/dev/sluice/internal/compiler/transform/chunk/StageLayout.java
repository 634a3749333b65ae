package dev.sluice.internal.compiler.transform.chunk;

import static dev.sluice.internal.compiler.ast.Type.Scalar.LONG;
import static dev.sluice.internal.compiler.ast.Type.Scalar.UINT;

import dev.sluice.internal.compiler.facts.ResumePoints;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.NormalForm;
import dev.sluice.internal.compiler.ir.Port;
import dev.sluice.internal.compiler.ir.Storage;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.transform.Window;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * What all generated kernels of a stage share: its ports, and the layouts of its state and of its
 * job. Immutable.
 */
public final class StageLayout {
  private static final int MOST_BORROWERS = 4;

  /** The stage, with its stores delayed. */
  public final NormalForm form;

  public final List<Port> ports;

  /** The numbers of the ports that it polls. */
  public final List<Integer> polled;

  public final ResumePoints points;
  public final Map<Storage, Window> windows;
  public final Frame state = new Frame();
  public final Frame job = new Frame();

  /** The bytes at the start of the state that hold variables. Arrays follow. */
  public final int variableBytes;

  /** The ports that can read from a buffer in place of the arena. */
  public final List<Integer> borrowers;

  /**
   * The writes that only pass on what a read in the same iteration has got, where their guards let
   * them. Each has its port to itself.
   */
  public final Map<Effect.Transfer, Effect.Transfer> forwarded = new LinkedHashMap<>();

  private final List<Map<Integer, Position>> firstPorts = new ArrayList<>(List.of(Map.of()));

  public StageLayout(NormalForm form) {
    this.form = form;
    ports = form.ports();
    polled =
        form.all(Effect.Transfer.class).stream()
            .filter(Effect.Transfer::polls)
            .map(poll -> ports.indexOf(poll.port()))
            .toList();
    borrowers =
        IntStream.range(0, ports.size())
            .filter(port -> !ports.get(port).writes())
            .limit(MOST_BORROWERS)
            .boxed()
            .toList();
    Map<Port, Long> uses =
        form.all(Effect.Transfer.class).stream()
            .collect(Collectors.groupingBy(Effect.Transfer::port, Collectors.counting()));
    form.all(Effect.Loop.class).forEach(loop -> findForwarded(loop, uses));
    points =
        new ResumePoints(
            form.effects(),
            effect -> effect instanceof Effect.Loop || effect instanceof Effect.Transfer);
    points.all().forEach(effect -> firstPorts.add(firstPorts(effect)));
    points.saved().forEach(variable -> state.add(variable, variable.type));
    variableBytes = (int) state.bytes();
    windows = Window.allOf(form.effects());
    windows.values().forEach(state::add);
    Stream.of(Job.values())
        .forEach(word -> job.add(word, word.compareTo(Job.FIRST_FAILED) >= 0 ? UINT : LONG));
    IntStream.range(0, ports.size())
        .forEach(
            port ->
                Stream.of(Job.End.values())
                    .forEach(word -> job.add(word.of(port), word == Job.End.BASE ? LONG : UINT)));
  }

  Frame.At jobWords() {
    return job.at(Role.JOB.storage(), Value.of(0));
  }

  Frame.At trueState() {
    return state.at(Role.FRAME.storage(), Role.FRAME_START.value());
  }

  /** Returns the key of the count of elements that a port has moved. */
  Object moved(Port port) {
    return Job.End.MOVED.of(ports.indexOf(port));
  }

  boolean forwards(Port port) {
    return forwarded.keySet().stream().anyMatch(write -> write.port().equals(port));
  }

  private void findForwarded(Effect.Loop loop, Map<Port, Long> uses) {
    List<Effect.Transfer> alone =
        loop.body().stream()
            .filter(Effect.Transfer.class::isInstance)
            .map(Effect.Transfer.class::cast)
            .filter(transfer -> !transfer.polls() && uses.getOrDefault(transfer.port(), 0L) == 1)
            .toList();
    for (Effect.Transfer write : alone) {
      alone.stream()
          .filter(
              read ->
                  write.port().writes()
                      && !read.port().writes()
                      && read.pieces().equals(write.pieces())
                      && read.port().bytes() == write.port().bytes())
          .forEach(read -> forwarded.put(write, read));
    }
  }

  /**
   * Returns the port of the transfer at a resume point, or the ports that a loop there reads first
   * of all, each with its place in the source.
   */
  public Map<Integer, Position> firstPorts(int point) {
    return firstPorts.get(point);
  }

  private Map<Integer, Position> firstPorts(Effect effect) {
    Map<Integer, Position> found = new LinkedHashMap<>();
    (effect instanceof Effect.Loop loop
            ? loop.body().stream()
                .filter(own -> !(own instanceof Effect.Transfer call && call.polls()))
                .takeWhile(
                    first ->
                        first.guard().is(1)
                            && first instanceof Effect.Transfer read
                            && !read.port().writes())
            : Stream.of(effect))
        .map(Effect.Transfer.class::cast)
        .forEach(transfer -> found.putIfAbsent(ports.indexOf(transfer.port()), transfer.at()));
    return found;
  }
}
