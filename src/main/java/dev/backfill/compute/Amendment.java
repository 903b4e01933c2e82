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
    Dataset<Row> fresh = layout.cut(QueryOutput.rows(scratch, computed.pieces(), layout), sound);
    // A row that the fix takes out of the condition, or into it, is still the same row.
    Dataset<Row> keys =
        old.where(part.rows()).union(fresh.where(part.rows())).select(identity(key)).distinct();
    Dataset<Row> taken = select(fresh, keys, true);
    Dataset<Row> replaced = select(old, keys, true);
    Dataset<Row> kept = select(old, keys, false);
    if (!part.tested().isEmpty()) {
      errors.putAll(crossed(replaced, taken, kept, select(fresh, keys, false)));
    }
    if (!part.columns().isEmpty()) {
      errors.putAll(unpaired(replaced, taken));
    }
    sound.removeAll(errors.keySet());
    taken =
        layout.cut(
            part.columns().isEmpty() ? taken : paired(layout.cut(replaced, sound), taken), sound);
    List<String> pieces =
        List.of(
            scratch.put(
                layout
                    .cut(kept, sound)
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
                        .matches(requireNonNull(computed.summaries().get(partition)).digest()))
            .collect(toSet()));
  }

  /** The rows that are in the part, or those that are not. */
  private Dataset<Row> select(Dataset<Row> rows, Dataset<Row> keysInPart, boolean inPart) {
    if (key.isEmpty()
        || part.tested().stream()
            .allMatch(column -> key.stream().anyMatch(column::equalsIgnoreCase))) {
      return rows.where(inPart ? part.rows() : functions.not(part.rows()));
    }
    return rows.select(identity(key), functions.struct(col("*")).as("row"))
        .join(keysInPart, "id", inPart ? "semi" : "anti")
        .select("row.*");
  }

  /**
   * The partitions in which one side of the condition has lost a row and the other has gained one.
   * That may be one row which nothing pairs, and it would be lost or counted twice.
   */
  private Map<Partition, String> crossed(
      Dataset<Row> replaced, Dataset<Row> taken, Dataset<Row> kept, Dataset<Row> left) {
    Column id = identity(key.isEmpty() ? part.tested() : key);
    return replaced
        .select(id, lit(-1).as("inside"), lit(0).as("outside"))
        .union(taken.select(id, lit(1), lit(0)))
        .union(kept.select(id, lit(0), lit(-1)))
        .union(left.select(id, lit(0), lit(1)))
        .groupBy("id")
        .agg(expr("sum(inside) AS inside"), expr("sum(outside) AS outside"))
        .groupBy("id.partition")
        .agg(
            expr(
                "(min(inside) < 0 AND max(outside) > 0) OR (max(inside) > 0 AND min(outside) < 0) AS crossed"))
        .where("crossed")
        .collectAsList()
        .stream()
        .collect(
            toMap(
                row -> layout.partitionAt(row.getLong(0)),
                row ->
                    "The query seems to move rows into or out of the condition of --where, so they would be lost or counted twice. %s, or recompute it in full."
                        .formatted(
                            key.isEmpty()
                                ? "Give the table a key"
                                : "Let the condition hold for their old and their new values")));
  }

  /** The partitions in which some key is not there exactly once on each side. */
  private Map<Partition, String> unpaired(Dataset<Row> old, Dataset<Row> fresh) {
    Map<Partition, String> errors = new HashMap<>();
    old.select(identity(key), lit(false).as("fresh"))
        .union(fresh.select(identity(key), lit(true)))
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
    return old.select(identity(key), functions.struct(col("*")).as("old"))
        .join(fresh.select(identity(key), functions.struct(col("*")).as("fresh")), "id")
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
  private Column identity(List<String> columns) {
    return functions
        .struct(
            layout.partitionOfRow().as("partition"),
            functions
                .struct(columns.stream().map(name -> col(Sql.name(name))).toArray(Column[]::new))
                .as("key"))
        .as("id");
  }
}
