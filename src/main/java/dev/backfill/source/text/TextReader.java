package dev.backfill.source.text;

import dev.backfill.api.BackfillException;
import dev.backfill.time.Window;
import dev.backfill.time.Windows;
import java.io.IOException;
import java.time.Instant;
import java.util.Iterator;
import java.util.List;
import org.apache.commons.io.IOUtils;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.api.java.function.FlatMapFunction;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.network.util.JavaUtils;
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
  private static final int SAMPLE = 10;

  private final SparkSession spark;
  private final JavaSparkContext context;
  private final TextSettings settings;
  private final Broadcast<SerializableConfiguration> hadoop;
  private final Splitter splitter;
  private final KeyCheck keyCheck;

  public TextReader(SparkSession spark, TextSpec spec) {
    this.spark = spark;
    this.context = JavaSparkContext.fromSparkContext(spark.sparkContext());
    this.settings = TextSettings.of(spec);
    this.hadoop =
        context.broadcast(new SerializableConfiguration(spark.sessionState().newHadoopConf()));
    this.splitter =
        new Splitter(
            context,
            hadoop,
            settings,
            JavaUtils.byteStringAsBytes(spark.conf().get("spark.sql.files.maxPartitionBytes")));
    this.keyCheck = new KeyCheck(settings);
  }

  /**
   * The files' rows in the wanted columns.
   *
   * @param keep rows whose time lies outside may be left out, so that their faults stop no other
   *     partition
   */
  public Dataset<Row> read(List<TextFile> files, Windows keep) {
    List<Piece> whole = files.stream().map(Piece::of).toList();
    if (settings.json()) {
      keyCheck.require(whole, new PieceOpener(hadoop.value().value(), settings));
    }
    List<byte[]> tasks =
        splitter.tasksFor(whole).stream()
            .map(pieces -> JavaSerialization.pack(pieces.toArray(Piece[]::new)))
            .toList();
    Task task =
        new Task(
            hadoop,
            settings,
            keep.list().stream().map(window -> List.of(window.start(), window.end())).toList());
    return spark
        .createDataFrame(
            context.parallelize(tasks, Math.max(1, tasks.size())).flatMap(task),
            SparkValues.schemaFor(settings.schema()))
        .select(SparkValues.restoring(settings.schema()));
  }

  /** Whether the first records of the first files have no value in the column. */
  public boolean lack(List<TextFile> files, String column) {
    PieceOpener opener = new PieceOpener(hadoop.value().value(), settings);
    int place = settings.schema().fieldIndex(column);
    for (TextFile file : files.subList(0, Math.min(files.size(), SAMPLE))) {
      try (Records records = opener.records(Piece.of(file))) {
        for (int i = 0; i < SAMPLE; i++) {
          @Nullable Object[] cells = records.next();
          if (cells == null) {
            break;
          }
          if (cells[place] != null) {
            return false;
          }
        }
      } catch (IOException | BackfillException e) {
        // The task that reads this file reports its fault.
        return false;
      }
    }
    return true;
  }

  /**
   * @param keep each window's start and end
   */
  private record Task(
      Broadcast<SerializableConfiguration> hadoop, TextSettings settings, List<List<Instant>> keep)
      implements FlatMapFunction<byte[], Row> {
    @Override
    public Iterator<Row> call(byte[] pieces) {
      TaskRows rows =
          new TaskRows(
              List.of(JavaSerialization.unpack(pieces, Piece[].class)),
              hadoop.value().value(),
              settings,
              Windows.of(keep.stream().map(ends -> new Window(ends.get(0), ends.get(1))).toList()));
      TaskContext.get()
          .addTaskCompletionListener((TaskCompletionListener) ended -> IOUtils.closeQuietly(rows));
      return rows;
    }
  }
}
