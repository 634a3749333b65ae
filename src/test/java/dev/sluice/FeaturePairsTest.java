package dev.sluice;

import static dev.sluice.type.ElementType.INT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.error.BuildException;
import dev.sluice.error.DependencyException;
import dev.sluice.error.KernelException;
import dev.sluice.type.ElementType;
import dev.sluice.type.Profile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Any two features work together in one kernel. The pairs that docs/limits.md lists need a kernel
 * each.
 */
@Tag("driver")
@Needs(Need.ONE_DRIVER)
class FeaturePairsTest {
  private static final int N = 8;
  private static final int ROUNDS = 3;

  enum Feature {
    CHECKED_MODE,
    LOOPS,
    STOPPABLE_LAUNCHES,
    PROFILING,
    TAPS,
    CHANNELS,
    PIPES,
    GRID_BARRIERS,
    CHILD_KERNELS,
    SLICES,
    STRUCTS;

    /** Returns its name in the docs. */
    String words() {
      return name().toLowerCase(Locale.ROOT).replace('_', ' ');
    }
  }

  /** The pairs that have no meaning in one kernel. A tap is on a channel. */
  private static final Set<Set<Feature>> REFUSED =
      Set.of(
          Set.of(Feature.CHANNELS, Feature.GRID_BARRIERS),
          Set.of(Feature.CHANNELS, Feature.CHILD_KERNELS),
          Set.of(Feature.TAPS, Feature.GRID_BARRIERS),
          Set.of(Feature.TAPS, Feature.CHILD_KERNELS));

  record Item(byte tag, int value) {}

  static Stream<Arguments> pairs() {
    return Stream.of(Feature.values())
        .flatMap(
            one ->
                Stream.of(Feature.values())
                    .filter(other -> one.compareTo(other) < 0)
                    .map(other -> Arguments.of(one, other)));
  }

  @ParameterizedTest
  @MethodSource("pairs")
  void theyWorkTogether(Feature one, Feature other) throws IOException {
    Set<Feature> used = EnumSet.of(one, other);
    Sluice.Builder builder = Driver.builder();
    builder = used.contains(Feature.CHECKED_MODE) ? builder : builder.unchecked();
    try (Sluice cl = (used.contains(Feature.PROFILING) ? builder.profiling() : builder).open()) {
      boolean isRefused = REFUSED.contains(used);
      String limits = Files.readString(Path.of("docs/limits.md")).toLowerCase(Locale.ROOT);
      assertThat(limits.contains("| " + one.words() + " and " + other.words() + " |"))
          .isEqualTo(isRefused);
      if (isRefused) {
        assertThatThrownBy(() -> new Run(cl, used, false))
            .isInstanceOf(BuildException.class)
            .hasMessageContaining("the channel kernel 'work' cannot also");
      }
      new Run(cl, used, isRefused).check();
    }
  }

  /** The kernels of work.cl with some features. */
  private static final class Run {
    private final Sluice cl;
    private final Set<Feature> used;
    private final Program program;
    private final boolean isApart;
    private final Map<String, DeviceBuffer<int[]>> rows = new HashMap<>();
    private @Nullable Tap<?> tap;

    Run(Sluice cl, Set<Feature> given, boolean isApart) {
      this.isApart = isApart;
      this.cl = cl;
      used = EnumSet.copyOf(given);
      if (has(Feature.TAPS)) {
        used.add(Feature.CHANNELS);
      }
      ProgramBuilder source = cl.programResource("pairs/work.cl");
      for (Feature feature : EnumSet.range(Feature.CHANNELS, Feature.STRUCTS)) {
        source = has(feature) && feature != Feature.SLICES ? source.define(feature.name()) : source;
      }
      source = isApart ? source.define("APART") : source;
      source = has(Feature.GRID_BARRIERS) ? source.gridBarriers() : source;
      if (has(Feature.TAPS)) {
        Workbench bench = source.workbench();
        tap = bench.tap("items", itemType());
        program = bench.program();
      } else {
        program = source.build();
      }
    }

    private boolean has(Feature feature) {
      return used.contains(feature);
    }

    private ElementType<?> itemType() {
      return has(Feature.STRUCTS) ? ElementType.of(Item.class) : INT;
    }

    /** A slice starts where no driver can make a sub-buffer. */
    private <A> DeviceBuffer<A> buffer(ElementType<A> type) {
      return has(Feature.SLICES) ? cl.buffer(type, 2 * N).slice(3, N) : cl.buffer(type, N);
    }

    private DeviceBuffer<int[]> row(String name) {
      return rows.computeIfAbsent(name, key -> buffer(INT));
    }

    /** The item at i is worth 10 i + 1. */
    private DeviceBuffer<?> items() {
      return has(Feature.STRUCTS)
          ? buffer(ElementType.of(Item.class))
              .write(
                  IntStream.range(0, N)
                      .mapToObj(i -> new Item((byte) 1, 10 * i))
                      .toArray(Item[]::new))
          : buffer(INT).write(IntStream.range(0, N).map(i -> 10 * i + 1).toArray());
    }

    private Command command(int stray) {
      List<Object> arguments =
          new ArrayList<>(List.of(items(), buffer(itemType()), row("own"), row("childs"), stray));
      List<KernelCall> calls = new ArrayList<>();
      if (has(Feature.PIPES)) {
        Pipe<?> pipe = cl.pipe(itemType(), N);
        arguments.add(pipe);
        calls.add(program.kernel("from_pipe").args(row("piped"), pipe));
      }
      if (has(Feature.CHANNELS)) {
        calls.add(program.kernel("from_channel").args(row("sent")));
      }
      if (isApart) {
        calls.add(program.kernel("to_channel").args(row("own")));
      }
      calls.add(0, program.kernel("work").args(arguments.toArray()).over(N).groupSize(N / 2));
      Command once =
          has(Feature.STOPPABLE_LAUNCHES)
              ? cl.sequence(calls.stream().map(KernelCall::stoppable).toList())
              : calls.size() == 1 ? calls.get(0) : cl.pipeline(calls);
      return has(Feature.LOOPS) ? once.repeatUntil(cl.buffer(INT, 1), ROUNDS) : once;
    }

    void check() {
      int rounds = has(Feature.LOOPS) ? ROUNDS : 1;
      int turn = has(Feature.GRID_BARRIERS) ? 1 : 0;
      int[] values = IntStream.range(0, N).map(i -> 10 * ((i + turn) % N) + 1).toArray();
      int[] sums = IntStream.of(values).map(value -> rounds * value).toArray();
      Event event = command(0).launch();
      assertThat(event.rounds()).isEqualTo(rounds);
      assertThat(row("own").read()).isEqualTo(sums);
      assertThat(row("childs").read()).isEqualTo(has(Feature.CHILD_KERNELS) ? sums : new int[N]);
      assertThat(row("sent").read()).isEqualTo(has(Feature.CHANNELS) ? sums : new int[N]);
      assertThat(row("piped").read()[0])
          .isEqualTo(has(Feature.PIPES) ? IntStream.of(sums).sum() : 0);
      if (tap != null) {
        assertThat(worth(tap.read()))
            .isEqualTo(
                Stream.generate(() -> values).limit(rounds).flatMapToInt(IntStream::of).toArray());
      }
      if (has(Feature.PROFILING)) {
        assertThat(event.deviceTime()).isPositive();
        assertThat(cl.profile().entries())
            .extracting(Profile.Entry::name)
            .anyMatch(name -> name.contains(has(Feature.LOOPS) ? "a loop" : "kernel work"));
      }
      if (has(Feature.CHECKED_MODE)) {
        assertThatThrownBy(command(1).launch()::await)
            .isInstanceOf(KernelException.class)
            .hasMessageContaining("at the index 8");
        assertThatThrownBy(row("own")::read).isInstanceOf(DependencyException.class);
      }
    }

    private static int[] worth(Object tapped) {
      return tapped instanceof Item[] items
          ? Stream.of(items).mapToInt(item -> item.value() + item.tag()).toArray()
          : (int[]) tapped;
    }
  }
}
