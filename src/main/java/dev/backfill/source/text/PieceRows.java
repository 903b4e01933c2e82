package dev.backfill.source.text;

import dev.backfill.api.BackfillException;
import dev.backfill.time.TimeColumn;
import dev.backfill.time.TimeFormat;
import dev.backfill.time.Window;
import dev.backfill.time.Windows;
import java.io.Closeable;
import java.io.IOException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.spark.sql.types.DataType;
import org.jspecify.annotations.Nullable;

/** The typed rows of one piece, less those of other days. */
final class PieceRows implements Closeable {
  private static final String NULL_FOLDER = "__HIVE_DEFAULT_PARTITION__";

  private final Piece piece;
  private final TextSettings settings;
  private final Windows keep;
  private final String[] columns;
  private final int time;
  private final List<CellReader.Cell> readers = new ArrayList<>();
  private final @Nullable Object[] fromFolders;
  private final Records records;

  PieceRows(Piece piece, PieceOpener opener, TextSettings settings, Windows keep)
      throws IOException {
    this.piece = piece;
    this.settings = settings;
    this.keep = keep;
    this.columns = settings.schema().fieldNames();
    this.time = settings.timeIndex();
    this.fromFolders = new Object[columns.length];
    ColumnConventions habits = new ColumnConventions(piece, opener, settings);
    for (int i = 0; i < columns.length; i++) {
      int column = i;
      DataType type = settings.schema().fields()[i].dataType();
      readers.add(
          new CellReader(
                  settings, () -> habits.of(column), i == time ? settings.timeFormat() : null)
              .readerOf(type));
      fromFolders[i] = folderValue(columns[i], type, i == time, piece, settings);
    }
    this.records = opener.records(piece);
  }

  /** Null at the end. */
  @Nullable Object @Nullable [] next() throws IOException {
    for (@Nullable Object[] cells = records.next(); cells != null; cells = records.next()) {
      Object when = time < 0 ? null : value(cells, time);
      if (when == null || !isOutside(when)) {
        @Nullable Object[] row = rowOf(cells, when);
        if (row != null) {
          return row;
        }
      }
    }
    if (records.aboveHeader().stream().anyMatch(this::isData)) {
      throw piece.fault("there are rows of data above its header.", "move the header to the top.");
    }
    return null;
  }

  @Override
  public void close() throws IOException {
    records.close();
  }

  private @Nullable Object @Nullable [] rowOf(@Nullable Object[] cells, @Nullable Object when) {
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
    return row;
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
      throw piece.fault(
          records.line(),
          "in the column %s, %s %s."
              .formatted(columns[column], Piece.shown(CellReader.textOf(cell)), e.flaw()),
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

  /** A time held as text or an integer is slow to read, so it is read only to excuse a fault. */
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
   * A title leaves most cells empty, and a row of headings has words where numbers and dates
   * belong.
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

  private static @Nullable Object folderValue(
      String column, DataType type, boolean isTime, Piece piece, TextSettings settings) {
    String text = piece.folders().get(column.toLowerCase(Locale.ROOT));
    if (text == null || text.isEmpty() || text.equals(NULL_FOLDER)) {
      return null;
    }
    try {
      return new CellReader(
              settings.forFolders(),
              () -> Set.of(),
              isTime && !text.matches("\\d{4}-\\d\\d-\\d\\d") ? settings.timeFormat() : null)
          .readerOf(type)
          .read(text);
    } catch (BadValue e) {
      throw piece.fault(
          "in the name of its folder %s, %s %s.".formatted(column, Piece.shown(text), e.flaw()),
          "rename the folder, or correct " + settings.key("schema") + ".");
    }
  }
}
