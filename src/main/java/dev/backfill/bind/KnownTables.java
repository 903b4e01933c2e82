package dev.backfill.bind;

import dev.backfill.ledger.TableIdentity;
import dev.backfill.plan.InputModel;
import dev.backfill.plan.TableModel;
import dev.backfill.source.Input;
import dev.backfill.time.TimeColumn;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The tables that a selection involves, as far as planning needs them: bound by Spark, or recalled
 * from an earlier binding.
 */
public sealed interface KnownTables permits BoundTables, RecalledTables {
  /** Upstream first. */
  List<TableModel> models();

  /** An input as a table reads it. */
  Input input(InputModel model);

  /** A table's stored rows. */
  Input published(String table);

  /** What the analysis of a table's query has to say, in whole sentences. */
  List<String> warnings(String table);

  /** How the rows that are written to a table tell their time; absent for a whole table. */
  @Nullable TimeColumn timeOf(String table);

  /** Of those named tables that are among these. */
  Map<String, TableIdentity> identities(Collection<String> tableNames);

  /** For all that takes rows or Catalyst. Recalled tables throw {@link SparkNeeded}. */
  BoundTables bound();
}
