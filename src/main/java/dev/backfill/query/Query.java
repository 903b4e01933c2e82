package dev.backfill.query;

import dev.backfill.time.Partition;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/**
 * A table's logic: the rows of one partition, from inputs that are cut to its window. {@link
 * Views#queryOf} makes one.
 */
public interface Query {
  /** The relations that it reads, in lower case, with the parts of a longer name joined by dots. */
  Set<String> reads();

  /** Whether it may ask which partition it computes. */
  default boolean usesTime() {
    return true;
  }

  /** The SQL, or the class and its version. */
  String text();

  /** A SHA-256 of the logic and the vars that it uses, which ignores comments and layout. */
  String fingerprint();

  /**
   * Checks the query against empty inputs, and tries to prove that partitions cannot affect each
   * other.
   */
  Analysis analyse(List<InputShape> inputs, OutputShape output);

  /**
   * The query's rows, not yet computed. Safe to call from several threads.
   *
   * <p>SQL sees its inputs as temporary views, which exist only while this holds the session's
   * monitor. Code that looks up an unqualified table name in the same session must hold it too.
   *
   * @param inputs frames of the query's own session, by lower-case name, already cut to their
   *     windows
   * @param partition for a span, its first partition
   */
  Dataset<Row> evaluate(Map<String, Dataset<Row>> inputs, Partition partition);

  /**
   * All the labels' rows as one query, each with its partition in {@link
   * dev.backfill.rows.Layout#PARTITION}. Only for a query that is {@link Batching.Labelled}.
   *
   * @param inputs as {@link Labels#pair} gives them, if they are windowed
   */
  default Dataset<Row> evaluate(Map<String, Dataset<Row>> inputs, Labels labels) {
    throw new UnsupportedOperationException("Only SQL can be labelled");
  }
}
