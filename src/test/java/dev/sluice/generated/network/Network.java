package dev.sluice.generated.network;

import dev.sluice.generated.design.Buffer;
import dev.sluice.generated.design.Call;
import dev.sluice.generated.design.Code;
import dev.sluice.generated.design.Draft;
import dev.sluice.generated.design.Job;
import dev.sluice.generated.design.Launch;
import dev.sluice.generated.grammar.Dice;
import dev.sluice.generated.grammar.Feature;
import dev.sluice.generated.grammar.Library;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/**
 * A chain of random stages, in which a side channel may skip some. It is launched in rounds, and
 * each stage takes as many iterations as the elements that reach it in a round allow. A network of
 * one stage is a kernel with barriers and no channel, which the driver runs itself.
 */
final class Network {
  final Dice dice;
  final Library library;
  final boolean forEmulator;

  /** The share of its loops that are plain, as {@link LoopStage} defines it. */
  final int plainPercent;

  /** The share of its plain loops that keep state. */
  final int statePercent;

  /** The share of its plain loops that have many statements. */
  final int densePercent;

  /** Whether arguments other than counts differ between rounds. */
  final boolean variesArguments;

  final List<Buffer> buffers = new ArrayList<>();
  final List<Round> rounds = new ArrayList<>();

  /** A buffer that the first stage reads in order, and that the last may overwrite in order. */
  Buffer inPlace;

  private final List<Stage> stages = new ArrayList<>();

  /**
   * One launch, which may be repeated.
   *
   * @param length the iterations of the first stage
   * @param stages how many stages take part, from the first on
   */
  record Round(int length, int times, int stages, boolean together) {}

  /** One or two kernels, with the channels that they share with other stages. */
  record Stage(List<Kernel> kernels, List<Link> inputs, List<Link> outputs) {}

  Network(Dice dice, int length, int count, boolean forEmulator) {
    this.dice = dice;
    this.forEmulator = forEmulator;
    library = new Library(dice);
    // Only a short and simple network fuses whole, and that takes other ways at a launch.
    boolean simple = count <= 4 && !forEmulator && dice.chance(60);
    plainPercent = simple ? 100 : dice.oneOf(30, 65, 65, 90);
    statePercent = simple ? 0 : dice.oneOf(0, 30, 70);
    densePercent = simple ? 0 : dice.oneOf(0, 30, 70);
    variesArguments = dice.chance(30);
    chooseRounds(length + (dice.chance(30) ? dice.between(1, 5) : 0), count, simple);
    Link main = null;
    Link side = null;
    while (stages.size() < count) {
      boolean last = stages.size() == count - 1;
      Stage stage = next(main, last || dice.chance(40) ? side : null, side == null, last);
      side = side != null && stage.inputs.contains(side) ? null : side;
      main = last ? null : stage.outputs.get(0);
      if (stage.outputs.size() > 1) {
        // The stage that joins the two may read either far ahead of the other.
        stage.outputs.forEach(Link::holdEverything);
      }
      side = stage.outputs.size() > 1 ? stage.outputs.get(1) : side;
      stages.add(stage);
    }
  }

  /** A short round of the first stages alone leaves elements in a channel. */
  private void chooseRounds(int length, int count, boolean simple) {
    boolean several = dice.has(Feature.SEVERAL_LAUNCHES);
    for (int i = several ? (simple ? 2 : dice.between(1, 2)) : 1; i > 0; i--) {
      int own = i == 1 || dice.chance(60) ? length : dice.oneOf(length / 2, 1, 0);
      boolean together = forEmulator || dice.chance(85);
      rounds.add(new Round(own, several ? dice.between(1, 3) : 1, count, together));
    }
    if (count > 1 && dice.chance(Feature.LEFTOVERS, simple ? 80 : 50)) {
      Round first = new Round(dice.between(1, 9), 1, dice.between(1, count - 1), true);
      rounds.add(rounds.size() - 1, first);
    }
  }

  private Stage next(Link main, Link side, boolean mayFork, boolean last) {
    dice.keepFeatures(100);
    boolean counted = (main == null || !main.terminated) && side == null;
    if ((main == null && last) || (counted && dice.chance(Feature.WORK_GROUPS, 18))) {
      return new GroupStage(this, main, !last).stage();
    }
    if (counted
        && main != null
        && !last
        && main.width == 0
        && dice.chance(Feature.ENDLESS_KERNELS, forEmulator ? 70 : 12)) {
      // The oracle runs all launches of one kernel before those of the next.
      inPlace = null;
      return EndlessStage.of(this, main);
    }
    return new LoopStage(
            this, main, side, last ? 0 : mayFork && dice.chance(Feature.FORKS, 25) ? 2 : 1)
        .stage();
  }

  /** Returns whether the stage that is being made takes part in a round. */
  boolean takesPart(int round) {
    return stages.size() < rounds.get(round).stages;
  }

  int length() {
    return rounds.stream().mapToInt(Round::length).max().orElseThrow();
  }

  Draft.Part part() {
    return part(0, stages.size());
  }

  /** Returns some stages, with plain ones in the place of their neighbours. */
  private Draft.Part part(int from, int to) {
    List<Stage> kept = stages.subList(from, to);
    List<Link> inputs = kept.stream().flatMap(stage -> stage.inputs.stream()).toList();
    List<Link> outputs = kept.stream().flatMap(stage -> stage.outputs.stream()).toList();
    List<Link> links = Stream.concat(inputs.stream(), outputs.stream()).distinct().toList();
    List<Kernel> kernels = new ArrayList<>();
    inputs.stream()
        .filter(link -> !outputs.contains(link))
        .forEach(link -> kernels.add(StandIns.feeder(this, link)));
    kept.forEach(stage -> kernels.addAll(stage.kernels));
    outputs.stream()
        .filter(link -> !inputs.contains(link))
        .forEach(link -> kernels.add(StandIns.drain(this, link)));
    List<Launch> launches = new ArrayList<>();
    for (int r = 0; r < rounds.size(); r++) {
      int round = r;
      List<Call> calls = kernels.stream().flatMap(kernel -> kernel.call(round).stream()).toList();
      if (calls.stream().anyMatch(call -> call.kind() != Call.Kind.AUTORUN)) {
        launches.add(new Launch(calls, rounds.get(r).times, rounds.get(r).together));
      }
    }
    Code code =
        Code.of(
            "$$$",
            library.code(),
            Code.all(links.stream().map(Link::declaration).toList()),
            Code.all(kernels.stream().map(Kernel::code).toList()));
    Job job =
        new Job(
            kernels.stream().map(kernel -> kernel.name).toList(),
            List.copyOf(buffers),
            launches,
            links.stream().mapToInt(Link::total).max().orElse(0) + 1);
    return new Draft.Part(code, job, () -> narrower(from, to));
  }

  private List<Draft.Part> narrower(int from, int to) {
    List<Draft.Part> parts = new ArrayList<>();
    int size = to - from;
    if (size > 3) {
      parts.add(part(from, from + size / 2 + 1));
      parts.add(part(from + size / 2, to));
    } else if (size == 3) {
      parts.add(part(from + 1, to - 1));
    }
    if (size > 1) {
      parts.add(part(from, to - 1));
      parts.add(part(from + 1, to));
    }
    return parts;
  }

  static int most(int[] counts) {
    return Arrays.stream(counts).max().orElseThrow();
  }
}
