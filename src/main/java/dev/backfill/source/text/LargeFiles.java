package dev.backfill.source.text;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.backfill.api.BackfillException;
import java.io.IOException;
import java.io.Reader;
import java.io.Serializable;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.Charset;
import java.nio.charset.CharsetDecoder;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.JobContext;
import org.apache.hadoop.mapreduce.lib.input.FileSplit;
import org.apache.hadoop.mapreduce.lib.input.LineRecordReader;
import org.apache.hadoop.mapreduce.lib.input.TextInputFormat;
import org.apache.spark.api.java.JavaNewHadoopRDD;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import scala.Tuple2;
import scala.Tuple3;

/**
 * Reads large files through Spark's Hadoop RDD, which splits them at line ends.
 *
 * <p>A line end may lie inside a quoted cell or a JSON object, so every split is first parsed on
 * trial. The first split starts at a record, and a split that parses ends with one; so if all
 * parse, no record is cut. Any other file is left to be read whole, which also reports its first
 * fault rightly.
 */
final class LargeFiles {
  /** A fixed size, so that a file is split in the same places in its trial and in every batch. */
  private static final long SPLIT_BYTES = 16 << 20;

  /** The encodings in which the bytes of CR and LF are always line ends. */
  private static final String SPLITTABLE_CHARSETS = "UTF-8|US-ASCII|ISO-8859-.*|windows-125.";

  private static final long FAILED = -1;

  private final JavaSparkContext context;
  private final TextOpener opener;
  private final long splitBytes;

  /**
   * For each file that was tried, the lines before each split by its offset; empty if it cannot be
   * split.
   */
  private final Map<TextFile, Map<Long, Long>> linesBefore = new ConcurrentHashMap<>();

  interface SplitTask<T> extends Serializable {
    Iterator<T> call(TextFile file, Split split);
  }

  LargeFiles(JavaSparkContext context, TextOpener opener, long maxPartitionBytes) {
    this.context = context;
    this.opener = opener;
    this.splitBytes = Math.min(SPLIT_BYTES, maxPartitionBytes);
  }

  long splitBytes() {
    return splitBytes;
  }

  /**
   * The files that can be read in splits. One job tries the new ones, and later batches reuse what
   * it found.
   */
  synchronized List<TextFile> splittable(List<TextFile> files) {
    List<TextFile> untried = files.stream().filter(file -> !linesBefore.containsKey(file)).toList();
    Map<String, Map<Long, Long>> lineCounts =
        trial(untried.stream().filter(this::mayBeSplit).toList());
    for (TextFile file : untried) {
      Map<Long, Long> counts = lineCounts.getOrDefault(file.path().toString(), Map.of());
      Map<Long, Long> before = new HashMap<>();
      long lines = 0;
      for (Map.Entry<Long, Long> split : counts.entrySet()) {
        before.put(split.getKey(), lines);
        lines += split.getValue();
      }
      linesBefore.put(file, counts.containsValue(FAILED) ? Map.of() : before);
    }
    return files.stream()
        .filter(file -> !linesBefore.getOrDefault(file, Map.of()).isEmpty())
        .toList();
  }

  /** One task for each split of the files. */
  <T> JavaRDD<T> map(List<TextFile> files, SplitTask<T> task) {
    if (files.isEmpty()) {
      return context.emptyRDD();
    }
    Map<String, TextFile> byPath = new HashMap<>();
    Map<TextFile, Map<Long, Long>> before = new HashMap<>();
    for (TextFile file : files) {
      byPath.put(file.path().toString(), file);
      before.put(file, linesBefore.getOrDefault(file, Map.of()));
    }
    String encoding = opener.settings().charset().name();
    JavaPairRDD<LongWritable, Text> all =
        context.newAPIHadoopRDD(
            ListedFiles.configuration(opener.hadoop().get(), files, splitBytes),
            ListedFiles.class,
            LongWritable.class,
            Text.class);
    return ((JavaNewHadoopRDD<LongWritable, Text>) all)
        .mapPartitionsWithInputSplit(
            (input, lines) -> {
              FileSplit range = (FileSplit) input;
              TextFile file = requireNonNull(byPath.get(range.getPath().toString()));
              long skipped = requireNonNull(before.get(file)).getOrDefault(range.getStart(), 0L);
              return task.call(file, new Split(lines, encoding, range.getStart(), skipped));
            },
            false);
  }

  /** By path and then in order of offset, each split's count of lines, or {@link #FAILED}. */
  private Map<String, Map<Long, Long>> trial(List<TextFile> files) {
    Map<String, Map<Long, Long>> counts = new HashMap<>();
    if (!files.isEmpty()) {
      for (Tuple3<String, Long, Long> split : map(files, trialTask(opener)).collect()) {
        counts.computeIfAbsent(split._1(), path -> new TreeMap<>()).put(split._2(), split._3());
      }
    }
    return counts;
  }

  private static SplitTask<Tuple3<String, Long, Long>> trialTask(TextOpener opener) {
    return (file, split) -> {
      long lines;
      try (Records records = opener.records(file, split)) {
        records.skipAll();
        lines = split.linesRead;
      } catch (BackfillException e) {
        lines = FAILED;
      }
      return List.of(new Tuple3<>(file.path().toString(), split.offset, lines)).iterator();
    };
  }

  private boolean mayBeSplit(TextFile file) {
    // With either setting, Spark would end a split in silence when it cannot read on.
    if (context.getConf().getBoolean("spark.files.ignoreCorruptFiles", false)
        || context.getConf().getBoolean("spark.files.ignoreMissingFiles", false)
        || !opener.settings().charset().name().matches(SPLITTABLE_CHARSETS)
        || opener.codecOf(file) != null) {
      return false;
    }
    try {
      String head = opener.head(file).text();
      return head.contains("\n") && (!opener.settings().json() || JsonRecords.isOnePerLine(head));
    } catch (IOException | BackfillException e) {
      // The task that reads this file reports its fault.
      return false;
    }
  }

  /** The lines of one split as text, each ended by LF. Spark closes the file. */
  static final class Split extends Reader {
    private static final byte[] LF = {'\n'};

    private final Iterator<Tuple2<LongWritable, Text>> lines;
    private final CharsetDecoder decoder;
    private final long offset;
    private final long linesBefore;
    private CharBuffer unread = CharBuffer.allocate(0);
    private long linesRead;

    Split(
        Iterator<Tuple2<LongWritable, Text>> lines,
        String encoding,
        long offset,
        long linesBefore) {
      this.lines = lines;
      this.decoder = Charset.forName(encoding).newDecoder();
      this.offset = offset;
      this.linesBefore = linesBefore;
    }

    boolean isFirst() {
      return offset == 0;
    }

    long linesBefore() {
      return linesBefore;
    }

    @Override
    public int read(char[] buffer, int start, int length) throws IOException {
      if (!unread.hasRemaining()) {
        if (!lines.hasNext()) {
          return -1;
        }
        Text line = lines.next()._2();
        line.append(LF, 0, 1);
        unread = decoder.decode(ByteBuffer.wrap(line.getBytes(), 0, line.getLength()));
        linesRead++;
      }
      int count = Math.min(length, unread.remaining());
      unread.get(buffer, start, count);
      return count;
    }

    @Override
    public void close() {}
  }

  /**
   * Hadoop's text format, on the files as they were listed. Left to itself it would take their
   * names for globs, and pass over those that start with _ or a dot.
   */
  public static final class ListedFiles extends TextInputFormat {
    private static final String FILES = "backfill.text.files";

    static Configuration configuration(
        Configuration hadoop, List<TextFile> files, long splitBytes) {
      Configuration job = new Configuration(hadoop);
      job.set(
          FILES,
          files.stream()
              .map(file -> file.size() + " " + file.path().toUri())
              .collect(joining("\n")));
      job.setLong(SPLIT_MINSIZE, splitBytes);
      job.setLong(SPLIT_MAXSIZE, splitBytes);
      // A cluster's defaults must not change what a line is, or drop long ones.
      job.unset("textinputformat.record.delimiter");
      job.unset(LineRecordReader.MAX_LINE_LENGTH);
      return job;
    }

    @Override
    protected List<FileStatus> listStatus(JobContext job) {
      return job.getConfiguration()
          .getRaw(FILES)
          .lines()
          .map(line -> line.split(" ", 2))
          .map(
              file ->
                  new FileStatus(
                      Long.parseLong(file[0]), false, 1, 0, 0, new Path(URI.create(file[1]))))
          .toList();
    }
  }
}
