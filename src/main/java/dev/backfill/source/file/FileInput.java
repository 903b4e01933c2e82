package dev.backfill.source.file;

import static java.util.Objects.requireNonNull;

import dev.backfill.config.SourceSpec;
import dev.backfill.io.FileAccess;
import dev.backfill.source.Input;
import dev.backfill.source.file.FileListing.DataFile;
import dev.backfill.time.TimeColumn;
import dev.backfill.time.Window;
import dev.backfill.time.Windows;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.TreeMap;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** A fixed list of files. Their paths, sizes and modification times tell what changed. */
public final class FileInput implements Input {
  private final StructType schema;
  private final @Nullable TimeColumn time;
  private final Reader reader;
  private final boolean costly;
  private final List<DataFile> undated = new ArrayList<>();
  private final NavigableMap<Instant, List<DataFile>> dated = new TreeMap<>();
  private final FileStamps stamps;
  private final @Nullable FileListing listing;
  private final int count;
  private final long bytes;

  /** Turns some of the files into rows. */
  interface Reader {
    Dataset<Row> read(List<DataFile> files, Windows windows);

    /** See {@link Input#rowsToDigest}. */
    default Optional<Dataset<Row>> readToDigest(List<DataFile> files) {
      return Optional.empty();
    }
  }

  /** {@code listing} is given where it alone decides the files and their columns. */
  FileInput(
      @Nullable FileListing listing,
      List<DataFile> files,
      StructType schema,
      @Nullable TimeColumn time,
      Reader reader,
      boolean costly) {
    this.schema = schema;
    this.time = time;
    this.reader = reader;
    this.costly = costly;
    this.count = files.size();
    this.bytes = files.stream().mapToLong(DataFile::size).sum();
    // A TIMESTAMP folder names no single unit, so such files count as undated.
    boolean byFolder = time != null && time.kind() != TimeColumn.Kind.TIMESTAMP;
    for (DataFile file : files) {
      Optional<Window> window =
          byFolder ? requireNonNull(time).windowOf(file.folders()) : Optional.empty();
      window
          .map(unit -> dated.computeIfAbsent(unit.start(), start -> new ArrayList<>()))
          .orElse(undated)
          .add(file);
    }
    this.stamps = FileStamps.of(undated, dated);
    this.listing = listing;
  }

  /** What {@link #pin} would be now, found without Spark. */
  public static Optional<String> pinOf(SourceSpec spec, FileAccess storage) {
    FileListing now = FileListing.of(storage, spec, requireNonNull(spec.location().path()));
    return now.hasStreamLog(storage, spec) ? Optional.empty() : Optional.of(now.hash());
  }

  @Override
  public Optional<String> pin() {
    return Optional.ofNullable(listing).map(FileListing::hash);
  }

  @Override
  public StructType schema() {
    return schema;
  }

  @Override
  public @Nullable TimeColumn time() {
    return time;
  }

  @Override
  public Dataset<Row> rows(Windows windows) {
    return reader.read(filesFor(windows), windows);
  }

  @Override
  public Optional<Dataset<Row>> rowsToDigest(Windows windows) {
    return reader.readToDigest(filesFor(windows));
  }

  private List<DataFile> filesFor(Windows windows) {
    List<DataFile> files = new ArrayList<>(undated);
    windows
        .list()
        .forEach(
            window -> dated.subMap(window.start(), window.end()).values().forEach(files::addAll));
    return files;
  }

  @Override
  public String stamp(Window window) {
    return stamps.of(window);
  }

  /** A stamp of an older format ends with its colon, and does not know the folders. */
  @Override
  public boolean mayHaveChanged(String stamp, Window window) {
    return !(stamp.endsWith(":") ? stamp(window).startsWith(stamp) : stamp(window).equals(stamp));
  }

  @Override
  public boolean needsRenewal(String stamp, Window window) {
    return stamp.endsWith(":");
  }

  @Override
  public String version() {
    return count + (count == 1 ? " file" : " files");
  }

  @Override
  public boolean isLaidOutByTime() {
    return undated.isEmpty();
  }

  @Override
  public boolean isCostly() {
    return costly;
  }

  @Override
  public OptionalLong bytes() {
    return OptionalLong.of(bytes);
  }
}
