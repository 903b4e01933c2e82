package dev.backfill.source.file;

import static java.util.Objects.requireNonNull;

import dev.backfill.api.BackfillException;
import dev.backfill.config.SourceSpec;
import dev.backfill.io.Errors;
import dev.backfill.source.file.FileListing.DataFile;
import java.io.IOException;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.api.java.function.FlatMapFunction;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.util.SerializableConfiguration;

/** The schemas of a source's Parquet or ORC files. A footer is read once, when a batch needs it. */
final class FileSchemas {
  private static final int MOST_ON_THE_DRIVER = 16;

  private final JavaSparkContext context;
  private final FooterTask task;
  private final Map<Path, FileSchema> known = new HashMap<>();

  FileSchemas(SparkSession spark, SourceSpec spec, ZoneId zone) {
    Configuration hadoop = spark.sessionState().newHadoopConf();
    spec.options().forEach(hadoop::set);
    this.context = JavaSparkContext.fromSparkContext(spark.sparkContext());
    this.task =
        new FooterTask(spec.name(), spec.format(), new SerializableConfiguration(hadoop), zone);
  }

  /** In the order of the files. */
  synchronized List<FileSchema> of(List<DataFile> files) {
    List<Path> unread =
        files.stream().map(DataFile::path).filter(path -> !known.containsKey(path)).toList();
    Iterator<FileSchema> read =
        unread.isEmpty() || (unread.size() <= MOST_ON_THE_DRIVER && !task.isOrc())
            ? task.call(unread.iterator())
            : context
                .parallelize(unread, Math.min(unread.size(), context.defaultParallelism()))
                .mapPartitions(task)
                .collect()
                .iterator();
    unread.forEach(path -> known.put(path, read.next()));
    return files.stream().map(file -> requireNonNull(known.get(file.path()))).toList();
  }

  private record FooterTask(
      String source, String format, SerializableConfiguration hadoop, ZoneId zone)
      implements FlatMapFunction<Iterator<Path>, FileSchema> {

    boolean isOrc() {
      return format.equals("orc");
    }

    @Override
    public Iterator<FileSchema> call(Iterator<Path> paths) {
      // Equal schemas become one object, which is sent and held once.
      Map<FileSchema, FileSchema> distinct = new HashMap<>();
      List<FileSchema> schemas = new ArrayList<>();
      paths.forEachRemaining(path -> schemas.add(distinct.computeIfAbsent(read(path), one -> one)));
      return schemas.iterator();
    }

    private FileSchema read(Path path) {
      try {
        return isOrc()
            ? OrcFooter.read(path, hadoop.value(), zone)
            : ParquetFooter.read(path, hadoop.value());
      } catch (IOException | RuntimeException e) {
        throw BackfillException.refused(
            "Cannot read %s as %s.".formatted(path, format),
            Errors.describe(e),
            "replace the file, or leave it out with sources.%s.options.pathGlobFilter."
                .formatted(source),
            e);
      }
    }
  }
}
