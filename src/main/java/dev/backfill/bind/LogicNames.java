package dev.backfill.bind;

import dev.backfill.ledger.Ledger;
import dev.backfill.state.FingerprintAliases.Alias;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/**
 * Chooses the fingerprint under which a table's logic is recorded. Logic that has records from
 * format 1 keeps their fingerprint for as long as it stays the same, so an upgrade recomputes
 * nothing.
 */
final class LogicNames {
  private final List<Alias> known;
  private final Supplier<Ledger> ledger;
  private final List<Alias> added = new ArrayList<>();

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
    String older = fingerprint.inFormatOne();
    if (older.equals(fingerprint.current())
        || aliases.stream().anyMatch(alias -> alias.recorded().equals(older))
        || !ledger.get().knowsLogic(table, older)
        || ledger.get().knowsLogic(table, fingerprint.current())) {
      return fingerprint.current();
    }
    added.add(new Alias(table, fingerprint.current(), older));
    return older;
  }

  /** The ties that were assumed here, and that are not stored yet. */
  List<Alias> added() {
    return List.copyOf(added);
  }
}
