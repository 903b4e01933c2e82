package dev.backfill.bind;

import dev.backfill.time.Windows;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** Rows that are not in their table, and that downstream tables are to see in place of its own. */
public record Overlay(Windows windows, Dataset<Row> rows) {}
