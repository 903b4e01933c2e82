package dev.backfill.bind;

import static java.util.Objects.requireNonNull;

import dev.backfill.event.Event;
import dev.backfill.event.Listener;
import dev.backfill.io.Errors;
import dev.backfill.ledger.Digest;
import dev.backfill.ledger.Evidence;
import dev.backfill.ledger.InputMark;
import dev.backfill.ledger.Ledger;
import dev.backfill.plan.InputModel;
import dev.backfill.plan.RowCounts;
import dev.backfill.source.BatchInput;
import dev.backfill.source.Input;
import dev.backfill.source.InputDigests;
import dev.backfill.source.InputTypes;
import dev.backfill.state.StateFolders;
import dev.backfill.time.Partition;
import dev.backfill.time.Window;
import dev.backfill.time.Windows;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * Finds the partitions for which one input is no longer what they read of it. It asks stamps first,
 * then digests of the columns that count, and last the keys of a dimension's changed rows.
 */
final class InputChanges {
  /** Each earlier version costs a reading of its log. */
  private static final int MOST_VERSIONS = 3;

  private static final int WORTH_A_SAMPLE = 10;

  private final BoundTable table;
  private final InputModel read;
  private final Input input;
  private final Context context;
  private final Map<Optional<List<String>>, InputTypes> types = new HashMap<>();
  private final Set<Partition> scanned = new HashSet<>();
  private final Map<Partition, Digest> carried = new HashMap<>();

  /**
   * What all of a command's comparisons share.
   *
   * @param counted hears of the rows that were counted along the way
   */
  record Context(
      BoundTables tables,
      StateFolders folders,
      Supplier<Ledger> ledger,
      Listener listener,
      BiConsumer<InputModel, RowCounts> counted) {}

  InputChanges(Context context, BoundTable table, InputModel read) {
    this.context = context;
    this.table = table;
    this.read = read;
    this.input = context.tables.input(read);
  }

  InputModel read() {
    return read;
  }

  Input input() {
    return input;
  }

  /** With {@code rereads}, an input that cannot tell of changes is read again. */
  Set<Partition> among(Map<Partition, Evidence> recorded, boolean rereads) {
    Set<Partition> changed = new HashSet<>();
    Map<Optional<List<String>>, Map<Partition, Evidence>> suspects = new HashMap<>();
    Map<Partition, InputMark> rewritten = new HashMap<>();
    List<String> wanted = table.columnsRead(read.name(), input);
    recorded.forEach(
        (partition, evidence) -> {
          InputMark mark = evidence.inputs().get(read.name());
          Window window = read.windowOf(partition);
          if (mark == null
              || (read.isAsOf()
                  ? context.tables.snapshots().differs(read.name(), partition, mark)
                  : isRetyped(mark, window))) {
            changed.add(partition);
          } else if (!read.isAsOf()
              && ((rereads && !read.tellsChanges())
                  || input.mayHaveChanged(mark.stamp(), window))) {
            if (mark.digest() != null) {
              // A column that was added since may have come into the same query, as through a star.
              List<String> columns =
                  isOfThisLogic(evidence) || !table.formerNames(evidence).isEmpty()
                      ? union(mark.columns(), wanted)
                      : mark.columns();
              suspects
                  .computeIfAbsent(Optional.ofNullable(columns), key -> new HashMap<>())
                  .put(partition, evidence);
            } else {
              changed.add(partition);
              if (isOfThisLogic(evidence)
                  && input.mayHaveLost(mark.stamp(), window)
                  && !context.ledger.get().isExpired(table.name(), partition)) {
                rewritten.put(partition, mark);
              }
            }
          }
        });
    suspects.forEach(
        (columns, some) -> changed.addAll(byDigest(some, input.schemaOf(columns.orElse(null)))));
    changed.removeAll(asTheyWere(rewritten, input.schemaOf(wanted)));
    return changed;
  }

  boolean isRetyped(InputMark mark, Window window) {
    return typesOf(mark).differFrom(mark, window);
  }

  /** Whether it took reading rows to find the partition's mark still true. */
  boolean wasScanned(Partition partition) {
    return scanned.contains(partition);
  }

  /** A mark that is still true, as it would be made now. */
  InputMark renewed(Partition partition, InputMark mark) {
    Digest digest = carried.get(partition);
    return (digest == null ? mark : mark.carriedTo(input.version(), digest))
        .restamped(input.stamp(read.windowOf(partition)), typesOf(mark).signature());
  }

  /** Marks that were {@link #renewed} to a dimension's present rows need its keys from now on. */
  void keepKeys() {
    carried.values().stream().findAny().ifPresent(digest -> keyed().orElseThrow().keep(digest));
  }

  private InputTypes typesOf(InputMark mark) {
    return types.computeIfAbsent(
        Optional.ofNullable(mark.columns()), columns -> new InputTypes(input, mark.columns()));
  }

  private boolean isOfThisLogic(Evidence evidence) {
    return evidence.logic().equals(table.model().logic());
  }

  private static @Nullable List<String> union(
      @Nullable List<String> some, @Nullable List<String> more) {
    return some == null || more == null
        ? null
        : Stream.concat(some.stream(), more.stream()).distinct().sorted().toList();
  }

  private Set<Partition> byDigest(Map<Partition, Evidence> suspects, StructType columns) {
    Set<Partition> changed = new HashSet<>(suspects.keySet());
    scanned.addAll(changed);
    try {
      InputDigests now = profile(input, suspects.keySet(), columns);
      context.counted.accept(read, now.counts());
      Function<Partition, InputMark> marks =
          partition ->
              requireNonNull(requireNonNull(suspects.get(partition)).inputs().get(read.name()));
      changed.removeIf(
          partition ->
              now.digest(read.windowOf(partition)).matches(marks.apply(partition).digest()));
      KeyedDimension keyed = changed.isEmpty() ? null : keyed().orElse(null);
      if (keyed != null) {
        Digest present = now.digest(Window.ALL);
        List<String> wanted = table.columnsRead(read.name(), input);

        changed.stream()
            .filter(
                partition ->
                    isOfThisLogic(requireNonNull(suspects.get(partition)))
                        && Objects.equals(marks.apply(partition).columns(), wanted))
            .collect(
                Collectors.groupingBy(partition -> requireNonNull(marks.apply(partition).digest())))
            .forEach(
                (then, some) ->
                    keyed
                        .unaffected(some, then, present)
                        .forEach(partition -> carried.put(partition, present)));
        changed.removeAll(carried.keySet());
      }
    } catch (Exception e) {
      // When unsure, recompute: that also finds the partitions whose rows cannot be read.
      context.listener.on(
          new Event.Note(
              "Cannot tell what changed in %s, so all of it counts as changed: %s"
                  .formatted(read.name(), Errors.describe(e, context.tables.pipeline()))));
    }
    return changed;
  }

  /**
   * Of partitions whose marks have no digest, those whose files were rewritten with the same values
   * in the columns that count. The input's own history says what those were.
   */
  private Set<Partition> asTheyWere(Map<Partition, InputMark> rewritten, StructType columns) {
    Set<Partition> same = new HashSet<>();
    NavigableMap<Partition, InputMark> left = new TreeMap<>(rewritten);
    for (int round = 0; round < MOST_VERSIONS && !left.isEmpty(); round++) {
      // The last partition's stamp tends to be the newest, and so to serve for the others too.
      String stamp = left.lastEntry().getValue().stamp();
      try {
        Input earlier = input.at(stamp).orElse(null);
        List<Partition> served =
            left.entrySet().stream()
                .filter(
                    one ->
                        earlier != null
                            && !earlier.mayHaveChanged(
                                one.getValue().stamp(), read.windowOf(one.getKey())))
                .map(Map.Entry::getKey)
                .toList();
        served.forEach(left::remove);
        // Mostly a rewrite is a correction, which a sample shows without reading it all twice.
        if (earlier != null
            && !served.isEmpty()
            && (served.size() < WORTH_A_SAMPLE
                || !sameIn(
                        earlier,
                        List.of(
                            served.get(0),
                            served.get(served.size() / 2),
                            served.get(served.size() - 1)),
                        columns)
                    .isEmpty())) {
          same.addAll(sameIn(earlier, served, columns));
        }
      } catch (Exception e) {
        // That version has been vacuumed, so its partitions count as changed.
      }
      left.values().removeIf(mark -> mark.stamp().equals(stamp));
    }
    scanned.addAll(same);
    return same;
  }

  private List<Partition> sameIn(Input earlier, List<Partition> partitions, StructType columns) {
    InputDigests then = profile(earlier, partitions, columns);
    InputDigests now = profile(input, partitions, columns);
    context.counted.accept(read, now.counts());
    return partitions.stream()
        .filter(one -> then.digest(read.windowOf(one)).matches(now.digest(read.windowOf(one))))
        .toList();
  }

  private InputDigests profile(
      Input version, Collection<Partition> partitions, StructType columns) {
    Windows windows = read.windowsOf(partitions);
    try (BatchInput slice = new BatchInput(version, windows, false)) {
      return slice.profile(windows, RowCounts.unitFor(read, table.model().grain()), columns);
    }
  }

  private Optional<KeyedDimension> keyed() {
    return KeyedDimension.of(context.tables, table, read, context.folders);
  }
}
