package dev.backfill.report;

import dev.backfill.time.Partition;
import java.util.ArrayList;
import java.util.List;

/** A table's partitions sorted into kinds, one line a kind: its name, how many, and which. */
final class RangeList {
  private final Grid labels = new Grid(column -> column == 1);
  private final Grid nouns = new Grid(column -> false);
  private final List<AnsiColor> inks = new ArrayList<>();
  private final List<String> details = new ArrayList<>();

  void add(AnsiColor ink, String label, List<Partition> partitions) {
    add(ink, label, partitions, "");
  }

  void add(AnsiColor ink, String label, List<Partition> partitions, String remark) {
    if (!partitions.isEmpty()) {
      labels.row(ink, label, Words.number(partitions.size()));
      nouns.row(ink, partitions.get(0).grain().unit() + (partitions.size() == 1 ? "" : "s"));
      inks.add(ink);
      details.add(Ranges.fold(partitions) + (remark.isEmpty() ? "" : " (" + remark + ")"));
    }
  }

  void print(TextLines screen) {
    for (int i = 0; i < inks.size(); i++) {
      screen.prose(inks.get(i), "  " + labels.text(i) + " " + nouns.text(i) + "  ", details.get(i));
    }
  }
}
