package dev.sluice.internal.order;

import static dev.sluice.type.ElementType.UINT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.DeviceBuffer;
import dev.sluice.Driver;
import dev.sluice.Event;
import dev.sluice.KernelCall;
import dev.sluice.Need;
import dev.sluice.Needs;
import dev.sluice.OnDevice;
import dev.sluice.Program;
import dev.sluice.error.DeadlineException;
import dev.sluice.internal.order.lock.Workers;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Random programs give what a sequential model gives, and stop doing so when a rule is taken away.
 */
@Tag("bed")
class OrderPropertyTest extends OnDevice {
  private static final int SIZE = 256;
  private static final String SOURCE =
      """
      channel uint link __attribute__((depth(256)));
      uint slowly(uint value, int rounds) {
        for (int i = 0; i < rounds; i++) value = value * 1664525u + 1013904223u ^ value >> 9;
        return value;
      }
      kernel void blend(global uint *a, global uint *b, global uint *y, int rounds) {
        uint late = slowly(1, rounds);
        for (int i = 0; i < 256; i++) y[i] = a[i ^ late & 1] * 3 + b[i] + late;
      }
      kernel void feed(global uint *a, int rounds) {
        for (int i = 0; i < 256; i++) write_channel_intel(link, a[i] + slowly(i, i == 0 ? rounds : 0));
      }
      kernel void drain(global uint *y) {
        for (int i = 0; i < 256; i++) y[i] = read_channel_intel(link);
      }
      """;

  private static int slowly(int start, int rounds) {
    int value = start;
    for (int i = 0; i < rounds; i++) {
      value = (value * 1664525 + 1013904223) ^ (value >>> 9);
    }
    return value;
  }

  /** A buffer, and what it must hold. */
  private record Twin(DeviceBuffer<int[]> device, int[] model) {}

  private boolean agrees(Program program, long seed, boolean closes) {
    Random random = new Random(seed);
    List<Twin> twins =
        Stream.generate(() -> new Twin(cl.buffer(UINT, SIZE), new int[SIZE]))
            .limit(5)
            .collect(Collectors.toCollection(ArrayList::new));
    boolean same = true;
    for (int step = 0; step < 60; step++) {
      Collections.shuffle(twins, random);
      Twin y = twins.get(0);
      int from = random.nextInt(SIZE);
      int count = random.nextInt(SIZE - from + 1);
      int choice = random.nextInt(10);
      if (choice == 0) {
        same &=
            Arrays.equals(
                y.device.read(from, count), Arrays.copyOfRange(y.model, from, from + count));
      } else if (choice == 1 && closes) {
        y.device.close();
        twins.set(0, new Twin(cl.buffer(UINT, SIZE), new int[SIZE]));
      } else if (choice <= 4) {
        transfer(choice, twins.get(1), y, from, count, random);
      } else {
        launch(
            program,
            choice == 5 && Need.SOUND_COMPILER.isMet(),
            twins,
            random.nextInt(3) == 0
                ? (!Need.SPEED.isMet() ? 100 : Need.LONG_LOOPS.isMet() ? 1_000_000 : 20_000)
                : 1);
      }
    }
    return twins.stream().filter(twin -> !Arrays.equals(twin.device.read(), twin.model)).count()
            == 0
        && same;
  }

  private void transfer(int choice, Twin source, Twin y, int from, int count, Random random) {
    int[] values =
        choice == 2
            ? Arrays.copyOf(source.model, count)
            : choice == 3
                ? random.ints(count).toArray()
                : IntStream.generate(() -> from).limit(count).toArray();
    System.arraycopy(values, 0, y.model, from, count);
    switch (choice) {
      case 2 -> cl.copy(source.device.slice(0, count), y.device.slice(from, count)).launch();
      case 3 -> y.device.write(from, values);
      default -> cl.fill(y.device.slice(from, count), from).launch();
    }
    Arrays.fill(values, -1);
  }

  private void launch(Program program, boolean piped, List<Twin> twins, int rounds) {
    Twin y = twins.get(0);
    Twin a = twins.get(1);
    int late = slowly(piped ? 0 : 1, rounds);
    Arrays.setAll(
        y.model,
        i ->
            piped
                ? a.model[i] + (i == 0 ? late : i)
                : a.model[i ^ (late & 1)] * 3 + twins.get(2).model[i] + late);
    (piped
            ? cl.pipeline(
                program.kernel("feed").args(a.device, rounds),
                program.kernel("drain").args(y.device))
            : program.kernel("blend").args(a.device, twins.get(2).device, y.device, rounds))
        .launch();
  }

  @Test
  void randomProgramsGiveWhatASequentialModelGives() {
    Program program = channels(SOURCE).build();
    assertThat(
            LongStream.range(0, Driver.isDefault() ? 25 : Need.SPEED.isMet() ? 8 : 3)
                .filter(seed -> !agrees(program, seed, true)))
        .isEmpty();
  }

  /** Runs the checks of this class again, with waits as they are beside a GPU. */
  @Nested
  @Needs({Need.COMPILER, Need.SPEED, Need.LONG_LOOPS})
  class WhileWaitersSpin {
    private final OrderPropertyTest checks;

    WhileWaitersSpin() {
      Workers.alwaysSpins = true;
      try {
        checks = new OrderPropertyTest();
      } finally {
        Workers.alwaysSpins = false;
      }
    }

    @AfterEach
    void closeDevice() {
      checks.cl.close();
    }

    @Test
    void theOrderIsTheSame() {
      checks.randomProgramsGiveWhatASequentialModelGives();
      checks.steadyLoopsKeepTheirOrderWithAllElse();
    }

    @Test
    void aWaitKeepsItsDeadlineAndTheCommandStillEnds() {
      DeviceBuffer<int[]> y = checks.cl.buffer(UINT, SIZE);
      int rounds = 200_000_000;
      Event slow = checks.channels(SOURCE).build().kernel("blend").args(y, y, y, rounds).launch();
      assertThatThrownBy(() -> slow.await(Duration.ofMillis(2)))
          .isInstanceOf(DeadlineException.class);
      slow.await();
      assertThat(y.read()[0]).isEqualTo(slowly(1, rounds));
    }
  }

  @ParameterizedTest
  @EnumSource(Hazards.Rule.class)
  @Needs(Need.ONE_DRIVER)
  void theyDoNotWithoutARule(Hazards.Rule rule) {
    Program program = channels(SOURCE).build();
    Hazards.rules = EnumSet.complementOf(EnumSet.of(rule));
    try {
      assertThat(LongStream.range(0, 300).anyMatch(seed -> !agrees(program, seed, false))).isTrue();
    } finally {
      Hazards.rules = EnumSet.allOf(Hazards.Rule.class);
    }
  }

  @Test
  void steadyLoopsKeepTheirOrderWithAllElse() {
    KernelCall step =
        build(
                "kernel void step_on(global uint *to, global const uint *from, uint k) { *to = 31"
                    + " * *to + *from + k; }")
            .kernel("step_on");
    List<DeviceBuffer<int[]>> buffers = Stream.generate(() -> cl.buffer(UINT, 1)).limit(5).toList();
    int[] model = new int[buffers.size()];
    Random random = new Random(5);
    for (int loop = 0; loop < (Driver.isDefault() ? 60 : Need.SPEED.isMet() ? 10 : 4); loop++) {
      int[] path = random.ints(1 + random.nextInt(4), 0, model.length).toArray();
      List<KernelCall> calls =
          IntStream.range(0, path.length)
              .mapToObj(
                  i -> step.args(buffers.get(path[(i + 1) % path.length]), buffers.get(path[i]), 0))
              .toList();
      for (int k = 0, count = random.nextInt(600); k < count; k++) {
        calls.get(k % path.length).arg(2, k).launch();
        model[path[(k + 1) % path.length]] =
            31 * model[path[(k + 1) % path.length]] + model[path[k % path.length]] + k;
      }
      int other = random.nextInt(model.length);
      if (random.nextBoolean()) {
        assertThat(buffers.get(other).read()).containsExactly(model[other]);
      } else if (random.nextBoolean()) {
        cl.fill(buffers.get(other), loop).launch();
        model[other] = loop;
      }
    }
    assertThat(buffers.stream().mapToInt(buffer -> buffer.read()[0]).toArray()).isEqualTo(model);
  }
}
