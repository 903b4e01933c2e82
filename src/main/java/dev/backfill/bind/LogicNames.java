package dev.backfill.bind;

import dev.backfill.ledger.BackfillRecord;
import dev.backfill.ledger.Ledger;
import dev.backfill.state.migrate.FingerprintAliases.Alias;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.commons.codec.digest.DigestUtils;

/**
 * Chooses the fingerprint under which a table's logic is recorded. Logic that has records from an
 * older format keeps their fingerprint for as long as it stays the same, so an upgrade recomputes
 * nothing. So does logic that was only reworded.
 */
final class LogicNames {
  private final List<Alias> known;
  private final Supplier<Ledger> ledger;
  private final List<Alias> added = new ArrayList<>();
  private final Set<String> reworded = new HashSet<>();

  LogicNames(List<Alias> known, Supplier<Ledger> ledger) {
    this.known = known;
    this.ledger = ledger;
  }

  String of(String table, LogicFingerprint fingerprint) {
    List<Alias> aliases = known.stream().filter(alias -> alias.table().equals(table)).toList();
    for (Alias alias : aliases) {
      if (alias.current().equals(fingerprint.current())) {
        return alias.recorded();
      }
    }
    for (String older : fingerprint.older()) {
      // A fingerprint of format 2 may itself stand for one of format 1.
      Optional<String> recorded =
          aliases.stream()
              .filter(alias -> alias.current().equals(older))
              .map(Alias::recorded)
              .findFirst();
      String name = recorded.orElse(older);
      boolean isTaken =
          aliases.stream()
              .anyMatch(alias -> alias.recorded().equals(name) && !alias.current().equals(older));
      if (!name.equals(fingerprint.current())
          && !isTaken
          && ledger.get().knowsLogic(table, name)
          && ledger.get().logic(table, name).map(BackfillRecord.TableLogic::definition).isEmpty()
          && !ledger.get().knowsLogic(table, fingerprint.current())) {
        added.add(new Alias(table, fingerprint.current(), name));
        return name;
      }
    }
    return fingerprint.current();
  }

  /** As {@link #of}, but new logic takes the fingerprint of an equivalent on record. */
  String of(String table, LogicFingerprint fingerprint, EarlierLogic earlier) {
    String name = of(table, fingerprint);
    // Wordings that were equal may part when an input's columns change, as a star and a list do.
    if (known.stream()
            .anyMatch(alias -> alias.table().equals(table) && alias.recorded().equals(name))
        && earlier.hasPartedFrom(name)) {
      return DigestUtils.sha256Hex(name + fingerprint.current());
    }

    if (!name.equals(fingerprint.current()) || ledger().knowsLogic(table, name)) {
      return name;
    }
    Optional<String> recorded = earlier.equivalent();
    recorded.ifPresent(
        same -> {
          added.add(new Alias(table, name, same));
          reworded.add(table);
        });
    return recorded.orElse(name);
  }

  /** Whether records that say {@code recorded} were made by this logic. */
  boolean standsFor(String table, LogicFingerprint fingerprint, String recorded) {
    return fingerprint.current().equals(recorded)
        || known.contains(new Alias(table, fingerprint.current(), recorded));
  }

  Ledger ledger() {
    return ledger.get();
  }

  /** The tables whose new wording is not on record yet. */
  Set<String> reworded() {
    return Set.copyOf(reworded);
  }

  /** The ties that were assumed here, and that are not stored yet. */
  List<Alias> added() {
    return List.copyOf(added);
  }
}
