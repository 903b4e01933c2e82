package dev.backfill.console.page;

import static java.util.Objects.requireNonNull;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Request;
import dev.backfill.config.Pipeline;
import dev.backfill.console.server.Gatekeeper;
import dev.backfill.console.server.Params;
import dev.backfill.console.server.QueryCache.Answer;
import dev.backfill.plan.BackfillIds;
import dev.backfill.plan.Plan;
import dev.backfill.plan.TablePlan;
import dev.backfill.report.model.Ranges;
import dev.backfill.report.model.Words;
import dev.backfill.status.Preview;
import dev.backfill.time.Partition;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.commons.codec.digest.DigestUtils;

/** The form for a backfill and, once it has dates, its plan. */
final class NewBackfillPage {
  record Choice(String name, boolean isChosen) {}

  record Work(String table, String what, String count, String partitions) {}

  private NewBackfillPage() {}

  static View of(PageContext context) {
    Params params = context.params();
    BackfillForm form = new BackfillForm(params);
    View view =
        new View("new", "New backfill", "plan --start DATE --end DATE")
            .put("isFull", form.isFull())
            .put("edited", params.orNull("edited"))
            .put("stages", form.stages())
            .put(
                "tables",
                context.pipeline().tables().keySet().stream()
                    .map(name -> new Choice(name, params.all("table").contains(name)))
                    .toList());
    Stream.of("start", "end", "dates", "reason", "id", "force")
        .forEach(field -> view.put(field, params.get(field)));
    if (!form.isSent()) {
      return view;
    }
    Request request;
    try {
      request = form.request(context.pipeline());
    } catch (BackfillException e) {
      return view.put("error", BackfillForm.inItsWords(e.getMessage()));
    }
    if (request.id() != null && context.records().backfills().containsKey(request.id())) {
      return view.put(
          "error",
          "There is a backfill named %s already. Choose another name, or leave it empty."
              .formatted(request.id()));
    }
    // Under a name of its own, or it would be taken for an unfinished backfill of the same dates.

    Request renamed = request.toBuilder().id(Gatekeeper.randomText()).build();
    Answer<Preview> answer =
        context.ask(
            List.of("plan", form.stamp()),
            "",
            context.forDecision(),
            Preview.class,
            (service, caller) -> service.plan(caller, renamed, false));
    view.await(answer, "Working out what is out of date.")
        .put("command", "run " + BackfillForm.flagsOf(request));
    view.values.computeIfPresent(
        "error", (name, message) -> BackfillForm.inItsWords(message.toString()));
    Preview preview = answer.current().orElse(null);
    if (preview == null) {
      return view;
    }
    ZonedDateTime now = context.settings().clock().instant().atZone(context.pipeline().zone());
    // Whoever comes back to the same plan and presses again means the same backfill.
    String once =
        DigestUtils.sha256Hex(
            List.of(
                    context.visit().user(),
                    form.stamp(),
                    preview.stamp(),
                    context.records().sequence())
                .toString());
    Params ticket =
        Params.NONE
            .with("form-token", context.visit().formToken())
            .with("previewed", form.stamp())
            .with("seen", preview.stamp())
            .with("made-id", BackfillIds.fresh("run", now));
    for (String action : List.of("run", "queue")) {
      view.put(
          action + "Ticket",
          ticket.with("action", action).with("once", action + once).on("").substring(1));
    }
    return planned(view, preview, request, context.pipeline())
        .put("queuedAs", form.queuedIn(context.records(), request).orElse(null))
        .put("looked", Words.second(requireNonNull(answer.at())));
  }

  static View planned(View view, Preview preview, Request request, Pipeline pipeline) {
    Plan plan = preview.plan();
    List<Work> work = new ArrayList<>();
    for (TablePlan table : plan.tables()) {
      Map<String, List<Partition>> kinds = new LinkedHashMap<>();
      for (TablePlan.Work item : table.work()) {
        String kind =
            item.ifUpstreamChanges()
                ? "Only if what it reads comes out changed."
                : Words.reason(item.reason(), item.cause());
        kinds.computeIfAbsent(kind, any -> new ArrayList<>()).add(item.partition());
      }
      if (!table.skipped().isEmpty()) {
        kinds.put("Up to date.", table.skipped());
      }
      kinds.forEach(
          (kind, some) ->
              work.add(
                  new Work(
                      table.table(),
                      kind,
                      table.grain().count(some.size()),
                      Ranges.inWords(some))));
    }
    Preview.Estimate estimate = preview.estimate();
    String time = estimate == null ? "" : ", in about " + Words.duration(estimate.time());
    return view.put("isPlanned", true)
        .put(
            "headline",
            plan.size() == 0
                ? "Nothing to do: all of it is up to date."
                : Words.count(plan.size(), "partition") + " to compute" + time + ".")
        .put("work", work)
        .put("notes", plan.notes().stream().map(BackfillForm::inItsWords).toList())
        .put(
            "backups",
            request.stage()
                ? null
                : BackfillState.aboutBackups(
                    pipeline,
                    plan.tables().stream()
                        .filter(table -> !table.work().isEmpty())
                        .map(TablePlan::table)
                        .toList()))
        .put("isRunnable", plan.size() > 0 && !plan.needsStage(request));
  }
}
