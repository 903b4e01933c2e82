package dev.backfill.table.delta;

import java.util.List;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.LongStream;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/** A Delta table's commits as DESCRIBE HISTORY tells them, which says nothing of their files. */
final class CatalogHistory implements DeltaHistory {
  private static final Set<String> KEEP_THE_ROWS =
      Set.of(
          "OPTIMIZE",
          "REORG",
          "VACUUM START",
          "VACUUM END",
          "COMPUTE STATS",
          "SET TBLPROPERTIES",
          "UNSET TBLPROPERTIES",
          "ADD CONSTRAINT",
          "DROP CONSTRAINT",
          "CLUSTER BY");

  /** Past so many, reading the rows is quicker than asking for the history. */
  private static final long MOST_COMMITS = 2_000;

  private record Commit(long version, String time, String operation, String token) {}

  private final SparkSession spark;
  private final String table;
  private final NavigableMap<Long, Commit> commits = new TreeMap<>();
  private boolean isComplete;
  private @Nullable Row detail;

  /** {@code table} is the full name, quoted. */
  CatalogHistory(SparkSession spark, String table) {
    this.spark = spark;
    this.table = table;
  }

  @Override
  public synchronized long latestVersion() {
    Commit head = newest(1).get(0);
    if (!head.equals(commits.get(head.version()))) {
      // It may as well be another table of this name, so nothing that is known still holds.
      commits.clear();
      commits.put(head.version(), head);
      isComplete = false;
      detail = null;
    }
    return head.version();
  }

  /** DESCRIBE DETAIL, at the version last seen or a later one. */
  synchronized Row detail() {
    if (detail == null) {
      detail = spark.sql("DESCRIBE DETAIL " + table).first();
    }
    return detail;
  }

  /** The version with the table's id. */
  @Override
  public String stamp(long version) {
    return commit(version).isEmpty()
        ? ""
        : version + ":t" + detail().<String>getAs("id").replaceAll("\\W", "");
  }

  @Override
  public String token(long version) {
    return commit(version).map(Commit::token).orElse("");
  }

  /** A stamp may have been made from the log's files, which this route cannot check. */
  @Override
  public boolean isOfAnotherTable(String stamp) {
    return false;
  }

  /** Whether the rows at a version are certainly those of an earlier one. */
  boolean keptItsRows(String sinceStamp, long version) {
    long seen = CommitLog.versionOf(sinceStamp);
    return seen >= 0
        && seen <= version
        && version - seen < MOST_COMMITS
        && stamp(seen).equals(sinceStamp)
        && LongStream.rangeClosed(seen + 1, version)
            .allMatch(
                later ->
                    commit(later)
                        .map(Commit::operation)
                        .filter(KEEP_THE_ROWS::contains)
                        .isPresent());
  }

  private synchronized Optional<Commit> commit(long version) {
    if (commits.isEmpty()) {
      latestVersion();
    }
    // Each commit that another writer adds meanwhile pushes one out of the answer.
    for (long spare = 16;
        !isComplete && version >= 0 && version < commits.firstKey() && spare < MOST_COMMITS;
        spare *= 8) {
      long wanted = commits.lastKey() - version + 1 + spare;
      List<Commit> found = newest(wanted);
      found.forEach(commit -> commits.putIfAbsent(commit.version(), commit));
      isComplete = found.size() < wanted;
    }
    return Optional.ofNullable(commits.get(version));
  }

  private List<Commit> newest(long count) {
    return spark.sql("DESCRIBE HISTORY " + table + " LIMIT " + count).collectAsList().stream()
        .map(
            row ->
                new Commit(
                    row.<Long>getAs("version"),
                    textOf(row, "timestamp"),
                    textOf(row, "operation"),
                    textOf(row, "userMetadata")))
        .toList();
  }

  private static String textOf(Row row, String column) {
    return Objects.toString(row.get(row.fieldIndex(column)), "");
  }
}
