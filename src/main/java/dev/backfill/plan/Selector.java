package dev.backfill.plan;

import static java.util.Objects.requireNonNull;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Selection;
import dev.backfill.time.Dates;
import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import dev.backfill.time.Window;
import dev.backfill.time.Windows;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Turns typed dates and flags into each table's partitions. */
final class Selector {
  static final int MOST_PARTITIONS = 1_000_000;

  private final List<TableModel> tables;
  private final Observations observed;
  private final Instant now;
  private final ZoneId zone;
  private final Selection selection;
  private final List<String> notes;
  private final Set<String> named;

  Selector(
      List<TableModel> tables,
      ZoneId zone,
      Observations observed,
      Instant now,
      Selection selection,
      List<String> notes) {
    this.tables = tables;
    this.observed = observed;
    this.now = now;
    this.zone = zone;
    this.selection = selection;
    this.notes = notes;
    this.named = Lineage.named(tables, selection);
  }

  List<TableModel> chosenTables() {
    return tables.stream().filter(table -> named.contains(table.name())).toList();
  }

  /** The dates that were typed; all of time if there are none. */
  Windows typedDates() {
    return typedDates(selection, zone);
  }

  static Windows typedDates(Selection selection, ZoneId zone) {
    Instant from =
        selection.start() == null
            ? Window.DAWN
            : Dates.parse(selection.start(), zone, "--start").start();
    Instant until =
        selection.end() == null ? Window.DUSK : Dates.parse(selection.end(), zone, "--end").end();
    return Windows.of(List.of(new Window(from, Collections.max(List.of(from, until)))))
        .intersect(
            selection.dates().isEmpty() ? Windows.ALL : dates(selection.dates(), "--dates", zone));
  }

  Windows excluded() {
    return dates(selection.exclude(), "--exclude", zone);
  }

  Map<String, NavigableSet<Partition>> select() {
    Window start = selection.start() == null ? null : begun(selection.start(), "--start");
    Window end = selection.end() == null ? null : begun(selection.end(), "--end");
    if (start != null && end != null && !start.start().isBefore(end.end())) {
      throw BackfillException.refused(
          "Cannot select %s to %s.".formatted(selection.start(), selection.end()),
          "--start is after --end.",
          "swap them; both are included.");
    }
    if (start == null
        && !selection.full()
        && selection.dates().isEmpty()
        && selection.affectedBy() == null) {
      throw BackfillException.refused(
          "Cannot select up to " + selection.end() + ".",
          "the range has no start.",
          "add --start, or --full to begin at the first timestamp.");
    }
    selection.dates().forEach(date -> begun(date, "--dates"));
    Windows dates =
        selection.dates().isEmpty() ? Windows.ALL : dates(selection.dates(), "--dates", zone);
    Windows excluded = excluded();
    Affected affected = affected();

    Map<String, NavigableSet<Partition>> selected = new HashMap<>();
    for (TableModel table : chosenTables()) {
      if (table.isWhole()) {
        Windows wanted = affected == null ? Windows.ALL : affected.readersIn(table);
        selected.put(
            table.name(),
            table.partitionsIn(wanted).collect(Collectors.toCollection(TreeSet::new)));
        continue;
      }
      Instant from =
          start != null ? start.start() : selection.full() ? firstTimestamp(table) : Window.DAWN;
      Instant until =
          end != null
              ? end.end()
              : selection.dates().isEmpty()
                  ? defaultEnd(table)
                  : table.partitionAt(now).end().toInstant();
      Windows typed =
          from.isBefore(until)
              ? dates.intersect(Windows.of(List.of(new Window(from, until))))
              : Windows.NONE;
      Windows wanted = affected == null ? typed : typed.intersect(affected.readersIn(table));
      requireModest(table, wanted);
      NavigableSet<Partition> partitions =
          table
              .partitionsIn(wanted)
              .filter(
                  partition ->
                      table.admits(partition, now) && !excluded.overlaps(partition.window()))
              .collect(Collectors.toCollection(TreeSet::new));
      noteAdjustments(
          table, wanted, partitions, start != null || end != null || !selection.dates().isEmpty());
      selected.put(table.name(), partitions);
    }
    addUpstream(selected, excluded);
    if (!selected.isEmpty() && selected.values().stream().allMatch(Set::isEmpty)) {
      throw BackfillException.refused(
          "Cannot run " + selection.asFlags() + ".",
          "no partition is selected: the flags are intersected, nothing before first-partition is planned, and without --end the range stops at the last closed partition.",
          "widen the selection.");
    }
    return selected;
  }

  /** For {@code +name}: what the selected partitions read, also beyond the selection's dates. */
  private void addUpstream(Map<String, NavigableSet<Partition>> selected, Windows excluded) {
    Set<String> readers =
        selection.tables().stream()
            .filter(name -> name.startsWith("+"))
            .map(Lineage::nameIn)
            .collect(Collectors.toCollection(HashSet::new));
    Map<String, Windows> read = new HashMap<>();
    for (int i = tables.size() - 1; i >= 0; i--) {
      TableModel table = tables.get(i);
      if (readers.contains(table.name())) {
        NavigableSet<Partition> partitions = requireNonNull(selected.get(table.name()));
        table
            .partitionsIn(read.getOrDefault(table.name(), Windows.NONE))
            .filter(
                partition ->
                    table.admits(partition, now)
                        && partition.isClosedAt(now)
                        && !partition.touches(excluded))
            .forEach(partitions::add);
        for (InputModel input : table.tableInputs()) {
          readers.add(input.name());
          // A whole table's window would be all of time.
          List<Window> windows =
              table.isWhole() ? List.of() : partitions.stream().map(input::nearWindowOf).toList();
          read.merge(input.name(), Windows.of(windows), Windows::plus);
        }
      }
    }
  }

  /** The rows that {@code --affected-by} matches. */
  private final class Affected {
    private final String input;
    private final Windows times;

    Affected(String input, Windows times) {
      this.input = input;
      this.times = times;
    }

    Windows readersIn(TableModel table) {
      return table.inputs().stream()
          .filter(read -> read.name().equals(input) && read.role() != InputModel.Role.SELF)
          .findFirst()
          .map(
              read ->
                  Windows.covering(
                      Lineage.readers(
                          table,
                          read,
                          times,
                          () ->
                              new Window(
                                  Collections.min(List.of(firstTimestamp(table), now)), now))))
          .orElse(Windows.NONE);
    }
  }

  private @Nullable Affected affected() {
    String text = selection.affectedBy();
    if (text == null) {
      return null;
    }
    int colon = text.indexOf(':');
    String input = text.substring(0, Math.max(colon, 0)).strip().toLowerCase(Locale.ROOT);
    Set<String> inputs =
        chosenTables().stream()
            .flatMap(table -> table.inputs().stream())
            .map(InputModel::name)
            .collect(Collectors.toCollection(TreeSet::new));
    if (!inputs.contains(input)) {
      throw BackfillException.refused(
          "Cannot read --affected-by \"" + text + "\".",
          "it does not start with an input of the selected tables and a colon.",
          "write \"INPUT: condition\", with one of: " + String.join(", ", inputs) + ".");
    }
    return new Affected(input, observed.matching(input, text.substring(colon + 1)));
  }

  /**
   * The end of the last closed partition; {@code --full} also takes an open one that is already
   * stored.
   */
  private Instant defaultEnd(TableModel table) {
    Window current = table.partitionAt(now).window();
    return selection.full()
            && observed.storedExtent(table.name()).filter(current::overlaps).isPresent()
        ? current.end()
        : current.start();
  }

  private Instant firstTimestamp(TableModel table) {
    Instant configured = table.spec().firstPartition();
    if (configured != null) {
      return configured;
    }
    Stream<Instant> ofInputs =
        table.inputs().stream()
            .filter(InputModel::isWindowed)
            .flatMap(
                input ->
                    switch (input.role()) {
                      case SOURCE -> observed.firstTimestamp(input.name()).stream();
                      case UPSTREAM ->
                          tables.stream()
                              .filter(other -> other.name().equals(input.name()))
                              .map(this::firstTimestamp);
                      case SELF -> Stream.empty();
                    });
    return Stream.concat(ofInputs, observed.storedExtent(table.name()).map(Window::start).stream())
        .min(Comparator.naturalOrder())
        .map(first -> table.partitionAt(first).start().toInstant())
        .orElseThrow(
            () ->
                BackfillException.refused(
                    "Cannot tell where " + table.name() + " begins.",
                    "no input of it has a row with a time.",
                    "set first-partition, or pass --start."));
  }

  private void noteAdjustments(
      TableModel table, Windows wanted, NavigableSet<Partition> partitions, boolean typedDates) {
    List<Partition> cut =
        partitions.stream().filter(partition -> !wanted.covers(partition.window())).toList();
    if (typedDates && !cut.isEmpty()) {
      notes.add(
          "%s: the selection is widened to whole %ss (%s)."
              .formatted(table.name(), table.grain().label(), Partition.fold(cut)));
    }
    Instant first = table.spec().firstPartition();
    if (first != null
        && wanted.overlaps(new Window(Window.DAWN, table.partitionAt(first).start().toInstant()))) {
      notes.add(
          "%s: nothing before its first-partition, %s, is planned."
              .formatted(table.name(), table.partitionAt(first)));
    }
  }

  static void requireModest(TableModel table, Windows wanted) {
    long hours =
        wanted.list().stream()
            .mapToLong(window -> Duration.between(window.start(), window.end()).toHours())
            .sum();
    long count = table.grain() == Grain.HOUR ? hours : table.grain() == Grain.DAY ? hours / 24 : 0;
    if (count > MOST_PARTITIONS) {
      throw BackfillException.refused(
          "Cannot plan " + table.grain().count(count) + " of " + table.name() + ".",
          "the limit is 1,000,000 partitions.",
          "check the dates, or split the range.");
    }
  }

  private Window begun(String text, String flag) {
    Window window = Dates.parse(text, zone, flag);
    if (window.start().isAfter(now)) {
      throw BackfillException.refused(
          "Cannot select %s %s.".formatted(flag, text),
          "it is in the future: today is %s in %s.".formatted(now.atZone(zone).toLocalDate(), zone),
          "choose today or earlier.");
    }
    return window;
  }

  static Windows dates(List<String> texts, String flag, ZoneId zone) {
    return Windows.of(texts.stream().map(text -> Dates.parse(text, zone, flag)).toList());
  }
}
