package dev.sluice.spark;

import static dev.sluice.type.ElementType.DOUBLE;
import static dev.sluice.type.ElementType.FLOAT;
import static dev.sluice.type.ElementType.LONG;
import static dev.sluice.type.ElementType.UINT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.type.ElementType;
import java.nio.file.Path;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** New columns against those of Spark's own SQL. */
@Timeout(120)
class SluiceColumnsTest {
  private static SparkSession spark;

  private final SluiceColumns bare =
      SluiceColumns.of(
          cl ->
              cl.programText(
                  """
                  kernel void k(global char *b, global short *s, global double *d, global long *sum, global float *part, global short *same) {
                    size_t i = get_global_id(0);
                    sum[i] += b[i] + s[i] * 5000000000L;
                    part[i] = d[i] / 2;
                    same[i] = s[i];
                  }
                  """),
          (cl, program, batch) ->
              program
                  .kernel("k")
                  .args(
                      batch.column("b", ElementType.CHAR),
                      batch.column("s", ElementType.SHORT),
                      batch.column("d", DOUBLE),
                      batch.column("sum", LONG),
                      batch.column("part", FLOAT),
                      batch.column("same", ElementType.SHORT))
                  .over(batch.size())
                  .launch());
  private final SluiceColumns columns =
      bare.reading("b", "s")
          .reading("d")
          .writing("sum", LONG)
          .writing("part", FLOAT)
          .writing("same", ElementType.SHORT);
  private final Dataset<Row> rows =
      spark
          .range(0, 1000, 1, 3)
          .where("id > 400")
          .selectExpr(
              "repeat('x', id) as text",
              "tinyint(id % 200 - 100) as b",
              "if(id % 7 = 0, null, smallint(-id)) as s",
              "double(id) as d");

  @BeforeAll
  static void start(@TempDir Path folder) {
    spark =
        SparkSession.builder()
            .master("local[2]")
            .config("spark.ui.enabled", false)
            .config("spark.sql.warehouse.dir", folder.toString())
            .getOrCreate();
  }

  @AfterAll
  static void stop() {
    spark.stop();
  }

  @Test
  void rowsKeepTheirColumnsAndNullGivesNull() {
    assertThat(columns.batchSize(150).applyTo(rows).collectAsList())
        .isEqualTo(
            rows.selectExpr("*", "b + s * 5000000000", "if(s is null, null, float(d / 2))", "s")
                .collectAsList());
  }

  @Test
  void mistakesAreNamed() {
    assertThatThrownBy(() -> columns.reading("text").applyTo(rows))
        .hasMessageContaining("'text' is of string");
    assertThatThrownBy(() -> columns.reading("none").applyTo(rows))
        .hasMessageContaining("has [text, b, s, d]");
    assertThatThrownBy(() -> columns.writing("D", FLOAT).applyTo(rows))
        .hasMessageContaining("'D' already");
    assertThatThrownBy(() -> columns.writing("u", UINT)).hasMessageContaining("no column of uint");
    assertThatThrownBy(() -> bare.applyTo(rows)).hasMessageContaining("no new column");
    assertThatThrownBy(() -> columns.applyTo(rows.selectExpr("b", "s", "float(d) as d")).count())
        .hasMessageContaining("'d' holds float, and not double");
  }
}
