package dev.backfill.ledger;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * One backfill's backups of one table, sorted into those whose commit landed and the others. A
 * backup is written before its commit, which may then fail or never be tried.
 */
public final class BackupHistory {
  private final Map<String, List<Step>> attempts = new LinkedHashMap<>();
  private final Map<String, Optional<Boolean>> landings = new HashMap<>();
  private final Function<String, Optional<Stream<String>>> tokensSince;

  /** One partition's part in one commit. */
  public record Step(Backup backup, Backup.Item item) {}

  /**
   * @param backups oldest first
   * @param tokensSince the table's commits after a snapshot, as far as its history reaches
   */
  public BackupHistory(
      List<Backup> backups, Function<String, Optional<Stream<String>>> tokensSince) {
    this.tokensSince = tokensSince;
    for (Backup backup : backups) {
      backup
          .items()
          .forEach(
              item ->
                  attempts
                      .computeIfAbsent(item.partition(), id -> new ArrayList<>())
                      .add(new Step(backup, item)));
    }
  }

  public Set<String> partitionIds() {
    return attempts.keySet();
  }

  /** Whether the backfill found such rows there, or wrote them. */
  public boolean knows(String partitionId, Digest rows) {
    return wrote(partitionId, rows)
        || attempts.getOrDefault(partitionId, List.of()).stream()
            .anyMatch(step -> step.item().before().matches(rows));
  }

  /** Whether the backfill wrote such rows there, or was about to. */
  public boolean wrote(String partitionId, Digest rows) {
    return attempts.getOrDefault(partitionId, List.of()).stream()
        .anyMatch(step -> step.item().after().matches(rows));
  }

  /**
   * The commits that changed a partition, oldest first. Where the table's history no longer tells,
   * a commit counts as landed unless the rows found next were still the ones before it.
   *
   * @param stored what the partition holds now
   */
  public List<Step> landed(String partitionId, Digest stored) {
    List<Step> withRows =
        attempts.getOrDefault(partitionId, List.of()).stream()
            .filter(step -> !step.item().digestsOnly())
            .toList();
    List<Step> landed = new ArrayList<>();
    for (int i = 0; i < withRows.size(); i++) {
      Step step = withRows.get(i);
      Digest next = i + 1 < withRows.size() ? withRows.get(i + 1).item().before() : stored;
      if (landing(step.backup())
          .orElse(next.matches(step.item().after()) || !next.matches(step.item().before()))) {
        landed.add(step);
      }
    }
    return landed;
  }

  private Optional<Boolean> landing(Backup backup) {
    return landings.computeIfAbsent(
        backup.token(),
        token ->
            tokensSince.apply(backup.snapshotId()).map(tokens -> tokens.anyMatch(token::equals)));
  }
}
