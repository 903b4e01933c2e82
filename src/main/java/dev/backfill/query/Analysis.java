package dev.backfill.query;

import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * What is known of a query before it runs.
 *
 * @param dropsStrayRows whether result rows of other partitions are dropped; if not, they are an
 *     error
 * @param rowDays the days that a run must find in agreement with their rows' times
 * @param proved the inputs of which any rows beyond the window change nothing
 * @param takenOnTrust the inputs whose stated window stands in for all history without a proof
 * @param warnings whole sentences, for the notes of a plan
 * @param unstable what may give other rows on the same input, each as a phrase
 * @param functions a hash of the definition of each of the catalog's SQL functions that it calls,
 *     at any depth
 * @param unsummable the columns whose sum means nothing, such as averages
 * @param uses by input, the part that counts, where that is known
 */
public record Analysis(
    StructType schema,
    Batching batching,
    boolean dropsStrayRows,
    List<RowDay> rowDays,
    Set<String> proved,
    Set<String> takenOnTrust,
    List<String> warnings,
    List<String> unstable,
    List<String> functions,
    Set<String> unsummable,
    Map<String, InputUse> uses) {

  /** Why it runs once for each partition; null if a batch is one query. */
  public @Nullable String obstacle() {
    return batching instanceof Batching.PerPartition each ? each.obstacle() : null;
  }
}
