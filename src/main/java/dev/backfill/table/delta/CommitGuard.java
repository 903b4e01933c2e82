package dev.backfill.table.delta;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.lit;

import dev.backfill.io.FileAccess;
import dev.backfill.ledger.Digest;
import dev.backfill.rows.Digests;
import dev.backfill.table.RowsChanged;
import java.util.Arrays;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.api.java.UDF0;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.util.SerializableConfiguration;

/**
 * Makes a write fail unless the table still holds what was backed up. The guard is an empty dataset
 * that raises an error, and is added to the write's own query. So it runs after Delta's transaction
 * has begun, and Delta itself treats any later change as a conflict.
 */
final class CommitGuard {
  static final String LOG_MOVED = "Another commit has come between.";

  private CommitGuard() {}

  /** Reads no data, and trips on any commit at all. */
  static Dataset<Row> onLog(DeltaSnapshot snapshot, StructType shape) {
    SparkSession spark = snapshot.sessions().ofPipeline();
    SerializableConfiguration hadoop =
        new SerializableConfiguration(spark.sessionState().newHadoopConf());
    String path = snapshot.files().path();
    String stamp = snapshot.id();
    UDF0<Boolean> isUnmoved =
        () -> new CommitLog(new FileAccess(hadoop.value()), path).endsAt(stamp);
    return unless(
        spark.range(0, 1, 1, 1).toDF(),
        functions.udf(isUnmoved, DataTypes.BooleanType).asNondeterministic().apply(),
        LOG_MOVED,
        shape);
  }

  /** Reads the rows, and trips only if they differ. */
  static Dataset<Row> onRows(Dataset<Row> live, Digest expected, StructType shape) {
    return unless(
        live.agg(Digests.ofGroup(live.schema()).as("digest")),
        Digests.matches(col("digest"), expected),
        RowsChanged.MESSAGE,
        shape);
  }

  private static Dataset<Row> unless(
      Dataset<Row> oneRow, Column holds, String message, StructType shape) {
    return oneRow
        .where(functions.assert_true(holds, lit(message)).isNotNull())
        .select(
            Arrays.stream(shape.fields())
                .map(field -> lit(null).cast(field.dataType()).as(field.name()))
                .toArray(Column[]::new));
  }
}
