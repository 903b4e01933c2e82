package dev.backfill.run;

import dev.backfill.api.Impact;
import dev.backfill.api.Status;
import dev.backfill.ledger.Evidence;
import dev.backfill.run.commit.Sink;
import dev.backfill.time.Partition;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A batch that has been computed and checked, and where it is to go.
 *
 * @param sound the partitions that may be written
 * @param expired those that keep their rows, each with the cause
 * @param rows gives those of some sound partitions, as the sink takes them
 * @param sink absent in a dry run, whose rows stay in scratch storage
 * @param remarks adds what else there is to say of the rows
 */
public record Computed<R>(
    Map<Partition, Evidence> sound,
    Map<Partition, Failure> failures,
    Map<Partition, String> expired,
    Function<List<Partition>, R> rows,
    @Nullable Sink<R> sink,
    Consumer<Tally> remarks) {
  /** Why a partition must not be written, and how its rows would have moved. */
  public record Failure(Status status, String message, @Nullable Impact impact) {}
}
