package dev.backfill.source;

import dev.backfill.plan.InputModel;
import dev.backfill.time.TimeColumn;
import dev.backfill.time.Window;
import dev.backfill.time.Windows;
import java.util.Optional;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** An input that has a time, read whole: every row, also those whose time is NULL. */
public record WholeInput(Input input) implements Input {
  /** The input as a table reads it. */
  public static Input asReadBy(InputModel model, Input input) {
    return (model.isWindowed() && !model.readsAll()) || input.time() == null
        ? input
        : new WholeInput(input);
  }

  /** By which the days that had rows are remembered. */
  @Override
  public @Nullable TimeColumn time() {
    return input.time();
  }

  @Override
  public StructType schema() {
    return input.schema();
  }

  @Override
  public Dataset<Row> rows(Windows windows) {
    return input.rows(Windows.ALL);
  }

  @Override
  public Optional<Dataset<Row>> rowsToDigest(Windows windows) {
    return input.rowsToDigest(Windows.ALL);
  }

  @Override
  public String stamp(Window window) {
    return input.stamp(Window.ALL);
  }

  /** A history may pass over rows with no time, so any other stamp leaves it to the digest. */
  @Override
  public boolean mayHaveChanged(String stamp, Window window) {
    return input.tellsChanges() && (stamp.isEmpty() || !stamp.equals(stamp(window)));
  }

  @Override
  public boolean wasRetypedSince(String stamp) {
    return input.wasRetypedSince(stamp);
  }

  @Override
  public String version() {
    return input.version();
  }

  @Override
  public boolean isCostly() {
    return input.isCostly();
  }

  @Override
  public boolean tellsChanges() {
    return input.tellsChanges();
  }
}
