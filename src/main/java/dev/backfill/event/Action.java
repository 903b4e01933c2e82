package dev.backfill.event;

import dev.backfill.api.Labelled;
import dev.backfill.api.Request;

/** What a command does to the tables. */
public enum Action implements Labelled {
  RUN,
  STAGE,
  PUBLISH,
  UNDO;

  public static Action of(Request request) {
    return request.stage() ? STAGE : RUN;
  }
}
