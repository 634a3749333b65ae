package dev.sluice;

import static dev.sluice.type.ElementType.INT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.error.DeadlockException;
import dev.sluice.error.UsageException;
import dev.sluice.type.ElementType;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.IntBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Boxes, mappings, pinned and shared memory, and scopes. */
@Tag("bed")
class MemoryTest extends OnDevice {
  private static int[] count(int size) {
    return IntStream.range(0, size).toArray();
  }

  private KernelCall twice() {
    return build("kernel void twice(global int *x) { x[get_global_id(0)] *= 2; }").kernel("twice");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void boxesMoveOnlyTheirOwnElements(boolean pinned) {
    DeviceBuffer<int[]> cube =
        (pinned ? cl.pinnedBuffer(INT, 24) : cl.buffer(INT, 24)).write(count(24));
    DeviceBuffer<int[]> sheet = cl.buffer(INT, 10);
    assertThat(cube.box(4, 3, 2).part(1, 1, 2, 2).read())
        .containsExactly(5, 6, 9, 10, 17, 18, 21, 22);
    cl.copy(cube.box(4, 3, 2).part(2, 0, 1, 2, 2, 1), sheet.slice(1, 9).box(3, 3).part(1, 1, 2, 2))
        .launch();
    assertThat(sheet.read()).containsExactly(0, 0, 0, 0, 0, 14, 15, 0, 18, 19);
    Box<int[]> rows = cube.slice(0, 8).box(4, 2);
    cl.copy(rows.part(0, 0, 3, 2), rows.part(1, 0, 3, 2)).launch();
    rows.part(0, 0, 1, 2).write(new int[] {-1, -2});
    assertThat(cube.read(0, 9)).containsExactly(-1, 0, 1, 2, -2, 4, 5, 6, 8);
    assertThat(rows.part(4, 0, 0, 2).read()).isEmpty();
    assertThatThrownBy(() -> rows.part(2, 0, 3, 1))
        .hasMessageContaining("outside a box of 4x2x1 int");
    assertThatThrownBy(() -> cl.copy(rows, sheet.box(5, 2))).hasMessageContaining("must be equal");
  }

  @Test
  void aMappingTakesItsTurn() {
    DeviceBuffer<int[]> x = cl.upload(count(4));
    KernelCall twice = twice().args(x).over(4);
    twice.launch();
    x.slice(1, 2)
        .mapForWriting(
            bytes -> {
              twice.launch();
              bytes.putInt(0, bytes.getInt(4) + 100);
            });
    assertThat(x.<Integer>mapForReading(bytes -> bytes.asIntBuffer().get(1))).isEqualTo(208);
    assertThat(x.mapForReading(ByteBuffer::isReadOnly)).isTrue();
    assertThatThrownBy(() -> x.mapForWriting(bytes -> x.read()))
        .isInstanceOf(DeadlockException.class)
        .hasMessageContaining("same thread has mapped");
    assertThat(x.read()).containsExactly(0, 208, 8, 12);
  }

  @Test
  void aViewThatOutlivesItsMemoryDoesNoHarm() {
    IntBuffer leaked;
    try (Sluice other = Driver.open()) {
      leaked =
          other
              .pinnedBuffer(INT, 1 << 20)
              .write(new int[1 << 20])
              .mapForReading(ByteBuffer::asIntBuffer);
    }
    System.gc();
    assertThat(leaked.get(leaked.limit() - 1)).isZero();
  }

  @Test
  void pinnedMemoryIsOrderedLikeAnyOther() {
    DeviceBuffer<int[]> host = cl.pinnedBuffer(INT, 6);
    DeviceBuffer<int[]> x = cl.buffer(INT, 4);
    cl.fill(host.slice(0, 5), 7).launch();
    host.mapForWriting(bytes -> bytes.putInt(4, 1));
    cl.sequence(
            cl.copy(host.slice(1, 4), x),
            twice().args(x).over(4),
            cl.copy(x, host.slice(0, 4)),
            cl.copy(host.slice(0, 1), host.slice(4, 1)))
        .launch();
    host.write(1, new int[] {9});
    assertThat(host.read()).containsExactly(2, 9, 14, 14, 2, 0);
    assertThatThrownBy(() -> twice().args(host)).hasMessageContaining("pinned");
  }

  @Test
  void pointersInSharedMemoryLeadToOtherBuffers() {
    record Node(long next, int value) {}
    if (!cl.device().hasSvm()) {
      assertThatThrownBy(() -> cl.svmBuffer(INT, 1))
          .isInstanceOf(UsageException.class)
          .hasMessageContaining("no shared virtual memory");
      return;
    }
    DeviceBuffer<Node[]> head = cl.svmBuffer(ElementType.of(Node.class), 1);
    DeviceBuffer<Node[]> rest = cl.svmBuffer(ElementType.of(Node.class), 2);
    head.write(new Node[] {new Node(rest.address(1), 1)});
    rest.write(new Node[] {new Node(0, 100), new Node(rest.address(0), 10)});
    KernelCall sums =
        build(
                """
                typedef struct Node { global struct Node *next; int value; } Node;
                kernel void sums(global Node *node) { for (; node->next; node = node->next) node->next->value += node->value; }
                """)
            .kernel("sums")
            .args(head);
    cl.svmBuffer(INT, 1).close();
    cl.sequence(sums, sums).launch();
    assertThat(rest.readField("value", INT)).containsExactly(123, 12);
    assertThatThrownBy(() -> cl.buffer(INT, 1).address(0)).hasMessageContaining("svmBuffer");
  }

  @Test
  void aScopeClosesWhatItsThreadMadeInIt() {
    DeviceBuffer<int[]> before = cl.upload(count(1));
    DeviceBuffer<int[]> kept;
    DeviceBuffer<int[]> foreign;
    List<Runnable> uses = new ArrayList<>();
    try (Scope outer = cl.scope()) {
      Pipe<int[]> pipe = cl.pipe(INT, 1);
      Scope inner = cl.scope();
      DeviceBuffer<int[]> x = cl.upload(count(3));
      kept = cl.buffer(INT, 2);
      cl.copy(x.slice(1, 2), kept).launch();
      outer.keep(kept.slice(0, 1));
      foreign = CompletableFuture.supplyAsync(() -> cl.upload(count(2))).join();
      inner.close();
      assertThatThrownBy(x::read).hasMessageContaining("closed");
      assertThat(pipe.count()).isZero();
      cl.scope();
      KernelCall call = twice().args(before);
      uses.addAll(List.of(call::launch, () -> pipe.write(new int[1])));
    }
    uses.forEach(use -> assertThatThrownBy(use::run).hasMessageContaining("closed"));
    assertThat(List.of(before.read(), kept.read(), foreign.read()))
        .containsExactly(new int[] {0}, new int[] {1, 2}, new int[] {0, 1});
  }

  @Test
  @Tag("pair")
  void aCopyFromAnotherSluiceTakesItsTurnOnBoth() {
    int size = Need.SPEED.isMet() ? 3_000_000 : 100;
    try (Sluice other =
        Driver.builder().device(Sluice.devices().get(Sluice.devices().size() - 1)).open()) {
      DeviceBuffer<int[]> here = cl.upload(count(size));
      DeviceBuffer<int[]> there = other.buffer(INT, size);
      KernelCall twice = twice().args(here).over(size);
      twice.launch();
      other.copy(here, there).launch();
      twice.launch();
      other.fill(there.slice(0, 1), 5).launch();
      assertThat(here.read(size - 1, 1)).containsExactly(4 * (size - 1));
      cl.copy(there, here).launch();
      there.close();
      assertThat(
              Arrays.mismatch(
                  here.read(), IntStream.range(0, size).map(i -> i == 0 ? 5 : 2 * i).toArray()))
          .isEqualTo(-1);
      assertThatThrownBy(() -> other.copy(other.buffer(INT, size), here))
          .hasMessageContaining("target of the copy belongs to another Sluice");
    }
  }

  @Test
  @Needs(Need.ONE_DRIVER)
  void closedPinnedBuffersAreFreed() throws IOException {
    long before = residentMebibytes();
    for (int i = 0; i < 8; i++) {
      cl.pinnedBuffer(INT, 10 << 20).close();
      cl.finish();
    }
    assertThat(residentMebibytes() - before).isLessThan(200);
  }

  private static long residentMebibytes() throws IOException {
    return Long.parseLong(Files.readString(Path.of("/proc/self/statm")).split(" ", -1)[1]) / 256;
  }

  @Test
  @Needs(Need.ONE_DRIVER)
  void aWriteWaitsWhileHalfAGibibyteOfOthersDoes() {
    int[] frame = new int[8 << 20];
    DeviceBuffer<int[]> x = cl.buffer(INT, frame.length);
    x.mapForWriting(
        bytes -> {
          for (int i = 0; i < 16; i++) {
            frame[0]++;
            x.write(frame);
          }
          assertThatThrownBy(() -> x.write(new int[frame.length]))
              .hasMessageContaining("the same thread has mapped");
          assertThat(cl.upload(new int[] {7}).read()).containsExactly(7);
        });
    assertThat(x.read(0, 1)).containsExactly(16);
  }
}
