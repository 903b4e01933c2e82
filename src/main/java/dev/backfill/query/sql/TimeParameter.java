package dev.backfill.query.sql;

import dev.backfill.query.catalyst.CatalystNode;
import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/** The parameters whose value depends on the partition. */
public enum TimeParameter {
  PARTITION,
  WINDOW_START,
  WINDOW_END;

  private static final String MARK = "backfill left a parameter unlabelled: ";

  /** What follows the colon. */
  public String word() {
    return name().toLowerCase(Locale.ROOT);
  }

  public Object valueFor(Partition partition) {
    if (this == WINDOW_END) {
      return partition.window().end();
    }
    return isDate(partition.grain()) ? partition.start().toLocalDate() : partition.window().start();
  }

  /**
   * SQL of the parameter's type that has no value. Spark cannot fold it into a constant, and
   * refuses it where only a constant will do.
   */
  public String standInSql(Grain grain) {
    return " CAST(raise_error('%s') AS %s) "
        .formatted(MARK + word(), isDate(grain) ? "DATE" : "TIMESTAMP");
  }

  /** The parameter whose stand-in this expression is. */
  public static Optional<TimeParameter> at(CatalystNode node) {
    // The user's own raise_error may have a stand-in inside its message.
    if (!node.is("Cast") || !node.child().is("RaiseError") || node.find("RaiseError").count() > 1) {
      return Optional.empty();
    }
    return node.tree().stream()
        .filter(TimeParameter::isMark)
        .flatMap(
            mark -> Stream.of(values()).filter(one -> mark.toString().equals(MARK + one.word())))
        .findFirst();
  }

  /** Whether it is the text inside a stand-in, or a name that Spark made of one. */
  public static boolean isMark(CatalystNode node) {
    return node.is("Literal") && node.toString().contains(MARK);
  }

  private boolean isDate(Grain grain) {
    return this == PARTITION && grain != Grain.HOUR;
  }
}
