package dev.backfill.api;

import java.util.List;
import java.util.Map;

/**
 * Why a table's numbers moved.
 *
 * @param measures absent from a plan, and where nothing was computed
 * @param skipped the partitions of the range that needed no work, by id
 * @param segments by column, with the value that moved most first
 * @param sample in a report, the rows that moved most
 */
public record Explanation(
    List<Measure> measures,
    Map<String, Impact> skipped,
    List<Segment> segments,
    List<ChangedRow> sample) {
  public static final Explanation NONE = new Explanation(List.of(), Map.of(), List.of(), List.of());

  public Explanation {
    measures = List.copyOf(measures);
    skipped = Map.copyOf(skipped);
    segments = List.copyOf(segments);
    sample = List.copyOf(sample);
  }
}
