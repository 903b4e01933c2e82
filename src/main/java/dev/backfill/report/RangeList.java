package dev.backfill.report;

import dev.backfill.time.Partition;
import java.util.ArrayList;
import java.util.List;

/** A table's partitions sorted into kinds, one line a kind: its name, how many, and which. */
final class RangeList {
  private final Grid labels = new Grid(column -> column == 1);
  private final List<Ink> inks = new ArrayList<>();
  private final List<String> details = new ArrayList<>();

  void add(Ink ink, String label, List<Partition> partitions) {
    add(ink, label, partitions, "");
  }

  void add(Ink ink, String label, List<Partition> partitions, String remark) {
    if (!partitions.isEmpty()) {
      int count = partitions.size();
      // The space stands in for the plural's s, so that digits line up.
      labels.row(ink, label, partitions.get(0).grain().count(count) + (count == 1 ? " " : ""));
      inks.add(ink);
      details.add(Ranges.fold(partitions) + (remark.isEmpty() ? "" : " (" + remark + ")"));
    }
  }

  void print(Screen screen) {
    for (int i = 0; i < inks.size(); i++) {
      screen.prose(inks.get(i), "  " + labels.text(i) + "  ", details.get(i));
    }
  }
}
