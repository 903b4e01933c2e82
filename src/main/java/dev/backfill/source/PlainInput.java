package dev.backfill.source;

import dev.backfill.time.TimeColumn;
import dev.backfill.time.Window;
import dev.backfill.time.Windows;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * Rows with no stamp, whose changes only a digest can tell: a view, or staged rows laid over
 * published ones.
 */
public record PlainInput(Dataset<Row> all, @Nullable TimeColumn time, String version)
    implements Input {

  @Override
  public StructType schema() {
    return all.schema();
  }

  @Override
  public Dataset<Row> rows(Windows windows) {
    return all;
  }

  @Override
  public String stamp(Window window) {
    return "";
  }

  @Override
  public boolean mayHaveChanged(String stamp, Window window) {
    return true;
  }
}
