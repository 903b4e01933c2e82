package dev.backfill.event;

/** A batch's steps, in order. A crash after any of them is safe. */
public enum Step {
  CLAIMED,
  COMPUTED,
  CHECKED,
  BACKED_UP,
  COMMITTED,
  RECORDED
}
