package dev.backfill.service;

import static java.util.stream.Collectors.toSet;

import dev.backfill.api.BackfillException;
import dev.backfill.api.PartitionResult;
import dev.backfill.api.Reason;
import dev.backfill.api.Request;
import dev.backfill.api.Result;
import dev.backfill.api.Selection;
import dev.backfill.api.Status;
import dev.backfill.api.TableResult;
import dev.backfill.bind.BoundTable;
import dev.backfill.bind.BoundTables;
import dev.backfill.bind.ChangeObserver;
import dev.backfill.diff.BackfillDetails;
import dev.backfill.diff.DiffRequest;
import dev.backfill.diff.Proposal;
import dev.backfill.event.Event;
import dev.backfill.ledger.BackfillRecord;
import dev.backfill.ledger.Ledger;
import dev.backfill.plan.Plan;
import dev.backfill.status.BackfillSummary;
import dev.backfill.status.Preview;
import dev.backfill.time.Partition;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** {@code diff --markdown} of a selection. In an environment, it too compares with production. */
record ProposeChange(Workspace at, Workspace production) {
  static Proposal ofNothing(Caller caller) {
    return new Proposal(
        details(
            caller,
            new Result("diff", Status.PLANNED, List.of(), List.of(ChangedTables.NONE)),
            List.of(),
            ""),
        Map.of(),
        null,
        null);
  }

  Proposal of(Request request, DiffRequest wanted) {
    DiffSelection diff = new DiffSelection(at);
    Result result = diff.diff(at.binder().planToCompare(diff.inEnvironment(request)), wanted);
    Selection asked = request.selection();
    Selection all =
        new Selection(
            null,
            null,
            List.of(),
            asked.exclude(),
            true,
            asked.affectedBy(),
            asked.tables(),
            asked.downstream(),
            asked.where(),
            asked.columns(),
            asked.latest(),
            false);
    BoundTables tables = production.binder().tables(all);
    Ledger ledger = production.ledger();
    ChangeObserver observer = production.binder().observer(tables);

    List<BackfillDetails.TableFacts> facts = new ArrayList<>();
    Map<String, List<String>> causes = new HashMap<>();
    for (TableResult computed : result.tables()) {
      BoundTable table = tables.get(computed.name());
      Set<String> ids =
          computed.partitions().stream().map(PartitionResult::partition).collect(toSet());
      List<Partition> partitions =
          ledger.known(table.model()).stream()
              .filter(partition -> ids.contains(partition.id()))
              .toList();

      causes.put(
          table.name(),
          partitions.stream()
              .flatMap(
                  partition ->
                      observer.causeOf(table.model(), partition, Reason.LOGIC_CHANGED).stream())
              .distinct()
              .toList());
      BackfillRecord.TableLogic logic = tables.logicOf(table.name());
      facts.add(
          new BackfillDetails.TableFacts(
              table.name(),
              logic.upstream(),
              logic.checks(),
              Map.of(),
              table
                  .textBefore(ledger, partitions)
                  .orElse(partitions.isEmpty() ? null : logic.text()),
              logic.text(),
              table.spec().description()));
    }
    Request whole = Request.builder().stage().build().with(all);
    return new Proposal(
        details(at.caller(), result, facts, request.selection().asFlags()),
        causes,
        preview(whole),
        "run " + all.asFlags() + " --stage");
  }

  private @Nullable Preview preview(Request whole) {
    try {
      return new PlanBackfill(production)
          .preview(whole, false, queued -> new Plan(queued.id(), List.of(), List.of()));
    } catch (BackfillException e) {
      at.listener().on(new Event.Note("The full backfill cannot be planned. " + at.describe(e)));
      return null;
    }
  }

  private static BackfillDetails details(
      Caller caller, Result result, List<BackfillDetails.TableFacts> facts, String selection) {
    return new BackfillDetails(
        new BackfillSummary(
            result.id(),
            "manual",
            "proposed",
            caller.user(),
            null,
            selection,
            Instant.EPOCH,
            Duration.ZERO,
            0,
            0),
        result,
        facts,
        List.of(),
        null,
        List.of(),
        null);
  }
}
