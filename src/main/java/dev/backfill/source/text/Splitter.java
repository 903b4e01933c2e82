package dev.backfill.source.text;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.backfill.api.BackfillException;
import dev.backfill.source.text.PieceOpener.Head;
import dev.backfill.source.text.RecordBoundary.Marks;
import java.io.IOException;
import java.io.InputStream;
import java.io.Serializable;
import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.util.SerializableConfiguration;

/**
 * Shares files out among tasks: large ones are cut between records, and small ones are read many to
 * a task.
 */
final class Splitter {
  private static final long SMALLEST_CUT = 8 << 20;
  private static final long SMALLEST_TASK = 1 << 20;
  private static final long COST_OF_OPENING = 128 << 10;
  private static final int USUAL_COMPRESSION = 5;

  private final JavaSparkContext context;
  private final Broadcast<SerializableConfiguration> hadoop;
  private final TextSettings settings;
  private final PieceOpener opener;
  private final long largestTask;
  private final Map<Piece, List<Piece>> cutFiles = new HashMap<>();

  private record Stretch(Piece piece, Marks marks, int headerLines) implements Serializable {}

  Splitter(
      JavaSparkContext context,
      Broadcast<SerializableConfiguration> hadoop,
      TextSettings settings,
      long largestTask) {
    this.context = context;
    this.hadoop = hadoop;
    this.settings = settings;
    this.opener = new PieceOpener(hadoop.value().value(), settings);
    this.largestTask = largestTask;
  }

  synchronized List<List<Piece>> tasksFor(List<Piece> files) {
    long share = files.stream().mapToLong(this::cost).sum() / context.defaultParallelism() + 1;
    cut(files, Math.min(largestTask, Math.max(SMALLEST_CUT, share)));
    long full = Math.min(largestTask, Math.max(SMALLEST_TASK, share));
    List<List<Piece>> tasks = new ArrayList<>();
    long load = 0;
    for (Piece piece :
        files.stream()
            .flatMap(file -> cutFiles.getOrDefault(file, List.of(file)).stream())
            .toList()) {
      if (tasks.isEmpty() || load + cost(piece) / 2 > full) {
        tasks.add(new ArrayList<>());
        load = 0;
      }
      tasks.get(tasks.size() - 1).add(piece);
      load += cost(piece);
    }
    return tasks;
  }

  private long cost(Piece piece) {
    return COST_OF_OPENING
        + (piece.end() - piece.start()) * (opener.isCompressed(piece) ? USUAL_COMPRESSION : 1);
  }

  /** One job surveys all the large files, and later batches reuse what it found. */
  private void cut(List<Piece> files, long length) {
    List<Stretch> stretches =
        files.stream()
            .filter(
                file ->
                    file.size() > length
                        && !cutFiles.containsKey(file)
                        && !opener.isCompressed(file))
            .flatMap(
                file ->
                    asStretch(file).stream()
                        .flatMap(
                            all ->
                                LongStream.iterate(
                                        0, start -> start < file.size(), start -> start + length)
                                    .mapToObj(
                                        start ->
                                            new Stretch(
                                                file.part(
                                                    start,
                                                    Math.min(file.size(), start + length),
                                                    0),
                                                all.marks(),
                                                all.headerLines()))))
            .toList();
    if (stretches.isEmpty()) {
      return;
    }
    Map<Piece, Integer> headerLines = new HashMap<>();
    stretches.forEach(
        stretch -> headerLines.put(stretch.piece().wholeFile(), stretch.headerLines()));
    survey(context, stretches, hadoop, settings).stream()
        .collect(Collectors.groupingBy(survey -> survey.stretch().wholeFile()))
        .forEach(
            (file, surveys) ->
                cutFiles.put(
                    file, RecordBoundary.join(surveys, headerLines.getOrDefault(file, 0))));
  }

  private static List<RecordBoundary> survey(
      JavaSparkContext context,
      List<Stretch> stretches,
      Broadcast<SerializableConfiguration> hadoop,
      TextSettings settings) {
    return context
        .parallelize(stretches.stream().map(JavaSerialization::pack).toList(), stretches.size())
        .map(
            parcel -> {
              Stretch stretch = JavaSerialization.unpack(parcel, Stretch.class);
              try (InputStream bytes =
                  new PieceOpener(hadoop.value().value(), settings).bytes(stretch.piece())) {
                return JavaSerialization.pack(
                    RecordBoundary.of(stretch.piece(), stretch.marks(), bytes));
              } catch (IOException e) {
                throw stretch.piece().unreadable(e, settings);
              }
            })
        .collect()
        .stream()
        .map(parcel -> JavaSerialization.unpack(parcel, RecordBoundary.class))
        .toList();
  }

  /** The whole file, if the ends of its records can be told from its bytes. */
  private Optional<Stretch> asStretch(Piece file) {
    Charset charset = settings.charset();
    if (!charset.equals(UTF_8) && !charset.name().matches("US-ASCII|ISO-8859-.*|windows-125.")) {
      return Optional.empty();
    }
    try {
      Head head = opener.head(file);
      if (settings.json()) {
        return JsonRecords.isOnePerLine(head.text())
            ? Optional.of(new Stretch(file, Marks.LINES, 0))
            : Optional.empty();
      }
      CsvHeader header = CsvHeader.find(head, file, settings);
      String marks = header.delimiter() + settings.quote() + settings.escape();
      boolean simple =
          marks.matches("\\p{ASCII}{3}")
              && settings.comment() == '\0'
              && settings.isOn("ignoreLeadingWhiteSpace");
      return simple
          ? Optional.of(
              new Stretch(
                  file,
                  new Marks(marks.charAt(0), marks.charAt(1), marks.charAt(2)),
                  header.lines()))
          : Optional.empty();
    } catch (IOException | BackfillException e) {
      // The task that reads this file reports its fault.
      return Optional.empty();
    }
  }
}
