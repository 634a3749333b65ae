package dev.sluice.internal.compiler.chunk;

import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.emit.Arrangement;
import dev.sluice.internal.compiler.emit.Code;
import dev.sluice.internal.compiler.emit.Frame;
import dev.sluice.internal.compiler.emit.Headers;
import dev.sluice.internal.compiler.emit.Packing;
import dev.sluice.internal.compiler.emit.Scheduling;
import dev.sluice.internal.compiler.emit.Sites;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.NormalForm;
import dev.sluice.internal.compiler.ir.Port;
import dev.sluice.internal.compiler.ir.Shape;
import dev.sluice.internal.compiler.ir.Storage;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.source.Position;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * What a stage's generated kernels share: its ports, the layouts of its state and of its job, and
 * their parameters. Immutable.
 */
public final class StageLayout {
  private static final int MOST_BORROWERS = 4;

  public final NormalForm form;
  public final List<Port> ports;
  public final Sites sites;
  public final Frame state = new Frame();
  public final Frame job = new Frame();

  /** The bytes at the start of the state that hold variables. Arrays follow. */
  public final int variableBytes;

  /** The numbers of the kernel's parameters that generated kernels take, after their own. */
  public final List<Integer> parameters;

  /**
   * The ports that can read from a buffer in place of the arena. Each has a parameter, before the
   * kernel's own.
   */
  public final List<Integer> borrowers;

  /** The inputs that the job holds. */
  public final List<String> inputs = new ArrayList<>();

  /**
   * The writes that only pass on what a read in the same iteration has got, where their guards let
   * them. Each has its port to itself.
   */
  public final Map<Effect.Transfer, Effect.Transfer> forwarded = new LinkedHashMap<>();

  final List<Effect> effects;
  final Map<Storage, Arrangement> arrays = new LinkedHashMap<>();
  final boolean onCpu;
  private final List<Map<Integer, Position>> firstPorts = new ArrayList<>(List.of(Map.of()));

  public StageLayout(NormalForm form, boolean onCpu) {
    this.form = form;
    this.onCpu = onCpu;
    effects = Scheduling.storesLast(form.effects(), false);
    ports = form.ports();
    borrowers =
        IntStream.range(0, ports.size())
            .filter(port -> !ports.get(port).writes())
            .limit(MOST_BORROWERS)
            .boxed()
            .toList();
    form.all(Effect.Loop.class).forEach(this::findForwarded);
    sites =
        new Sites(
            effects, effect -> effect instanceof Effect.Loop || effect instanceof Effect.Transfer);
    sites.all().forEach(site -> firstPorts.add(firstPorts(site.effect())));
    parameters = Headers.usedParameters(form.kernel(), effects);
    sites.saved().forEach(variable -> state.add(variable, variable.type));
    variableBytes = (int) state.bytes();
    for (Storage storage : NormalForm.storages(effects)) {
      if (storage.isOwn()) {
        arrays.put(storage, Arrangement.of(storage, effects));
        state.add(arrays.get(storage));
      } else if (storage.size() == 0) {
        inputs.add(bytesOf(storage.name()));
      }
    }
    Stream.of(Shape.SIZE, Shape.OFFSET, Shape.UNIT)
        .forEach(name -> IntStream.range(0, 3).forEach(d -> inputs.add(name + d)));
    Stream.of(Job.values())
        .forEach(
            word ->
                job.add(
                    word,
                    word.compareTo(Job.FIRST_FAILED) >= 0 ? Type.Scalar.UINT : Type.Scalar.LONG));
    inputs.forEach(name -> job.add(name, Type.Scalar.LONG));
    IntStream.range(0, ports.size())
        .forEach(
            port ->
                Stream.of(Job.End.values())
                    .forEach(
                        word ->
                            job.add(
                                word.of(port),
                                word == Job.End.BASE ? Type.Scalar.LONG : Type.Scalar.UINT)));
  }

  /** Returns the input that holds the size of a buffer parameter. */
  public static String bytesOf(String parameter) {
    return parameter + "_bytes";
  }

  String word(Object key) {
    return job.at("sluice_job").slot(key);
  }

  /** Returns the state as kernels reach it after {@link #start}. */
  Frame.At trueState() {
    return state.at("sluice_frame");
  }

  String head(String name, String own, List<Integer> passed) {
    return "kernel void "
        + name
        + "(global char *sluice_job, global char *sluice_arena"
        + own
        + passed.stream()
            .map(index -> ",\n    " + Headers.declaration(form.kernel(), index))
            .collect(Collectors.joining())
        + ")";
  }

  /** Returns the head of a kernel that runs the stage's own code. */
  String runningHead(String name, String own) {
    return head(
        name,
        own
            + borrowers.stream()
                .map(port -> ", global char *sluice_lent" + port)
                .collect(Collectors.joining()),
        parameters);
  }

  /** Declares the frame, and the inputs that some effects use. */
  void start(Code code, List<Effect> using) {
    code.line("global char *sluice_frame = sluice_arena + %s;", word(Job.FRAME));
    Value.leaves(Effect.uses(using)).stream()
        .filter(leaf -> leaf.kind == Value.Kind.INPUT && inputs.contains(leaf.text))
        .forEach(
            input -> code.line("%s %s = %s;", Code.type(input.type), input.text, word(input.text)));
  }

  /** Returns the variable that counts the elements which a port has moved. */
  static String moved(int port) {
    return "sluice_moved" + port;
  }

  List<Integer> portsOf(List<Effect> using) {
    return Effect.all(using, Effect.Transfer.class).stream()
        .map(transfer -> ports.indexOf(transfer.port()))
        .distinct()
        .sorted()
        .toList();
  }

  void openRing(Code code, int port) {
    code.line(
        "global char *sluice_ring%s = %s + %s;",
        port,
        borrowers.contains(port)
            ? "(" + word(Job.End.SHARED.of(port)) + " ? sluice_lent" + port + " : sluice_arena)"
            : "sluice_arena",
        word(Job.End.BASE.of(port)));
    code.line(
        "uint sluice_first%1$s = %2$s, sluice_mask%1$s = %3$s, sluice_shared%1$s = %4$s;",
        port,
        word(Job.End.FIRST.of(port)),
        word(Job.End.MASK.of(port)),
        word(Job.End.SHARED.of(port)));
  }

  /** Writes the loads or the stores of a transfer, on the port's next slot. */
  void move(Code code, Packing packing, Effect.Transfer transfer) {
    int port = ports.indexOf(transfer.port());
    long bytes = transfer.port().bytes();
    code.block(
        forwarded.keySet().stream().anyMatch(write -> write.port().equals(transfer.port()))
            ? "if (!sluice_shared" + port + ")"
            : "",
        () -> {
          String slot = code.temporary();
          code.line(
              "global char *%2$s = sluice_ring%1$s + (ulong)((sluice_first%1$s + %3$s) &"
                  + " sluice_mask%1$s) * %4$s;",
              port, slot, moved(port), bytes);
          packing.move(
              transfer.port().writes(),
              "global",
              slot,
              Long.lowestOneBit(bytes),
              transfer.pieces());
        });
  }

  private void findForwarded(Effect.Loop loop) {
    Map<Port, Long> uses =
        form.all(Effect.Transfer.class).stream()
            .collect(Collectors.groupingBy(Effect.Transfer::port, Collectors.counting()));
    List<Effect.Transfer> alone =
        loop.body().stream()
            .filter(Effect.Transfer.class::isInstance)
            .map(Effect.Transfer.class::cast)
            .filter(transfer -> uses.getOrDefault(transfer.port(), 0L) == 1)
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
   * Returns the port of the transfer at a site, or the ports that a loop there reads first of all,
   * each with its place in the source.
   */
  public Map<Integer, Position> firstPorts(int site) {
    return firstPorts.get(site);
  }

  private Map<Integer, Position> firstPorts(Effect effect) {
    Map<Integer, Position> found = new LinkedHashMap<>();
    (effect instanceof Effect.Loop loop
            ? loop.body().stream()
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
