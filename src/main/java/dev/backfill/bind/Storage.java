package dev.backfill.bind;

import static java.util.Objects.requireNonNullElse;

import dev.backfill.config.Location;
import dev.backfill.config.SourceSpec;
import dev.backfill.config.TableSpec;
import dev.backfill.source.Input;
import dev.backfill.source.Sources;
import dev.backfill.table.StoredTable;
import dev.backfill.table.TableFormat;
import java.util.function.Function;

/** Where a binding finds its sources and tables. */
record Storage(
    Function<SourceSpec, Input> sources,
    Function<TableSpec, StoredTable> tables,
    Function<Location, StoredTable> production) {

  static Storage of(Sources sources, TableFormat format) {
    return new Storage(sources::open, spec -> format.table(spec.location()), format::table);
  }

  /** The same, as if one table were new, so that its query may give any columns. */
  Storage without(String table) {
    return new Storage(
        sources,
        spec ->
            spec.name().equalsIgnoreCase(table) && !spec.reads().containsKey(spec.name())
                ? StoredTable.ABSENT
                : tables.apply(spec),
        production);
  }

  /** Touches only what the pipeline file does not describe, and only for its columns. */
  static Storage declared(Sources sources, TableFormat format) {
    return new Storage(
        sources::declared,
        spec ->
            spec.schema() == null && spec.reads().containsKey(spec.name())
                ? format.table(requireNonNullElse(spec.production(), spec.location()))
                : StoredTable.ABSENT,
        location -> StoredTable.ABSENT);
  }
}
