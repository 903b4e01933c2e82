package dev.backfill.api;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Which partitions a backfill takes; the parts are intersected. Dates are as typed: a day, a month
 * or an hour.
 *
 * @param end included
 * @param affectedBy an input, a colon and a condition on its rows
 * @param tables empty for all; {@code +name} takes the tables upstream of it too
 * @param downstream whether the tables that read them follow
 * @param where for a partial backfill, a condition on the table's columns: only those rows change
 * @param columns for a partial backfill, the only columns that change
 * @param latest the snapshots whose newest capture the partitions are to see from now on
 * @param changed only the tables whose logic is not the one on record for these dates
 */
public record Selection(
    @Nullable String start,
    @Nullable String end,
    List<String> dates,
    List<String> exclude,
    boolean full,
    @Nullable String affectedBy,
    List<String> tables,
    boolean downstream,
    @Nullable String where,
    List<String> columns,
    List<String> latest,
    boolean changed) {
  /** No selection: what the schedule has due. */
  public static final Selection SCHEDULED =
      new Selection(
          null, null, List.of(), List.of(), false, null, List.of(), true, null, List.of(),
          List.of(), false);

  public Selection {
    dates = List.copyOf(dates);
    exclude = List.copyOf(exclude);
    tables = List.copyOf(tables);
    columns = List.copyOf(columns);
    latest = latest.stream().map(name -> name.toLowerCase(Locale.ROOT)).toList();
    if (changed && start == null && dates.isEmpty() && !full && affectedBy == null) {
      throw BackfillException.refused(
          "Cannot use --changed.",
          "it chooses tables, and the selection has no dates.",
          "add --start, --dates or --full.");
    }
    if ((where != null || !columns.isEmpty())
        && (tables.size() != 1 || tables.get(0).startsWith("+"))) {
      throw BackfillException.refused(
          "Cannot use " + (where != null ? "--where" : "--columns") + ".",
          "a partial backfill changes part of one table.",
          "name that table, and only that one, with --table; those downstream follow in full.");
    }
  }

  /** The same dates of other tables. */
  public Selection of(List<String> names) {
    return new Selection(
        start,
        end,
        dates,
        exclude,
        full,
        affectedBy,
        names,
        downstream,
        where,
        columns,
        latest,
        false);
  }

  public boolean isPartial() {
    return where != null || !columns.isEmpty();
  }

  /** The flags that limit the change to a part of this table, if there are any. */
  public Optional<String> partOf(String table) {
    return isPartial() && tables.get(0).equalsIgnoreCase(table)
        ? Optional.of(
            new Selection(
                    null, null, List.of(), List.of(), false, null, tables, true, where, columns,
                    List.of(), false)
                .asFlags()
                .replaceFirst("^--table \\S+ ", ""))
        : Optional.empty();
  }

  public boolean isScheduled() {
    return start == null && end == null && dates.isEmpty() && !full && affectedBy == null;
  }

  /** {@code --full} with nothing that narrows it, which may rebuild a table under a new schema. */
  public boolean isEverything() {
    return full
        && start == null
        && end == null
        && dates.isEmpty()
        && exclude.isEmpty()
        && affectedBy == null
        && !isPartial();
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
    flag.accept("--where", where);
    flag.accept("--columns", String.join(",", columns));
    flag.accept("--latest", String.join(",", latest));
    if (changed) {
      flags.add("--changed");
    }
    if (!downstream) {
      flags.add("--no-downstream");
    }
    return String.join(" ", flags);
  }
}
