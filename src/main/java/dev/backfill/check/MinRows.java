package dev.backfill.check;

import dev.backfill.rows.Counts;

/** A partition has at least this many rows. */
record MinRows(int least) implements Check {
  @Override
  public String name() {
    return "min-rows";
  }

  @Override
  public boolean isSet() {
    return least > 0;
  }

  @Override
  public void run(CheckRun run) {
    run.impacts()
        .forEach(
            (partition, impact) -> {
              long rows = impact.after().rows();
              if (rows < least) {
                run.fail(
                    name(),
                    partition,
                    "it would have %s, and needs %d.".formatted(Counts.rows(rows), least));
              }
            });
  }
}
