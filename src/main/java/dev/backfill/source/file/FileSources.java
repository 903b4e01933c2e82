package dev.backfill.source.file;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.backfill.api.BackfillException;
import dev.backfill.config.SourceSpec;
import dev.backfill.io.FileAccess;
import dev.backfill.rows.SafeCast;
import dev.backfill.source.Sources;
import dev.backfill.source.file.FileListing.DataFile;
import dev.backfill.source.text.TextFile;
import dev.backfill.source.text.TextReader;
import dev.backfill.source.text.TextSettings;
import dev.backfill.time.TimeColumn;
import java.net.URI;
import java.time.ZoneId;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.apache.commons.io.FilenameUtils;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** Lists a source's files, and pairs them with the reader of their format. */
public record FileSources(SparkSession spark, FileAccess storage, ZoneId zone) {

  public FileInput open(SourceSpec spec, String path) {
    FileListing all = FileListing.of(storage, spec, path);
    boolean isStreamed = all.hasStreamLog(storage, spec);
    FileListing listing = isStreamed ? committed(all, spec, path) : all;
    // The listing alone decides the rows, except under a stream's log or in the other formats,
    // whose
    // options can name further files, such as a schema.
    FileListing decisive =
        !isStreamed && spec.format().matches("csv|json|parquet|orc") ? all : null;
    if (spec.format().equals("csv") || spec.format().equals("json")) {
      return text(spec, listing, decisive);
    }
    if (SparkFiles.FORMATS.contains(spec.format())) {
      SparkFiles reader = new SparkFiles(spark, spec, listing, zone);
      return new FileInput(
          decisive,
          reader.files(),
          reader.schema(),
          Sources.timeOf(reader.schema(), spec, zone),
          reader,
          false);
    }
    // A format from elsewhere may keep its own list of files, so it is given the path.
    Dataset<Row> rows =
        Sources.wantedColumns(
            spark.read().format(spec.format()).options(spec.options()).load(path), spec);
    return new FileInput(
        null,
        listing.files(),
        rows.schema(),
        Sources.timeOf(rows.schema(), spec, zone),
        (chosen, windows) -> rows,
        false);
  }

  /** A streaming job logs the files that count, and leaves those of failed attempts beside them. */
  private FileListing committed(FileListing listing, SourceSpec spec, String path) {
    // Spark's own readers follow the log of a folder that is named as such.
    boolean asSpark =
        !spec.format().matches("csv|json")
            && new Path(path).getName().equals(listing.top().getName());
    String choice = spec.options().getOrDefault("streamLog", asSpark ? "follow" : "");

    // By name, since the log holds whole paths and the folder may have been moved.
    Set<String> logged =
        Arrays.stream(spark.read().text(listing.top().toString()).inputFiles())
            .map(file -> FilenameUtils.getName(URI.create(file).getPath()))
            .collect(toSet());
    Predicate<DataFile> isLogged = file -> logged.contains(file.path().getName());
    Optional<DataFile> stray = listing.files().stream().filter(isLogged.negate()).findFirst();
    if (stray.isPresent() && !choice.equalsIgnoreCase("follow")) {
      throw BackfillException.refused(
          "Cannot read the source " + spec.name() + ".",
          "a streaming job's _spark_metadata does not list %s, which may be a failed attempt or another job's file."
              .formatted(stray.get().path()),
          "set sources.%s.options.streamLog to follow, for the listed files alone, or to ignore, for all."
              .formatted(spec.name()));
    }
    return listing.only(isLogged);
  }

  private FileInput text(SourceSpec spec, FileListing listing, @Nullable FileListing decisive) {
    StructType schema = StructType.fromDDL(requireNonNull(spec.schema()));
    TimeColumn time = Sources.timeOf(schema, spec, zone);
    TextReader reader =
        new TextReader(
            spark,
            new TextSettings(
                spec.name(),
                spec.format().equals("json"),
                schema,
                zone,
                time == null ? null : time.columns().get(0),
                spec.timeFormat(),
                spec.dateOrder(),
                spec.decimalSeparator(),
                spec.options()));
    // A key in the source's own path is a column only if the files lack it. To find that out, they
    // are opened with every key as a folder, so that a header need not name it.
    List<TextFile> withEveryKey = textFiles(listing.withKeysOfTop(key -> true).files());
    List<DataFile> files =
        listing
            .withKeysOfTop(
                key ->
                    SafeCast.field(schema, key)
                        .filter(field -> reader.lack(withEveryKey, field.name()))
                        .isPresent())
            .files();
    return new FileInput(
        decisive,
        files,
        schema,
        time,
        (chosen, windows) -> reader.read(textFiles(chosen), windows),
        true);
  }

  private static List<TextFile> textFiles(List<DataFile> files) {
    return files.stream()
        .map(file -> new TextFile(file.path(), file.size(), file.folders()))
        .toList();
  }
}
