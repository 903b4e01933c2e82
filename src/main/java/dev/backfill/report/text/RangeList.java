package dev.backfill.report.text;

import dev.backfill.report.model.Ranges;
import dev.backfill.report.model.Words;
import dev.backfill.time.Partition;
import java.util.ArrayList;
import java.util.List;

/** A table's partitions sorted into kinds, one line a kind: its name, how many, and which. */
final class RangeList {
  private final Grid labels = new Grid(column -> column == 1);
  private final Grid nouns = new Grid(column -> false);
  private final List<AnsiColor> colours = new ArrayList<>();
  private final List<String> details = new ArrayList<>();

  void add(AnsiColor colour, String label, List<Partition> partitions) {
    add(colour, label, partitions, "");
  }

  void add(AnsiColor colour, String label, List<Partition> partitions, String remark) {
    if (!partitions.isEmpty()) {
      labels.row(colour, label, Words.number(partitions.size()));
      nouns.row(colour, partitions.get(0).grain().unit() + (partitions.size() == 1 ? "" : "s"));
      colours.add(colour);
      details.add(Ranges.fold(partitions) + (remark.isEmpty() ? "" : " (" + remark + ")"));
    }
  }

  void print(TextLines screen) {
    for (int i = 0; i < colours.size(); i++) {
      screen.prose(
          colours.get(i), "  " + labels.text(i) + " " + nouns.text(i) + "  ", details.get(i));
    }
  }
}
