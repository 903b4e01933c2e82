package dev.backfill.report.model;

import dev.backfill.api.Labelled;
import dev.backfill.api.PartitionResult;
import dev.backfill.api.TableResult;
import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import dev.backfill.time.Window;
import java.time.LocalDate;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.Predicate;

/** Partitions by their ids, with neighbours folded into ranges. */
public final class Ranges {
  private static final int SPELLED_OUT = 4;

  private Ranges() {}

  public static Grain grainOf(TableResult table) {
    return Labelled.find(Grain.class, table.grain()).orElseThrow();
  }

  public static String unitOf(TableResult table) {
    return grainOf(table).unit();
  }

  /**
   * The partition with this id. A result does not carry its zone; the wall clock and an hour's
   * offset are enough to tell neighbours.
   */
  public static Partition partition(Grain grain, String id) {
    return new Partition(
        grain,
        grain == Grain.NONE
            ? Window.DAWN.atZone(ZoneOffset.UTC)
            : id.contains("T")
                ? OffsetDateTime.parse(id).toZonedDateTime()
                : LocalDate.parse(id).atStartOfDay(ZoneOffset.UTC));
  }

  /** The table's partitions that pass the test. */
  public static List<Partition> partitions(TableResult table, Predicate<PartitionResult> wanted) {
    Grain grain = grainOf(table);
    return table.partitions().stream()
        .filter(wanted)
        .map(one -> partition(grain, one.partition()))
        .toList();
  }

  public static String fold(List<Partition> partitions) {
    return fold(partitions, Partition::id, "..");
  }

  /**
   * Takes partitions oldest first. Of many ranges it names the first ones and the last, so the
   * extent shows.
   */
  public static String fold(
      List<Partition> partitions, Function<Partition, String> name, String to) {
    List<String> ranges = each(partitions, name, to);
    if (ranges.size() <= SPELLED_OUT) {
      return String.join(", ", ranges);
    }
    return "%s, %s, (%s), %s"
        .formatted(
            ranges.get(0),
            ranges.get(1),
            Words.count(ranges.size() - 3, "more range"),
            ranges.get(ranges.size() - 1));
  }

  /** For a page: "2024-01-01 to 2024-01-05, 2024-01-09". */
  public static String inWords(List<Partition> partitions) {
    return fold(partitions, Partition::id, " to ");
  }

  /** Every range, however many there are. */
  public static List<String> each(
      List<Partition> partitions, Function<Partition, String> name, String to) {
    List<String> ranges = new ArrayList<>();
    int first = 0;
    for (int i = 0; i < partitions.size(); i++) {
      if (i + 1 == partitions.size()
          || !partitions.get(i).end().isEqual(partitions.get(i + 1).start())) {
        ranges.add(
            (first == i ? "" : name.apply(partitions.get(first)) + to)
                + name.apply(partitions.get(i)));
        first = i + 1;
      }
    }
    return ranges;
  }
}
