package dev.backfill.compute;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.expr;
import static org.apache.spark.sql.functions.lit;

import dev.backfill.bind.BoundTable;
import dev.backfill.bind.Part;
import dev.backfill.rows.Layout;
import dev.backfill.rows.Summaries;
import dev.backfill.state.Scratch;
import dev.backfill.time.Partition;
import dev.backfill.time.Sql;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;

/** A partial backfill's rows: the stored ones, with one part taken from what the query gave. */
final class Amendment {
  private final Layout layout;
  private final List<String> key;
  private final Part part;
  private final Scratch scratch;

  Amendment(BoundTable table, Part part, Scratch scratch) {
    this.layout = table.layout();
    this.key = table.spec().key();
    this.part = part;
    this.scratch = scratch;
  }

  /** The stored rows are in the table's new columns. */
  QueryOutput apply(QueryOutput computed, Dataset<Row> stored) {
    Set<Partition> sound = new TreeSet<>(computed.summaries().keySet());
    Map<Partition, String> errors = new HashMap<>(computed.errors());
    Dataset<Row> old = layout.cut(stored, sound);
    Dataset<Row> taken =
        layout.cut(QueryOutput.rows(scratch, computed.pieces(), layout), sound).where(part.rows());
    if (!part.columns().isEmpty()) {
      errors.putAll(unpaired(old.where(part.rows()), taken));
      sound.removeAll(errors.keySet());
      taken = paired(layout.cut(old, sound).where(part.rows()), taken);
    }
    List<String> pieces =
        List.of(
            scratch.put(
                layout
                    .cut(old, sound)
                    .where(functions.not(part.rows()))
                    .union(taken)
                    .withColumn(Layout.PARTITION, lit(null).cast("string"))));

    Summaries amended = Summaries.of(QueryOutput.rows(scratch, pieces, layout), layout);
    return new QueryOutput(
        pieces,
        sound.stream().collect(toMap(partition -> partition, amended::of)),
        errors,
        computed.strayRows(),
        sound.stream()
            .filter(
                partition ->
                    !amended
                        .of(partition)
                        .digest()
                        .equals(requireNonNull(computed.summaries().get(partition)).digest()))
            .collect(toSet()));
  }

  /** The partitions in which some key is not there exactly once on each side. */
  private Map<Partition, String> unpaired(Dataset<Row> old, Dataset<Row> fresh) {
    Map<Partition, String> errors = new HashMap<>();
    old.select(identity(), lit(false).as("fresh"))
        .union(fresh.select(identity(), lit(true)))
        .groupBy("id")
        .agg(expr("count_if(NOT fresh) AS olds"), expr("count_if(fresh) AS news"))
        .where("olds != 1 OR news != 1")
        .groupBy("id.partition")
        .agg(
            expr("count_if(news = 0)"),
            expr("count_if(olds = 0)"),
            expr("count_if(olds > 1 OR news > 1)"),
            expr("min(substring(to_json(id.key, map('ignoreNullFields', 'false')), 1, 300))"))
        .collectAsList()
        .forEach(
            row ->
                errors.put(
                    layout.partitionAt(row.getLong(0)),
                    "--columns cannot pair its rows. Of its keys, %d are only stored, %d only computed and %d repeated, such as %s. Recompute it in full, or leave those rows out with --where."
                        .formatted(
                            row.getLong(1), row.getLong(2), row.getLong(3), row.getString(4))));
    return errors;
  }

  private Dataset<Row> paired(Dataset<Row> old, Dataset<Row> fresh) {
    return old.select(identity(), functions.struct(col("*")).as("old"))
        .join(fresh.select(identity(), functions.struct(col("*")).as("fresh")), "id")
        .select(
            Stream.of(layout.schema().fieldNames())
                .map(
                    name ->
                        col(part.columns().contains(name) ? "fresh" : "old")
                            .getField(name)
                            .as(name))
                .toArray(Column[]::new));
  }

  /** As a struct, in which a NULL equals a NULL. */
  private Column identity() {
    return functions
        .struct(
            layout.partitionOfRow().as("partition"),
            functions
                .struct(key.stream().map(name -> col(Sql.name(name))).toArray(Column[]::new))
                .as("key"))
        .as("id");
  }
}
