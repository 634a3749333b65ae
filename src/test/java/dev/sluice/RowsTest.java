package dev.sluice;

import static dev.sluice.type.ElementType.FLOAT3;
import static dev.sluice.type.ElementType.INT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.type.ElementType;
import java.util.Arrays;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Buffers take and give 2-D arrays. */
@Timeout(60)
@Needs(Need.ONE_DRIVER)
class RowsTest extends OnDevice {
  @ParameterizedTest
  @ValueSource(ints = {3, 1001})
  void rowsLieOneAfterAnother(int side) {
    int[][] rows =
        IntStream.range(0, side)
            .mapToObj(y -> IntStream.range(y * side, (y + 1) * side).toArray())
            .toArray(int[][]::new);
    DeviceBuffer<int[]> buffer = cl.uploadRows(INT, rows);
    assertThat(Arrays.mismatch(buffer.read(), IntStream.range(0, side * side).toArray()))
        .isEqualTo(-1);
    assertThat(Arrays.deepEquals(buffer.readRows(side), rows)).isTrue();
  }

  @Test
  void rowsHoldVectorsAndRecords() {
    record Cell(int id) {}
    DeviceBuffer<float[]> points =
        cl.buffer(FLOAT3, 2).writeRows(new float[][] {{1, 2, 3}, {4, 5, 6}});
    assertThat(points.readRows(new float[1][6])[0]).containsExactly(1, 2, 3, 4, 5, 6);
    Cell[][] cells = {{new Cell(1), new Cell(2)}, {new Cell(3), new Cell(4)}};
    assertThat(cl.uploadRows(ElementType.of(Cell.class), cells).readRows(2)).isDeepEqualTo(cells);
    assertThat(cl.uploadRows(INT, new int[2][0]).size()).isZero();
  }

  @Test
  void rowsThatDoNotFitAreRefused() {
    DeviceBuffer<int[]> buffer = cl.buffer(INT, 4);
    assertThatThrownBy(() -> buffer.writeRows(new int[][] {{1, 2, 3}, {4}}))
        .hasMessageContaining("row 1 has 1");
    assertThatThrownBy(() -> buffer.readRows(new int[2][])).hasMessageContaining("row 0 is null");
    assertThatThrownBy(() -> buffer.writeRows(new int[3][2]))
        .hasMessageContaining("holds 6 elements");
    assertThatThrownBy(() -> buffer.readRows(3)).hasMessageContaining("rows with 3 elements");
  }
}
