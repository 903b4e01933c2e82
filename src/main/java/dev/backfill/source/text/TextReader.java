package dev.backfill.source.text;

import dev.backfill.time.Window;
import dev.backfill.time.Windows;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import org.apache.commons.io.IOUtils;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.api.java.function.FlatMapFunction;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.util.SerializableConfiguration;
import org.apache.spark.util.TaskCompletionListener;
import org.jspecify.annotations.Nullable;

/**
 * Reads CSV and JSON files as people save them, and refuses a value that could be misread.
 *
 * <p>Spark's own readers round decimals, drop separators from numbers and take one layout for all
 * files, all in silence.
 */
public final class TextReader {
  private final SparkSession spark;
  private final JavaSparkContext context;
  private final TextOpener opener;
  private final LargeFiles largeFiles;
  private final ColumnPresence presence;

  public TextReader(SparkSession spark, TextSettings settings) {
    this.spark = spark;
    this.context = JavaSparkContext.fromSparkContext(spark.sparkContext());
    Broadcast<SerializableConfiguration> hadoop =
        context.broadcast(new SerializableConfiguration(spark.sessionState().newHadoopConf()));
    this.opener = new TextOpener(settings.checked(), () -> hadoop.value().value());
    this.largeFiles =
        new LargeFiles(context, opener, spark.sessionState().conf().filesMaxPartitionBytes());
    this.presence = new ColumnPresence(opener);
  }

  /**
   * The files' rows in the wanted columns.
   *
   * @param keep rows whose time lies outside may be left out, so that their faults stop no other
   *     partition
   */
  public Dataset<Row> read(List<TextFile> files, Windows keep) {
    if (opener.settings().json()) {
      presence.requireKeys(files);
    }
    long splitBytes = largeFiles.splitBytes();
    List<TextFile> small = files.stream().filter(file -> file.size() <= splitBytes).toList();
    List<TextFile> large =
        new ArrayList<>(files.stream().filter(file -> file.size() > splitBytes).toList());
    List<TextFile> split = largeFiles.splittable(large);
    large.removeAll(Set.copyOf(split));
    Task task = new Task(opener, keep);
    JavaRDD<Row> rows =
        whole(small, tasksFor(small), task)
            .union(whole(large, large.size(), task))
            .union(largeFiles.map(split, task));
    return spark.createDataFrame(rows, SparkValues.asRead(opener.settings().schema()));
  }

  /** Whether the first records of the first files have no value in the column. */
  public boolean lack(List<TextFile> files, String column) {
    return presence.isLacking(files, column);
  }

  /**
   * Small files share tasks: one for each core, or more if that gives each over a split's worth.
   */
  private int tasksFor(List<TextFile> small) {
    long splits = small.stream().mapToLong(TextFile::size).sum() / largeFiles.splitBytes();
    return (int) Math.min(small.size(), Math.max(context.defaultParallelism(), splits));
  }

  private JavaRDD<Row> whole(List<TextFile> files, int tasks, Task task) {
    return files.isEmpty()
        ? context.emptyRDD()
        : context.parallelize(List.copyOf(files), tasks).flatMap(task);
  }

  /** Reads whole files or a split. Each of Spark's tasks has its own copy. */
  private static final class Task
      implements FlatMapFunction<TextFile, Row>, LargeFiles.SplitTask<Row> {
    private static final long serialVersionUID = 1L;

    private final TextOpener opener;

    /** Each window's start and end, since a window cannot be serialized. */
    private final List<List<Instant>> keep;

    private transient @Nullable TypedRows last;

    Task(TextOpener opener, Windows keep) {
      this.opener = opener;
      this.keep =
          keep.list().stream().map(window -> List.of(window.start(), window.end())).toList();
    }

    @Override
    public Iterator<Row> call(TextFile file) {
      if (last == null) {
        // Rows close their file at its end, so only the last can be open when a task stops early.
        TaskContext.get()
            .addTaskCompletionListener(
                (TaskCompletionListener) ended -> IOUtils.closeQuietly(last));
      }
      last = new TypedRows(file, null, opener, windows());
      return last;
    }

    @Override
    public Iterator<Row> call(TextFile file, LargeFiles.Split split) {
      return new TypedRows(file, split, opener, windows());
    }

    private Windows windows() {
      return Windows.of(keep.stream().map(ends -> new Window(ends.get(0), ends.get(1))).toList());
    }
  }
}
