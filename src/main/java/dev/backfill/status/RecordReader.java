package dev.backfill.status;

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
import dev.backfill.time.Windows;
import java.time.Clock;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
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
      Map<String, Set<String>> written = new HashMap<>();
      tables.forEach(
          table ->
              table
                  .cells()
                  .forEach(
                      cell ->
                          ledger
                              .lastWrite(table.table(), cell.partition())
                              .ifPresent(
                                  entry ->
                                      written
                                          .computeIfAbsent(
                                              entry.backfillId(), id -> new TreeSet<>())
                                          .add(table.table()))));
      Map<String, Records.Backfill> backfills = new HashMap<>();
      for (BackfillRecord backfill : ledger.backfills()) {
        backfills.put(
            backfill.id(),
            standing(ledger, backfill, written.getOrDefault(backfill.id(), Set.of())));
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

  private Records.Backfill standing(Ledger ledger, BackfillRecord backfill, Set<String> written) {
    String id = backfill.id();
    long done = 0;
    long claimed = 0;
    Set<String> rivals = new TreeSet<>();
    for (TableSpec spec : backfill.isOpen() ? pipeline.tables().values() : List.<TableSpec>of()) {
      TableModel table = TableModel.bare(spec, pipeline.zone());
      for (Partition partition :
          table
              .partitionsIn(Windows.of(backfill.scope().getOrDefault(spec.name(), List.of())))
              .toList()) {
        String claimant =
            ledger.claimant(spec.name(), partition).map(BackfillRecord::id).orElse("");
        if (ledger.staged(spec.name(), partition, id).isPresent()
            || ledger
                .lastWrite(spec.name(), partition)
                .filter(entry -> entry.backfillId().equals(id))
                .isPresent()) {
          done++;
        } else if (claimant.equals(id)) {
          claimed++;
        } else if (!claimant.isEmpty()) {
          rivals.add(claimant);
        }
      }
    }
    return new Records.Backfill(
        backfill,
        done,
        claimed,
        written,
        rivals,
        backfill.state() == BackfillRecord.State.STAGED
            ? new Approvals(pipeline, ledger, backfill)
            : null);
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
