package dev.backfill.config;

import dev.backfill.api.Labelled;

/** What happens when a query has columns that its table lacks. */
public enum SchemaChanges implements Labelled {
  REFUSE,
  ADD_COLUMNS
}
