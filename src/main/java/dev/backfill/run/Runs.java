package dev.backfill.run;

import static java.util.Objects.requireNonNullElse;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Request;
import dev.backfill.api.Result;
import dev.backfill.api.Status;
import dev.backfill.ledger.Header;
import dev.backfill.plan.Plan;
import dev.backfill.plan.TablePlan;
import dev.backfill.state.ProgressTable;
import dev.backfill.time.Window;
import dev.backfill.time.Windows;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * {@code run} and {@code resume}: a backfill's life from its header to its last batch, and the
 * queued requests.
 */
final class Runs {
  private final Workspace workspace;

  Runs(Workspace workspace) {
    this.workspace = workspace;
  }

  Result run(Request request) {
    Pacer pacer = new Pacer(workspace, request.pace());
    Result result =
        execute(
            Planning.of(workspace, request),
            request.selection().isScheduled() ? Header.Kind.SCHEDULED : Header.Kind.MANUAL,
            pacer);
    for (Header queued : queuedFor(request)) {
      boolean mayStart =
          (result.status().exitCode() == 0 || request.pace().continueOnFailure())
              && pacer.allowance() > 0
              && !workspace.surroundings().stopRequested().getAsBoolean();
      result =
          Merged.of(
              result,
              mayStart
                  ? serve(queued, pacer)
                  : new Result(
                      queued.id(),
                      Status.INCOMPLETE,
                      List.of(),
                      List.of("The request " + queued.id() + " stays queued.")));
    }
    return result;
  }

  private Result serve(Header queued, Pacer pacer) {
    try {
      Result result =
          execute(
              Planning.resuming(workspace, queued, queued.request()), Header.Kind.REQUEST, pacer);
      String note =
          "The request %s (%s) %s."
              .formatted(
                  queued.id(),
                  queued.request().selection().asFlags(),
                  result.status() == Status.SUCCEEDED || result.status() == Status.STAGED
                      ? "is done, and cleared"
                      : "stays queued");
      return Merged.of(result, new Result(queued.id(), result.status(), List.of(), List.of(note)));
    } catch (BackfillException e) {
      return new Result(
          queued.id(),
          Status.FAILED,
          List.of(),
          List.of("The request %s stays queued. %s".formatted(queued.id(), workspace.describe(e))));
    }
  }

  /** The requests that a scheduled run over these tables serves, oldest first. */
  List<Header> queuedFor(Request request) {
    List<String> tables = request.selection().tables();
    return !request.selection().isScheduled()
        ? List.of()
        : workspace.ledger().headers().stream()
            .filter(
                header ->
                    header.kind() == Header.Kind.REQUEST
                        && (header.state() == Header.State.QUEUED
                            || header.state() == Header.State.UNFINISHED))
            .filter(
                header ->
                    tables.isEmpty()
                        || (!header.request().selection().tables().isEmpty()
                            && header.request().selection().tables().stream()
                                .allMatch(
                                    name -> tables.stream().anyMatch(name::equalsIgnoreCase))))
            .sorted(Comparator.comparing(Header::startedAt))
            .toList();
  }

  Result resume(@Nullable String id, UnaryOperator<Request> adjust) {
    Header header =
        id != null
            ? workspace.header(id)
            : workspace.ledger().headers().stream()
                .filter(candidate -> candidate.state() == Header.State.UNFINISHED)
                .reduce((older, newer) -> newer)
                .orElseThrow(
                    () ->
                        BackfillException.refused(
                            "Cannot resume.",
                            "no backfill is unfinished.",
                            "start one with run, or name one: resume ID."));
    String undoes = header.undoes();
    if (undoes != null && header.isOpen()) {
      return new Undo(workspace, workspace.header(undoes), header.request().force())
          .run(header.request().reason());
    }
    if (header.state() == Header.State.FINISHED) {
      return new Result(
          header.id(), Status.SUCCEEDED, List.of(), List.of(header.id() + " is already finished."));
    }
    requireUsable(header, header.request());
    Request request = adjust.apply(header.request());
    return execute(
        Planning.resuming(workspace, header, request),
        header.kind(),
        new Pacer(workspace, request.pace()));
  }

  String queue(Request request) {
    if (request.selection().isScheduled()) {
      throw BackfillException.refused(
          "Cannot queue a request without a selection.",
          "it would ask for nothing beyond the scheduled run.",
          "pass --start and --end, --dates or --full.");
    }
    // Planned now, so that a mistake is refused now, and not in the night.
    Planning.of(workspace, request);
    String id = requireNonNullElse(request.id(), Ids.fresh(workspace, "request"));
    workspace
        .progress()
        .append(
            ledger -> {
              if (ledger.header(id).isPresent()) {
                throw BackfillException.refused(
                    "Cannot queue a request as " + id + ".",
                    "a backfill has that id.",
                    "choose another --id.");
              }
              return ProgressTable.Append.of(
                  new Header(
                      id,
                      Header.Kind.REQUEST,
                      Header.State.QUEUED,
                      workspace.surroundings().user(),
                      workspace.time(),
                      request,
                      Map.of(),
                      Map.of(),
                      null));
            });
    return id;
  }

  private Result execute(Planning planning, Header.Kind kind, Pacer pacer) {
    Plan plan = planning.plan();
    Request request = planning.request();
    Header earlier = workspace.ledger().header(plan.id()).orElse(null);
    // What a staged run finds true holds only under its overlays.
    Journal journal =
        new Journal(
            workspace,
            header(planning, kind, earlier),
            request.stage() ? new HashMap<>() : planning.observer().confirmations());
    Header.State ending =
        request.stage() && (plan.size() > 0 || (earlier != null && earlier.isOpen()))
            ? Header.State.STAGED
            : Header.State.FINISHED;
    Status whenComplete = ending == Header.State.STAGED ? Status.STAGED : Status.SUCCEEDED;
    Tally tally = new Tally(plan);
    if (earlier != null && (plan.size() > 0 || earlier.isOpen())) {
      requireUsable(earlier, request);
    }
    if (plan.size() == 0) {
      journal.record(List.of(), ending);
      return tally.result(whenComplete);
    }
    return Announced.run(
        workspace,
        plan,
        request.stage() ? Listener.Action.STAGE : Listener.Action.RUN,
        request.reason(),
        () -> {
          if (request.stage()) {
            journal.announce();
          } else {
            journal.claim(plan, List.of());
          }
          workspace.listener().reached(Listener.Step.CLAIMED, plan.tables().get(0).table());
          new Execution(workspace, planning, journal, tally, pacer, ending).run();
          return tally.result(whenComplete);
        });
  }

  private Header header(Planning planning, Header.Kind kind, @Nullable Header earlier) {
    Map<String, List<Window>> scope =
        new LinkedHashMap<>(
            earlier != null && earlier.isOpen() && planning.request().stage()
                ? earlier.scope()
                : Map.of());
    Map<String, Header.TableLogic> logic =
        new LinkedHashMap<>(earlier == null ? Map.of() : earlier.tables());
    for (TablePlan table : planning.plan().tables()) {
      scope.merge(
          table.table(),
          Windows.covering(table.selected()).list(),
          (old, added) -> Windows.of(old).plus(Windows.of(added)).list());
      logic.put(table.table(), planning.tables().get(table.table()).logic());
    }
    if (earlier == null) {
      return new Header(
          planning.plan().id(),
          kind,
          Header.State.UNFINISHED,
          workspace.surroundings().user(),
          workspace.time(),
          planning.request(),
          scope,
          logic,
          null);
    }
    // The reason and every waiver stay on the record.
    Request.Builder request = planning.request().toBuilder();
    earlier.request().acceptedChecks().forEach(request::acceptCheck);
    Optional.ofNullable(earlier.request().reason())
        .filter(reason -> planning.request().reason() == null)
        .ifPresent(request::reason);
    return new Header(
        earlier.id(),
        earlier.kind(),
        Header.State.UNFINISHED,
        earlier.user(),
        earlier.startedAt(),
        request.build(),
        scope,
        logic,
        null);
  }

  private static void requireUsable(Header earlier, Request request) {
    String cause =
        earlier.kind() == Header.Kind.UNDO
            ? "it names an undo"
            : earlier.state() == Header.State.UNDONE
                ? "that backfill was undone"
                : earlier.request().stage()
                        && !earlier.isOpen()
                        && earlier.state() != Header.State.QUEUED
                    ? "that stage was published or cancelled"
                    : earlier.request().stage() != request.stage()
                        ? "that backfill began "
                            + (request.stage() ? "without" : "with")
                            + " --stage"
                        : null;
    if (cause != null) {
      throw BackfillException.refused(
          "Cannot go on under the id " + earlier.id() + ".",
          cause + ".",
          earlier.state() == Header.State.STAGED
              ? "publish or cancel it, or choose another --id."
              : "run with another --id.");
    }
  }
}
