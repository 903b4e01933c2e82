package dev.backfill.query;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.expr;
import static org.apache.spark.sql.functions.lit;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Transformation;
import dev.backfill.testing.Queries;
import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import java.time.Instant;
import java.util.Map;
import java.util.Set;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.functions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ClassQueryTest {
  private static final SparkSession SPARK = Shop.session(Shop.UTC);

  /** Sums one day's refunds. */
  public static class DailyRefunds implements Transformation {
    @Override
    public Set<String> reads() {
      return Set.of("refunds");
    }

    @Override
    public String version() {
      return "1";
    }

    @Override
    public Dataset<Row> apply(Context context) {
      return context
          .input("refunds")
          .agg(functions.sum("amount").multiply(context.vars().get("vat")).as("vat"))
          .withColumn("d", lit(context.start().toLocalDate()));
    }
  }

  public static class ReadsTheClock extends DailyRefunds {
    @Override
    public Dataset<Row> apply(Context context) {
      return super.apply(context).withColumn("loaded", functions.current_timestamp());
    }
  }

  public static class ReadsAnUnnamedInput extends DailyRefunds {
    @Override
    public Dataset<Row> apply(Context context) {
      return context.input("orders");
    }
  }

  public static class ReadsAFile extends DailyRefunds {
    @Override
    public Dataset<Row> apply(Context context) {
      return super.apply(context).crossJoin(context.spark().read().text("pom.xml"));
    }
  }

  public static class JoinsAcrossTime extends DailyRefunds {
    @Override
    public Set<String> reads() {
      return Set.of("Orders", "refunds");
    }

    @Override
    public Dataset<Row> apply(Context context) {
      return context
          .input("Orders")
          .join(context.input("refunds"), expr("id = order_id"))
          .select(col("day").as("d"));
    }
  }

  public static class Throws extends DailyRefunds {
    @Override
    public Dataset<Row> apply(Context context) {
      throw new IllegalStateException("no rate for today");
    }
  }

  public static class NeedsAnArgument extends DailyRefunds {
    public NeedsAnArgument(int unused) {}
  }

  public static class Revised extends DailyRefunds {
    static final ThreadLocal<String> VERSION = ThreadLocal.withInitial(() -> "1");

    @Override
    public String version() {
      return VERSION.get();
    }
  }

  @Test
  void aClassSeesItsInputItsPartitionAndTheVars() {
    Partition day =
        Partition.containing(Instant.parse("2024-03-05T10:00:00Z"), Grain.DAY, Shop.UTC);
    Dataset<Row> refunds = SPARK.sql("SELECT * FROM VALUES 10, 40 t(amount)");
    Row row = load(DailyRefunds.class.getName()).evaluate(Map.of("refunds", refunds), day).first();
    assertThat(row.getDecimal(0)).isEqualByComparingTo("10");
    assertThat(row.getLocalDate(1)).isEqualTo("2024-03-05");
  }

  @Test
  void aClassRunsPerPartition() {
    Analysis analysis = Shop.analyse(load(DailyRefunds.class.getName()), Shop.daily());
    assertThat(analysis.schema().fieldNames()).containsExactly("vat", "d");
    assertThat(analysis.obstacle()).isEqualTo("the logic is a Java class");
  }

  @Test
  void theFingerprintFollowsVersionAndVars() {
    String name = Revised.class.getName();
    String first = load(name).fingerprint();
    assertThat(load(name).fingerprint()).isEqualTo(first);
    assertThat(Queries.ofClass(SPARK, "revenue", name, Map.of()).fingerprint()).isNotEqualTo(first);
    Revised.VERSION.set("2");
    assertThat(load(name).fingerprint()).isNotEqualTo(first);
  }

  @ParameterizedTest
  @CsvSource({
    "ReadsTheClock, current_timestamp()",
    "ReadsAnUnnamedInput, in its reads()",
    "ReadsAFile, a table or file directly",
    "JoinsAcrossTime, could mean two things",
    "Throws, no rate for today",
    "NeedsAnArgument, has no public constructor without arguments",
    "Missing, is not on the class path"
  })
  void aClassIsRefusedAsSqlIs(String name, String message) {
    assertThatThrownBy(
            () -> Shop.analyse(load(ClassQueryTest.class.getName() + "$" + name), Shop.daily()))
        .isInstanceOf(BackfillException.class)
        .hasMessageContainingAll(name, message);
  }

  @Test
  void refusesAClassOfAnotherKind() {
    assertThatThrownBy(() -> load("java.lang.String"))
        .hasMessageContaining("does not implement Transformation");
  }

  private static Query load(String name) {
    return Queries.ofClass(SPARK, "revenue", name, Shop.VARS);
  }
}
