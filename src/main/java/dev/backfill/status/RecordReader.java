package dev.backfill.status;

import static java.util.Objects.requireNonNullElse;

import dev.backfill.api.Reason;
import dev.backfill.config.Pipeline;
import dev.backfill.config.TableSpec;
import dev.backfill.ledger.Approvals;
import dev.backfill.ledger.BackfillRecord;
import dev.backfill.ledger.Ledger;
import dev.backfill.plan.Staleness;
import dev.backfill.plan.TableModel;
import dev.backfill.plan.TablePlan;
import dev.backfill.state.progress.ProgressTable;
import dev.backfill.time.Partition;
import java.time.Clock;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads {@link Records} again and again. */
public final class RecordReader {
  private final Pipeline pipeline;
  private final ProgressTable progress;
  private final Clock clock;
  private @Nullable Records last;

  public RecordReader(Pipeline pipeline, ProgressTable progress, Clock clock) {
    this.clock = clock;
    this.pipeline = pipeline;
    this.progress = progress;
  }

  public Records read() {
    Ledger ledger = progress.ledger();
    if (last == null || last.sequence() != progress.sequence()) {
      List<Overview.Coverage> tables =
          pipeline.tables().values().stream().map(spec -> coverage(ledger, spec)).toList();
      Map<List<Object>, Long> counts =
          tables.stream()
              .flatMap(table -> table.cells().stream())
              .collect(
                  Collectors.groupingBy(
                      cell -> List.of(requireNonNullElse(cell.backfillId(), ""), cell.standing()),
                      Collectors.counting()));
      Map<String, Records.Backfill> backfills = new HashMap<>();
      for (BackfillRecord backfill : ledger.backfills()) {
        ToLongFunction<Overview.Standing> count =
            standing -> counts.getOrDefault(List.<Object>of(backfill.id(), standing), 0L);
        backfills.put(
            backfill.id(),
            new Records.Backfill(
                backfill,
                count.applyAsLong(Overview.Standing.DONE)
                    + count.applyAsLong(Overview.Standing.STAGED),
                count.applyAsLong(Overview.Standing.PENDING),
                backfill.state() == BackfillRecord.State.STAGED
                    ? new Approvals(pipeline, ledger, backfill)
                    : null));
      }
      last =
          new Records(
              progress.sequence(),
              new Overview(
                  tables,
                  StatusReader.snapshots(pipeline, ledger, List.of()),
                  StatusReader.summaries(ledger, Map.of())),
              backfills);
    }
    return last;
  }

  private Overview.Coverage coverage(Ledger ledger, TableSpec spec) {
    TableModel table = TableModel.bare(spec, pipeline.zone());
    NavigableSet<Partition> known = ledger.known(table);
    Map<Partition, Reason> reasons = new HashMap<>();
    known.forEach(
        partition ->
            Staleness.onRecord(ledger, spec.name(), partition)
                .ifPresent(reason -> reasons.put(partition, reason)));
    List<TablePlan.InputPlan> upstream =
        ledger.backfills().stream()
            .flatMap(backfill -> Stream.ofNullable(backfill.tables().get(spec.name())))
            .reduce((older, newer) -> newer)
            .stream()
            .flatMap(logic -> logic.upstream().stream())
            .map(name -> new TablePlan.InputPlan(name, "", "table", true))
            .toList();
    return new Overview.Coverage(
        spec.name(),
        spec.grain(),
        StatusReader.cells(ledger, table, known, reasons, Set.of(), clock.instant()),
        ledger.lastProcessed(table).orElse(null),
        spec.description(),
        Map.of(),
        upstream);
  }
}
