package dev.backfill.config;

import com.typesafe.config.ConfigObject;
import dev.backfill.api.Labelled;
import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import dev.backfill.time.Reach;
import dev.backfill.time.Window;
import java.time.Instant;
import java.time.ZoneId;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * When a table's partitions freeze.
 *
 * @param through if given, those that end by then are frozen, and no others
 */
public record Freeze(Grain period, Reach after, @Nullable Instant through) {

  public boolean covers(Partition partition, Instant now) {
    if (through != null) {
      return !partition.end().toInstant().isAfter(through);
    }
    Partition whole =
        Partition.containing(partition.start().toInstant(), period, partition.start().getZone());
    return !after.after(whole.end()).isAfter(now);
  }

  /**
   * The table's own {@code freeze}, or else the pipeline's. A whole table has no period to freeze.
   */
  static @Nullable Freeze in(Section root, Section table, Grain grain, ZoneId zone) {
    Section owner = table.has("freeze") ? table : root;
    if (grain == Grain.NONE || !owner.has("freeze")) {
      return null;
    }
    if (!(owner.value("freeze") instanceof ConfigObject)) {
      owner.parsed(
          "freeze",
          word -> Optional.of(word).filter(off -> off.matches("(?i)off|false|no")),
          "off, or a block such as { period = month, after = 5d }");
      return null;
    }
    Section block = owner.section("freeze").allowing(KnownKeys.FREEZE);
    if (block.keys().isEmpty()) {
      owner.problem(
          "freeze", "needs period, after or through, as in { period = month, after = 5d }");
    }
    if (block.has("through")) {
      block.forbid("cannot be given beside through; keep one", "period", "after");
    }
    Grain period =
        block
            .word("period", List.of("hour", "day", "week", "month", "quarter", "year"))
            .flatMap(word -> Labelled.find(Grain.class, word))
            .orElse(grain);
    if (!grain.nestsIn(period)) {
      block.problem(
          "period",
          "is %s, which does not hold whole %ss of the table %s; give that table a freeze of its own, such as { period = %s }, or freeze = off"
              .formatted(period.label(), grain.label(), table.name(), grain.label()));
    }
    return new Freeze(
        period,
        block.duration("after").orElse(Reach.NONE),
        block.date("through", zone).map(Window::end).orElse(null));
  }
}
