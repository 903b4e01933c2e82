package dev.backfill.ledger;

import dev.backfill.time.Grain;
import java.time.ZoneId;

/** A table, as far as the names of its partitions depend on it. */
public interface Partitioned {
  String name();

  Grain grain();

  ZoneId zone();
}
