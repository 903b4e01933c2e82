package dev.backfill.bind;

import static org.apache.spark.sql.functions.col;

import dev.backfill.api.BackfillException;
import dev.backfill.config.Pipeline;
import dev.backfill.config.SourceSpec;
import dev.backfill.config.TableSpec;
import dev.backfill.io.Errors;
import dev.backfill.ledger.Digest;
import dev.backfill.query.Analysis;
import dev.backfill.query.InputShape;
import dev.backfill.query.OutputShape;
import dev.backfill.query.Query;
import dev.backfill.rows.Counts;
import dev.backfill.rows.Digests;
import dev.backfill.rows.Layout;
import dev.backfill.rows.SafeCast;
import dev.backfill.source.Input;
import dev.backfill.table.TableShape;
import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import dev.backfill.time.Sql;
import dev.backfill.time.Windows;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** A snapshot's query on its pinned sources. It refuses what could not be kept as a history. */
public final class SnapshotQuery {
  private final Pipeline pipeline;
  private final TableSpec spec;
  private final Query query;
  private final Map<String, Input> inputs = new TreeMap<>();
  private final Analysis analysis;
  private @Nullable Dataset<Row> rows;
  private @Nullable Digest digest;

  SnapshotQuery(
      Pipeline pipeline, TableSpec spec, Query query, Function<SourceSpec, Input> sources) {
    this.pipeline = pipeline;
    this.spec = spec;
    this.query = query;
    for (String name : query.reads()) {
      SourceSpec source = pipeline.sources().get(name);
      if (source == null) {
        throw refused(
            "it reads %s, which is no source. A run captures it before it builds any table."
                .formatted(name),
            "read only sources, and views of them: "
                + String.join(", ", pipeline.sources().keySet())
                + ".");
      }
      inputs.put(name, sources.apply(source));
    }
    analysis =
        query.analyse(
            inputs.entrySet().stream()
                .map(
                    input -> new InputShape(input.getKey(), input.getValue().schema(), null, false))
                .toList(),
            new OutputShape("", null, Grain.NONE, pipeline.zone(), false));
    for (String column : schema().fieldNames()) {
      if (SnapshotTable.isTime(column)) {
        throw refused(
            "its query gives a column %s, which is the name of one of the two that a snapshot adds."
                .formatted(column),
            "rename it with AS, or leave it out.");
      }
    }
    Layout own = TableShape.layoutOf(spec, pipeline.zone(), schema());
    spec.key().forEach(column -> own.requireField(column, "snapshots." + spec.name() + ".key"));
  }

  TableSpec spec() {
    return spec;
  }

  public Query query() {
    return query;
  }

  public Analysis analysis() {
    return analysis;
  }

  StructType schema() {
    return analysis.schema();
  }

  /** The stored columns, and the query's new ones after them. One that the query has lost stays. */
  Layout layoutIn(@Nullable StructType stored) {
    StructType wanted =
        schema()
            .add(SnapshotTable.FROM, DataTypes.TimestampType)
            .add(SnapshotTable.TO, DataTypes.TimestampType);
    if (stored != null) {
      if (!Stream.of(SnapshotTable.FROM, SnapshotTable.TO)
          .allMatch(
              name ->
                  SafeCast.field(stored, name)
                      .filter(field -> field.dataType().equals(DataTypes.TimestampType))
                      .isPresent())) {
        throw refused(
            spec.location()
                + " holds a table without the TIMESTAMP columns valid_from and valid_to.",
            "give the snapshot a place of its own.");
      }
      for (StructField field : stored.fields()) {
        StructField given = SafeCast.field(wanted, field.name()).orElse(null);
        if (given == null) {
          wanted = wanted.add(field);
        } else if (!SafeCast.isPossible(given.dataType(), field.dataType())) {
          throw refused(
              "%s is %s in its query and %s in its history."
                  .formatted(field.name(), given.dataType().sql(), field.dataType().sql()),
              "cast it in the query, or give the column a new name.");
        }
      }
    }
    return TableShape.of(spec, pipeline.zone(), wanted, stored, false).layout();
  }

  /** What may give other rows when it is read again, such as a database, is read once. */
  synchronized Dataset<Row> rows() {
    if (rows == null) {
      Map<String, Dataset<Row>> frames = new HashMap<>();
      inputs.forEach((name, input) -> frames.put(name, input.rows(Windows.ALL)));
      Dataset<Row> given =
          query.evaluate(frames, Partition.containing(Instant.EPOCH, Grain.NONE, pipeline.zone()));
      rows =
          inputs.values().stream().anyMatch(Input::isCostly) ? given.localCheckpoint(false) : given;
    }
    return rows;
  }

  /** Of its rows in the history's columns. Refuses repeated keys, and no rows at all. */
  synchronized Digest digest(Layout values) {
    if (digest == null) {
      Column[] key = spec.key().stream().map(name -> col(Sql.name(name))).toArray(Column[]::new);
      Row totals;
      try {
        totals =
            values
                .conform(rows())
                .agg(
                    Digests.ofGroup(values.schema()),
                    functions.count_distinct(functions.struct(key)))
                .first();
      } catch (Exception e) {
        throw refused(Errors.describe(e, pipeline), "correct its query or its source.");
      }
      Digest found = Digests.read(totals.getStruct(0));
      if (found.rows() > totals.getLong(1)) {
        Row example =
            values
                .conform(rows())
                .groupBy(
                    functions.to_json(functions.struct(key), Map.of("ignoreNullFields", "false")))
                .count()
                .orderBy(col("count").desc())
                .first();
        throw refused(
            pipeline.redact(
                "its query gives %s for %,d keys, such as %d for %s."
                    .formatted(
                        Counts.rows(found.rows()),
                        totals.getLong(1),
                        example.getLong(1),
                        example.getString(0))),
            "correct the source, keep one row for each key in the query, or add to snapshots.%s.key."
                .formatted(spec.name()));
      }
      if (found.rows() == 0 && !spec.allowEmpty()) {
        throw refused(
            "its query gives no rows, so every key would count as gone.",
            "load the source or, if that is meant, set snapshots.%s.allow-empty = true."
                .formatted(spec.name()));
      }
      digest = found;
    }
    return digest;
  }

  BackfillException refused(String cause, String wayOut) {
    return BackfillException.refused(
        "Cannot capture the snapshot " + spec.name() + ".", cause, wayOut);
  }
}
