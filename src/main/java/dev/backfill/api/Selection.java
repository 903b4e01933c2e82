package dev.backfill.api;

import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Which partitions a backfill takes; the parts are intersected. Dates are as typed: a day, a month
 * or an hour.
 *
 * @param end included
 * @param affectedBy an input, a colon and a condition on its rows
 * @param tables empty for all
 * @param downstream whether the tables that read them follow
 */
public record Selection(
    @Nullable String start,
    @Nullable String end,
    List<String> dates,
    List<String> exclude,
    boolean full,
    @Nullable String affectedBy,
    List<String> tables,
    boolean downstream) {
  /** No selection: what the schedule has due. */
  public static final Selection SCHEDULED =
      new Selection(null, null, List.of(), List.of(), false, null, List.of(), true);

  public Selection {
    dates = List.copyOf(dates);
    exclude = List.copyOf(exclude);
    tables = List.copyOf(tables);
  }

  public boolean isScheduled() {
    return start == null && end == null && dates.isEmpty() && !full && affectedBy == null;
  }

  /**
   * {@code --full} with nothing that narrows it in time, which may rebuild a table under a new
   * schema.
   */
  public boolean isEverything() {
    return full
        && start == null
        && end == null
        && dates.isEmpty()
        && exclude.isEmpty()
        && affectedBy == null;
  }

  /** As the command line spells it. */
  public String asFlags() {
    List<String> flags = new ArrayList<>();
    BiConsumer<String, @Nullable String> flag =
        (name, value) -> {
          if (value != null && !value.isEmpty()) {
            flags.add(
                name
                    + " "
                    + (value.matches("[\\w,:+./-]+")
                        ? value
                        : "'" + value.replace("'", "'\\''") + "'"));
          }
        };
    if (full) {
      flags.add("--full");
    }
    flag.accept("--start", start);
    flag.accept("--end", end);
    flag.accept("--dates", String.join(",", dates));
    flag.accept("--affected-by", affectedBy);
    flag.accept("--exclude", String.join(",", exclude));
    tables.forEach(table -> flag.accept("--table", table));
    if (!downstream) {
      flags.add("--no-downstream");
    }
    return String.join(" ", flags);
  }
}
