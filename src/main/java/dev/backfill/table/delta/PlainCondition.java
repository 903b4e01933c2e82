package dev.backfill.table.delta;

import dev.backfill.api.BackfillException;
import dev.backfill.rows.Layout;
import dev.backfill.time.Sql;
import dev.backfill.time.TimeColumn;
import dev.backfill.time.Windows;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.zone.ZoneOffsetTransition;

/**
 * Partitions as comparisons of the bare column, which is all that Spark hands to a catalog's table.
 */
final class PlainCondition {
  private PlainCondition() {}

  static boolean existsFor(TimeColumn time) {
    return time.format() == null || time.sortsAsText();
  }

  /** {@code writers} is the zone of the commit's session. */
  static String of(Layout layout, Windows windows, ZoneId writers) {
    TimeColumn time = layout.time();
    if (time == null || time.kind() == TimeColumn.Kind.DATE) {
      return layout.withinSql(windows);
    }
    return Sql.anyOf(
        windows.list().stream()
            .map(
                window ->
                    "%1$s >= %2$s AND %1$s < %3$s"
                        .formatted(
                            time.nameSql(),
                            literal(time, window.start(), writers, layout),
                            literal(time, window.end(), writers, layout)))
            .toList());
  }

  private static String literal(TimeColumn time, Instant bound, ZoneId writers, Layout layout) {
    if (time.kind() == TimeColumn.Kind.LOCAL_TIMESTAMP) {
      // A time that clocks skip counts to what follows the jump.
      ZoneOffsetTransition jump = time.zone().getRules().nextTransition(bound.minusSeconds(1));
      LocalDateTime local =
          jump != null && jump.isGap() && jump.getInstant().equals(bound)
              ? jump.getDateTimeBefore()
              : LocalDateTime.ofInstant(bound, time.zone());
      return "TIMESTAMP_NTZ '" + local + "'";
    }
    if (time.kind() != TimeColumn.Kind.TIMESTAMP) {
      return time.literalSql(bound);
    }
    // Delta passes the bound through its local time, and so would move it by an hour.
    if (!bound.atZone(writers).withEarlierOffsetAtOverlap().toInstant().equals(bound)) {
      throw BackfillException.refused(
          "Cannot write " + layout.table() + " through its catalog.",
          "a batch starts or ends at %s, in the hour that clocks repeat in %s."
              .formatted(bound, writers),
          "select the hours around it too, and raise --batch-size so that they are written together.");
    }
    return "TIMESTAMP '" + bound + "'";
  }
}
