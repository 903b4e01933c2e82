package dev.backfill.source.text;

import static java.util.Objects.requireNonNull;

import dev.backfill.api.BackfillException;
import dev.backfill.time.TimeColumn;
import dev.backfill.time.TimeFormat;
import dev.backfill.time.Window;
import dev.backfill.time.Windows;
import java.io.Closeable;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.catalog.ExternalCatalogUtils;
import org.apache.spark.sql.types.DataType;
import org.jspecify.annotations.Nullable;

/** The rows of a file or a split in the schema's types, less those of other days. */
final class TypedRows implements Iterator<Row>, Closeable {
  private final TextFile file;
  private final TextSettings settings;
  private final Windows keep;
  private final String[] columns;
  private final int time;
  private final List<CellReader.Cell> readers = new ArrayList<>();
  private final @Nullable Object[] fromFolders;
  private final Records records;
  private final Runnable atEnd;
  private @Nullable Row ready;
  private boolean ended;

  /** Without a split, the whole file is read. */
  TypedRows(TextFile file, LargeFiles.@Nullable Split split, TextOpener opener, Windows keep) {
    this.file = file;
    this.settings = opener.settings();
    this.keep = keep;
    this.columns = settings.schema().fieldNames();
    this.time = settings.timeIndex();
    this.fromFolders = new Object[columns.length];
    ColumnConventions conventions = new ColumnConventions(file, opener);
    for (int i = 0; i < columns.length; i++) {
      int column = i;
      DataType type = settings.schema().fields()[i].dataType();
      readers.add(
          new CellReader(
                  settings, () -> conventions.of(column), i == time ? settings.timeFormat() : null)
              .readerOf(type));
      fromFolders[i] = folderValue(columns[i], type, i == time);
    }
    this.records = split == null ? opener.records(file) : opener.records(file, split);
    // Hadoop's line reader goes past the listed size if the file grows while it is read.
    this.atEnd = split == null ? this::close : () -> opener.requireUnchanged(file);
  }

  @Override
  public boolean hasNext() {
    while (ready == null && !ended) {
      @Nullable Object[] cells = records.next();
      if (cells != null) {
        ready = rowOf(cells);
      } else {
        ended = true;
        atEnd.run();
        if (records.aboveHeader().stream().anyMatch(this::isData)) {
          throw file.fault(
              "there are rows of data above its header.", "move the header to the top.");
        }
      }
    }
    return ready != null;
  }

  @Override
  public Row next() {
    if (!hasNext()) {
      throw new NoSuchElementException();
    }
    Row row = requireNonNull(ready);
    ready = null;
    return row;
  }

  @Override
  public void close() {
    records.close();
  }

  /** Null for a row of another day. */
  private @Nullable Row rowOf(@Nullable Object[] cells) {
    Object when = time < 0 ? null : value(cells, time);
    if (when != null && isOutside(when)) {
      return null;
    }
    @Nullable Object[] row = new Object[cells.length];
    for (int i = 0; i < row.length; i++) {
      try {
        row[i] = i == time ? when : value(cells, i);
      } catch (BackfillException e) {
        // A row with no time is only counted, so its other values do not matter.
        if (time < 0 || (when != null && !isTextOutside(when))) {
          throw e;
        }
        if (when != null) {
          return null;
        }
      }
    }
    return SparkValues.rowOf(row);
  }

  private @Nullable Object value(@Nullable Object[] cells, int column) {
    Object cell = cells[column];
    Object inFolder = fromFolders[column];
    if (cell == null) {
      return inFolder;
    }
    try {
      Object value = readers.get(column).read(cell);
      if (inFolder != null && value != null && !inFolder.equals(value)) {
        throw new BadValue(
            "is not the " + inFolder + " that its folder says",
            "move the row, or rename the folder or the column");
      }
      return value == null ? inFolder : value;
    } catch (BadValue e) {
      throw file.fault(
          records.line(),
          "in the column %s, %s %s."
              .formatted(columns[column], TextFile.shown(CellReader.textOf(cell)), e.flaw()),
          e.fix() + ".");
    }
  }

  private boolean isOutside(Object when) {
    ZoneId zone = settings.zone();
    if (when instanceof LocalDate day) {
      return !keep.overlaps(
          new Window(
              day.atStartOfDay(zone).toInstant(), day.plusDays(1).atStartOfDay(zone).toInstant()));
    }
    return when instanceof LocalDateTime local
        ? !keep.contains(local.atZone(zone).toInstant())
        : when instanceof Instant instant && !keep.contains(instant);
  }

  /**
   * A time held as text or an integer is slow to parse, so that is done only for a row with a bad
   * value.
   */
  private boolean isTextOutside(Object when) {
    String format = settings.timeFormat();
    return format != null
        && (when instanceof String || when instanceof Number)
        && new TimeColumn(
                List.of("time"), TimeColumn.Kind.TEXT, new TimeFormat(format), settings.zone())
            .windowOf(Map.of("time", when.toString()))
            .filter(window -> !keep.overlaps(window))
            .isPresent();
  }

  /**
   * Whether a row above the header is data. A title leaves most cells empty, and a row of headings
   * has words where numbers and dates belong.
   */
  private boolean isData(@Nullable Object[] cells) {
    try {
      List<Object> values =
          IntStream.range(0, cells.length)
              .mapToObj(i -> readers.get(i).read(cells[i]))
              .filter(Objects::nonNull)
              .toList();
      return values.size() * 2 > cells.length
          && values.stream().anyMatch(value -> !(value instanceof String));
    } catch (BadValue e) {
      return false;
    }
  }

  private @Nullable Object folderValue(String column, DataType type, boolean isTime) {
    String text = file.folders().get(column.toLowerCase(Locale.ROOT));
    if (text == null
        || text.isEmpty()
        || text.equals(ExternalCatalogUtils.DEFAULT_PARTITION_NAME())) {
      return null;
    }
    try {
      return new CellReader(
              settings.forFolders(),
              Set::of,
              isTime && !text.matches("\\d{4}-\\d\\d-\\d\\d") ? settings.timeFormat() : null)
          .readerOf(type)
          .read(text);
    } catch (BadValue e) {
      throw file.fault(
          "in the name of its folder %s, %s %s.".formatted(column, TextFile.shown(text), e.flaw()),
          "rename the folder, or correct " + settings.key("schema") + ".");
    }
  }
}
