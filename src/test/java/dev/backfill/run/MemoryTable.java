package dev.backfill.run;

import dev.backfill.api.Totals;
import dev.backfill.ledger.Backup;
import dev.backfill.ledger.Digest;
import dev.backfill.plan.Restoration;
import dev.backfill.rows.Summary;
import dev.backfill.run.commit.Sink;
import dev.backfill.run.undo.UndoTables;
import dev.backfill.table.RowsChanged;
import dev.backfill.time.Partition;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.LocalDate;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A table and its backups as lists of numbers, with a log and a commit that checks what was seen.
 */
final class MemoryTable implements Sink<Map<Integer, List<Long>>> {
  final Map<Integer, List<Long>> rows = new TreeMap<>();
  final Map<String, List<Backup>> backups = new HashMap<>();
  final Map<String, Map<Integer, List<Long>>> savedRows = new HashMap<>();
  World.Fault fault;
  private final String name;
  private final boolean isStage;
  private final List<String> log = new ArrayList<>();
  private int oldestKept;

  MemoryTable(String name, boolean isStage) {
    this.name = name;
    this.isStage = isStage;
  }

  /** 1 for the first day of 2024, and 0 for a whole table. */
  static int dayOf(Partition partition) {
    return partition.isWhole()
        ? 0
        : (int)
            ChronoUnit.DAYS.between(LocalDate.of(2023, 12, 31), partition.start().toLocalDate());
  }

  static Summary summaryOf(List<Long> rows) {
    long hash = 0;
    for (long row : rows) {
      hash = new SplittableRandom(hash + row).nextLong();
    }
    return new Summary(new Digest(rows.size(), hash), new Totals(rows.size(), Map.of()), 0);
  }

  List<Long> of(int day) {
    return rows.getOrDefault(day, List.of());
  }

  /** What an undo puts back. */
  UndoTables.Saved<Map<Integer, List<Long>>> saved(Restoration part, List<Partition> partitions) {
    Map<Integer, List<Long>> saved = new HashMap<>();
    Map<Partition, Summary> summaries = new TreeMap<>();
    for (Partition partition : partitions) {
      saved.put(
          dayOf(partition),
          savedRows.get(part.first(partition).backup().folder()).get(dayOf(partition)));
      summaries.put(partition, summaryOf(saved.get(dayOf(partition))));
    }
    return new UndoTables.Saved<>(saved, summaries, false, List.of());
  }

  void append(int day, long row) {
    overwrite(
        day, Stream.concat(of(day).stream(), Stream.of(row)).toList(), "backfill of late rows");
  }

  void overwrite(int day, List<Long> newRows, String token) {
    rows.put(day, newRows);
    log.add(token);
  }

  void expireHistory() {
    oldestKept = log.size();
  }

  @Override
  public boolean isStage() {
    return isStage;
  }

  @Override
  public Held<Map<Integer, List<Long>>> read(List<Partition> partitions) {
    Map<Integer, List<Long>> seen = Map.copyOf(rows);
    int version = log.size();
    return new Held<>() {
      @Override
      public String snapshotId() {
        return String.valueOf(version);
      }

      @Override
      public Summary of(Partition partition) {
        return summaryOf(seen.getOrDefault(dayOf(partition), List.of()));
      }

      @Override
      public boolean isRebuiltBy(Map<Integer, List<Long>> newRows) {
        return false;
      }

      @Override
      public Optional<Backup> backUp(
          String id, Map<Partition, Backup.Item> items, String token, boolean rebuild) {
        Backup backup =
            new Backup(2, token, "", false, List.copyOf(items.values()), token, snapshotId());
        savedRows.put(
            token,
            items.keySet().stream()
                .map(MemoryTable::dayOf)
                .collect(Collectors.toMap(day -> day, day -> seen.getOrDefault(day, List.of()))));
        backups.computeIfAbsent(id, key -> new ArrayList<>()).add(backup);
        return Optional.of(backup).filter(kept -> !isStage);
      }

      @Override
      public String replace(Map<Integer, List<Long>> newRows, List<Partition> some, String token) {
        if (some.stream()
            .map(MemoryTable::dayOf)
            .anyMatch(day -> !MemoryTable.this.of(day).equals(seen.getOrDefault(day, List.of())))) {
          throw new RowsChanged();
        }
        World.Fault now = fault;
        fault = null;
        if (now == null || now == World.Fault.NO_ANSWER_BUT_LANDED) {
          some.forEach(partition -> rows.put(dayOf(partition), newRows.get(dayOf(partition))));
          log.add(token);
        }
        if (now != null) {
          throw now == World.Fault.REJECTED
              ? new IllegalStateException("A constraint")
              : new UncheckedIOException(new IOException("No answer"));
        }
        return String.valueOf(log.size() == version + 1 ? log.size() : version);
      }
    };
  }

  @Override
  public List<Backup> backups(String id) {
    return isStage ? List.of() : List.copyOf(backups.getOrDefault(id, List.of()));
  }

  @Override
  public void discard(String id, Backup backup) {
    backups.getOrDefault(id, new ArrayList<>()).remove(backup);
  }

  @Override
  public Optional<Stream<String>> tokensSince(String snapshotId) {
    int version = Integer.parseInt(snapshotId);
    return version < oldestKept
        ? Optional.empty()
        : Optional.of(List.copyOf(log.subList(version, log.size())).stream());
  }

  @Override
  public Optional<String> tableId() {
    return Optional.of(name);
  }
}
