package dev.backfill.testing;

import dev.backfill.api.Request;
import dev.backfill.ledger.Act;
import dev.backfill.ledger.BackfillRecord;
import dev.backfill.ledger.Targets;
import dev.backfill.ledger.Transition;
import java.time.Instant;
import java.util.Map;

/** Backfills' records, for tests that need no table. */
public final class Backfills {
  private Backfills() {}

  public static Act act(Act.Kind kind) {
    return new Act(kind, "tester", Instant.EPOCH, null, null);
  }

  public static BackfillRecord draft(
      String id, BackfillRecord.Kind kind, Request.Builder request, String undoes) {
    return BackfillRecord.draft(
        id, kind, act(Act.Kind.RUN), request.build(), Map.of(), Map.of(), undoes, Targets.UNKNOWN);
  }

  public static Transition queue(String id) {
    return Transition.queue(
        draft(id, BackfillRecord.Kind.REQUEST, Request.builder().full(), null),
        act(Act.Kind.REQUEST));
  }
}
