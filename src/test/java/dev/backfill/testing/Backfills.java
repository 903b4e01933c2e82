package dev.backfill.testing;

import dev.backfill.api.Request;
import dev.backfill.ledger.Act;
import dev.backfill.ledger.Header;
import dev.backfill.ledger.Setup;
import dev.backfill.ledger.Transition;
import java.time.Instant;
import java.util.Map;

/** Backfills' records, for tests that need no table. */
public final class Backfills {
  private Backfills() {}

  public static Act act(Act.Kind kind) {
    return new Act(kind, "tester", Instant.EPOCH, null, null);
  }

  public static Header draft(String id, Header.Kind kind, Request.Builder request, String undoes) {
    return Header.draft(
        id, kind, act(Act.Kind.RUN), request.build(), Map.of(), Map.of(), undoes, Setup.UNKNOWN);
  }

  public static Transition queue(String id) {
    return Transition.queue(
        draft(id, Header.Kind.REQUEST, Request.builder().full(), null), act(Act.Kind.REQUEST));
  }
}
