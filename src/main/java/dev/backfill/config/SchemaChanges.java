package dev.backfill.config;

import dev.backfill.api.Labelled;

/** What happens when a query's columns are not the table's. */
public enum SchemaChanges implements Labelled {
  REFUSE,
  ADD_COLUMNS,
  /** {@code --full} replaces the table's schema along with all its rows. */
  REBUILD
}
