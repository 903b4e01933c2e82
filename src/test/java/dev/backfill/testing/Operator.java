package dev.backfill.testing;

import dev.backfill.api.Request;
import dev.backfill.api.Result;
import dev.backfill.diff.BackfillDetails;
import dev.backfill.diff.DiffRequest;
import dev.backfill.service.BackfillService;
import dev.backfill.service.Caller;
import dev.backfill.status.Overview;
import dev.backfill.status.Preview;
import java.time.Duration;
import java.util.List;
import java.util.function.UnaryOperator;

/** Someone who calls the service, and cares only for the results. */
public record Operator(BackfillService service, Caller caller) {
  public Preview plan(Request request, boolean trial) {
    return service.plan(caller, request, trial);
  }

  public Result run(Request request) {
    return service.run(caller, request).result();
  }

  public Result resume(String id, UnaryOperator<Request> adjust) {
    return service.resume(caller, id, adjust, null).result();
  }

  public Result resume(String id) {
    return resume(id, request -> request);
  }

  public String approve(String id) {
    return service.approve(caller, id, null);
  }

  public Result publish(String id) {
    return service.publish(caller, id, null, false).result();
  }

  public Result undo(String id, boolean force, String reason) {
    return service.undo(caller, id, force, reason, false).result();
  }

  public Result undo(String id) {
    return undo(id, false, null);
  }

  public Overview status(List<String> tables) {
    return service.status(caller, tables);
  }

  public BackfillDetails describe(String id) {
    return service.status(caller, id);
  }

  public Result diff(Request request) {
    return service.diff(caller, request, DiffRequest.to(DiffRequest.Depth.DIFF));
  }

  public Result diffOf(String id) {
    return service.diffOf(caller, id, DiffRequest.to(DiffRequest.Depth.DIFF));
  }

  public Result verify(Request request, boolean all, double tolerance) {
    return service.verify(caller, request, all, tolerance);
  }

  public String request(Request request) {
    return service.request(caller, request);
  }

  public String cancel(String id) {
    return service.cancel(caller, id, null);
  }

  public List<String> clean(Duration olderThan) {
    return service.clean(caller, olderThan);
  }
}
