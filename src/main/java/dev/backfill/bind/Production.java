package dev.backfill.bind;

import static org.apache.spark.sql.functions.lit;

import dev.backfill.ledger.Ledger;
import dev.backfill.rows.Layout;
import dev.backfill.rows.SafeCast;
import dev.backfill.source.Input;
import dev.backfill.source.PlainInput;
import dev.backfill.source.TableInput;
import dev.backfill.table.Snapshot;
import dev.backfill.table.StoredTable;
import dev.backfill.time.Partition;
import dev.backfill.time.Windows;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** What an environment sees of a table's rows outside it. It only reads them. */
final class Production {
  private final StoredTable table;
  private final @Nullable Snapshot snapshot;
  private final Supplier<Ledger> ledger;

  Production(StoredTable table, Supplier<Ledger> ledger) {
    this.table = table;
    this.snapshot = table.latest().orElse(null);
    this.ledger = ledger;
  }

  StoredTable table() {
    return table;
  }

  Optional<StructType> schema() {
    return Optional.ofNullable(snapshot).map(pin -> pin.rows().schema());
  }

  /** The environment's own rows where it has built a partition, and production's elsewhere. */
  Input beneath(Input own, BoundTable bound) {
    if (snapshot == null) {
      return own;
    }
    Layout layout = bound.layout();
    Ledger now = ledger.get();
    // An undo that leaves no logic on record has gone back to before the first build.
    List<Partition> built =
        now.known(bound.model()).stream()
            .filter(
                partition ->
                    now.lastWrite(bound.name(), partition)
                        .filter(entry -> !entry.requireEvidence().logic().isEmpty())
                        .isPresent())
            .toList();
    return built.isEmpty()
        ? new TableInput(snapshot, rows -> conformed(rows, layout), layout.time())
        : new PlainInput(
            layout.overlay(
                conformed(snapshot.rows(), layout), Windows.covering(built), own.rows(Windows.ALL)),
            layout.time(),
            own.version() + " over production's " + snapshot.description());
  }

  /** A column whose type the environment has changed fails only if production's rows are read. */
  private static Dataset<Row> conformed(Dataset<Row> rows, Layout layout) {
    Dataset<Row> fitting = rows;
    for (StructField wanted : layout.schema().fields()) {
      if (SafeCast.field(rows.schema(), wanted.name())
          .filter(given -> !layout.accepts(given, wanted))
          .isPresent()) {
        String error =
            "Production has %s.%s in another type. Build those partitions here too, with --table +NAME."
                .formatted(layout.table(), wanted.name());
        fitting =
            fitting.withColumn(
                wanted.name(), functions.raise_error(lit(error)).cast(wanted.dataType()));
      }
    }
    return layout.conform(fitting);
  }
}
