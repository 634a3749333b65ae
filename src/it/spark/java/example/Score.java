package example;

import static dev.sluice.type.ElementType.FLOAT;

import dev.sluice.DeviceBuffer;
import dev.sluice.Program;
import dev.sluice.Sluice;
import dev.sluice.spark.SluiceColumns;
import dev.sluice.spark.SluiceMap;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/**
 * Scores a column in both forms and in Spark's own SQL, checks the sums, and prints the rates. The
 * setting {@code spark.score.rows} gives their number.
 */
public final class Score {
  private static final int RUNS = 7;
  private static final int WARM_UPS = 2;
  private static final int AMOUNTS = 1024;

  private Score() {}

  public static void main(String[] args) {
    SparkSession spark = SparkSession.builder().appName("score").getOrCreate();
    try {
      long rows =
          spark.sparkContext().getConf().getLong("spark.score.rows", 1 << 25) / AMOUNTS * AMOUNTS;
      Dataset<Row> amounts =
          spark.range(0, rows, 1, 4).selectExpr("float(id % " + AMOUNTS + " / 512) as amount");
      SluiceMap<Float, Float> boxed =
          SluiceMap.of(cl -> cl.programResource("score.cl"), Score::scores);
      SluiceColumns columns =
          SluiceColumns.of(
                  cl -> cl.programResource("score.cl"),
                  (cl, program, batch) ->
                      program
                          .kernel("score")
                          .args(batch.column("amount", FLOAT), batch.column("score", FLOAT))
                          .over(batch.size())
                          .launch())
              .reading("amount")
              .writing("score", FLOAT);
      SluiceMap<Float, String> devices =
          SluiceMap.of(
              cl -> cl.programResource("score.cl"),
              (cl, program, batch) -> List.of(cl.device().toString()));
      System.out.println(
          "devices: "
              + amounts
                  .limit(1)
                  .as(Encoders.FLOAT())
                  .mapPartitions(devices, Encoders.STRING())
                  .collectAsList());
      measure(
          "SluiceMap",
          rows,
          () -> amounts.as(Encoders.FLOAT()).mapPartitions(boxed, Encoders.FLOAT()).toDF("score"));
      measure("SluiceColumns", rows, () -> columns.applyTo(amounts));
      measure("Spark SQL", rows, () -> amounts.selectExpr("amount * amount + 1 as score"));
    } finally {
      spark.stop();
    }
  }

  private static List<Float> scores(Sluice cl, Program program, List<Float> rows) {
    float[] x = new float[rows.size()];
    for (int i = 0; i < x.length; i++) {
      x[i] = rows.get(i);
    }
    DeviceBuffer<float[]> values = cl.upload(x);
    program.kernel("score").args(values, values).over(x.length).launch();
    values.read(x);
    return IntStream.range(0, x.length).mapToObj(i -> x[i]).toList();
  }

  private static void measure(String form, long rows, Supplier<Dataset<Row>> scored) {
    double wanted =
        (double) rows
            / AMOUNTS
            * IntStream.range(0, AMOUNTS).mapToDouble(i -> Math.pow(i / 512.0, 2) + 1).sum();
    double[] rates = new double[RUNS];
    for (int run = -WARM_UPS; run < RUNS; run++) {
      long start = System.nanoTime();
      double sum = scored.get().selectExpr("sum(score)").first().getDouble(0);
      rates[Math.max(0, run)] = 1e3 * (double) rows / (double) (System.nanoTime() - start);
      if (!(Math.abs(sum - wanted) <= 1e-6 * wanted)) {
        throw new IllegalStateException(form + " gives " + sum + ", and not " + wanted);
      }
    }
    Arrays.sort(rates);
    System.out.printf(
        Locale.ROOT,
        "%-14s %6.1f million rows/s (%.1f to %.1f)%n",
        form,
        rates[RUNS / 2],
        rates[0],
        rates[RUNS - 1]);
  }
}
