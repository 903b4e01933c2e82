package dev.backfill.bind;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.expr;
import static org.apache.spark.sql.functions.lit;

import dev.backfill.ledger.Digest;
import dev.backfill.plan.InputModel;
import dev.backfill.plan.RowCounts;
import dev.backfill.query.InputUse;
import dev.backfill.rows.CachedRows;
import dev.backfill.rows.Digests;
import dev.backfill.source.BatchInput;
import dev.backfill.source.Input;
import dev.backfill.source.InputDigests;
import dev.backfill.source.PlainInput;
import dev.backfill.state.KeyFiles;
import dev.backfill.state.StateFolders;
import dev.backfill.time.Partition;
import dev.backfill.time.Sql;
import dev.backfill.time.TimeColumn;
import dev.backfill.time.Windows;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.commons.codec.digest.DigestUtils;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.StructType;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A dimension that a table joins by key, so that a changed row concerns only some partitions. */
final class KeyedDimension {
  private static final Logger LOG = LoggerFactory.getLogger(KeyedDimension.class);

  private static final String KEY = "_backfill_key";

  private final Input dimension;
  private final StructType columns;
  private final List<InputUse.Key> keys;
  private final InputModel factsModel;
  private final Input facts;
  private final KeyFiles files;

  private KeyedDimension(
      BoundTables tables,
      BoundTable table,
      InputModel read,
      InputUse.Join join,
      InputModel factsModel,
      StateFolders folders) {
    this.dimension = tables.input(read);
    this.columns = dimension.schemaOf(table.columnsRead(read.name(), dimension));
    this.keys = join.keys();
    this.factsModel = factsModel;
    this.facts = tables.input(factsModel);
    this.files = folders.keyFiles(table.name(), read.name());
  }

  /** Both inputs must be pinned, since each is read more than once. */
  static Optional<KeyedDimension> of(
      BoundTables tables, BoundTable table, InputModel read, StateFolders folders) {
    return Optional.ofNullable(table.analysis().uses().get(read.name()))
        .filter(use -> !read.isWindowed() && !read.isSnapshot() && read.tellsChanges())
        .map(InputUse::join)
        .flatMap(
            join ->
                table.model().inputs().stream()
                    .filter(facts -> facts.name().equals(join.facts()) && facts.tellsChanges())
                    .findFirst()
                    .map(facts -> new KeyedDimension(tables, table, read, join, facts, folders)));
  }

  /** Keeps the hashes of the present rows, whose digest is given. It never fails. */
  void keep(Digest present) {
    try {
      files.keep(versionOf(present), this::hashes);
    } catch (Exception e) {
      LOG.info("Cannot keep a dimension's keys, so its next change concerns every partition", e);
    }
  }

  /**
   * Those of the partitions that saw the dimension {@code then}, and join none of the rows that
   * differ {@code now}.
   */
  Set<Partition> unaffected(Collection<Partition> partitions, Digest then, Digest now) {
    Dataset<Row> earlier = files.read(versionOf(then)).orElse(null);
    if (earlier == null) {
      return Set.of();
    }
    Dataset<Row> differing =
        CachedRows.privately(
            hashes()
                .withColumn("n", lit(1))
                .union(earlier.withColumn("n", lit(-1)))
                .groupBy("key", "hash", "detail")
                .agg(expr("sum(n) AS n"))
                .where("n != 0"));
    try {
      // The difference must account for both digests, or one side is not what it is taken for.
      Row total =
          differing
              .agg(
                  expr("coalesce(sum(n), 0)"),
                  expr("coalesce(sum(n * CAST(hash AS DECIMAL(20,0))), 0)"))
              .first();
      if (!new Digest(total.getLong(0), total.getDecimal(1).longValue()).matches(now.minus(then))) {
        return Set.of();
      }
      Windows windows = factsModel.windowsOf(partitions);
      TimeColumn time = requireNonNull(facts.time());
      Dataset<Row> joining =
          facts
              .rows(windows)
              .join(
                  differing.select(col("key").as(KEY)),
                  hashOf(InputUse.Key::factsColumn).equalTo(col(KEY)),
                  "semi");
      InputDigests found =
          new BatchInput(new PlainInput(joining, time, ""), windows, false)
              .profile(
                  windows,
                  RowCounts.unitFor(factsModel, partitions.iterator().next().grain()),
                  null);
      return partitions.stream()
          .filter(partition -> found.unitsIn(factsModel.windowOf(partition)).isEmpty())
          .collect(toSet());
    } finally {
      differing.unpersist();
    }
  }

  private Dataset<Row> hashes() {
    return dimension
        .rowsToDigest(Windows.ALL)
        .orElseGet(() -> dimension.rows(Windows.ALL))
        .select(
            Stream.concat(
                    Stream.of(hashOf(InputUse.Key::column).as("key")),
                    Digests.partsOfRow(columns).stream())
                .toArray(Column[]::new));
  }

  private Column hashOf(Function<InputUse.Key, String> column) {
    return functions.xxhash64(
        keys.stream()
            .map(
                key ->
                    expr(
                        "try_cast(%s AS %s)"
                            .formatted(Sql.name(column.apply(key)), key.type().sql())))
            .toArray(Column[]::new));
  }

  private String versionOf(Digest digest) {
    List<String> key =
        keys.stream()
            .map(one -> one.column().toLowerCase(Locale.ROOT) + " " + one.type().catalogString())
            .toList();
    return DigestUtils.sha256Hex(
            key + " " + digest.rows() + " " + digest.hash() + " " + digest.detail())
        .substring(0, 32);
  }
}
