package dev.backfill.console;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Request;
import dev.backfill.history.Preview;
import dev.backfill.plan.BackfillIds;
import dev.backfill.plan.Plan;
import dev.backfill.plan.TablePlan;
import dev.backfill.report.Ranges;
import dev.backfill.report.Words;
import dev.backfill.time.Partition;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The form for a backfill and, once it has dates, its plan. */
final class NewBackfillPage {
  record Choice(String name, boolean isChosen) {}

  record Work(String table, String what, String count, String partitions) {}

  private NewBackfillPage() {}

  static View of(Visit visit, Watcher.Known known, Answers answers, Startup startup) {
    Params params = visit.params();
    BackfillForm form = new BackfillForm(params);
    View view =
        new View("new", "New backfill", "plan --start DATE --end DATE")
            .put("is-" + form.extent(), true)
            .put("stages", form.stages())
            .put(
                "tables",
                known.pipeline().tables().keySet().stream()
                    .map(name -> new Choice(name, params.all("table").contains(name)))
                    .toList());
    Stream.of("start", "end", "dates", "reason", "id", "force")
        .forEach(field -> view.put(field, params.get(field)));
    if (!form.isFilledIn() && params.get("extent").isEmpty()) {
      return view;
    }
    Request request;
    try {
      request = form.request(known.pipeline());
    } catch (BackfillException e) {
      return view.put("error", e.getMessage());
    }
    if (request.id() != null && known.records().backfills().containsKey(request.id())) {
      return view.put(
          "error",
          "There is a backfill named "
              + request.id()
              + " already. Choose another name, or leave it empty.");
    }
    Answers.Answer<Preview> answer =
        answers.to(
            List.of("plan", request),
            known.edition(),
            Preview.class,
            known.pipeline(),
            // Under a name of its own, or it would be taken for an unfinished backfill of the same
            // dates.
            () ->
                known
                    .service()
                    .plan(
                        startup.reader(),
                        request.toBuilder().id(Gatekeeper.randomText()).build(),
                        false));
    view.await(answer, "Working out what is out of date.")
        .put("command", "run " + BackfillForm.flagsOf(request));
    Preview preview = answer.value();
    return preview == null
        ? view
        : planned(view, preview)
            .put(
                "fields",
                params
                    .without("form-token", "once", "seen", "made-id", "action")
                    .with("seen", preview.stamp())
                    .with(
                        "made-id",
                        BackfillIds.fresh(
                            "run", startup.clock().instant().atZone(known.pipeline().zone())))
                    .fields());
  }

  static View planned(View view, Preview preview) {
    Plan plan = preview.plan();
    List<Work> work = new ArrayList<>();
    for (TablePlan table : plan.tables()) {
      Map<String, List<Partition>> kinds = new LinkedHashMap<>();
      table
          .work()
          .forEach(
              item ->
                  kinds
                      .computeIfAbsent(
                          item.ifUpstreamChanges() ? "if upstream changes" : item.reason().label(),
                          kind -> new ArrayList<>())
                      .add(item.partition()));
      table
          .skipped()
          .forEach(
              partition ->
                  kinds.computeIfAbsent("up to date", kind -> new ArrayList<>()).add(partition));
      kinds.forEach(
          (kind, partitions) ->
              work.add(
                  new Work(
                      table.table(),
                      kind,
                      table.grain().count(partitions.size()),
                      Ranges.fold(partitions))));
    }
    Preview.Estimate estimate = preview.estimate();
    return view.put("isPlanned", true)
        .put(
            "headline",
            plan.size() == 0
                ? "Nothing to do: all of it is up to date."
                : Words.count(plan.size(), "partition")
                    + " to compute"
                    + (estimate == null
                        ? "."
                        : ", in about " + Words.duration(estimate.time()) + "."))
        .put("work", work)
        .put("notes", plan.notes())
        .put("isRunnable", plan.size() > 0 && plan.unapproved().isEmpty());
  }
}
