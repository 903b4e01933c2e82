package dev.backfill.service;

import dev.backfill.api.BackfillException;
import dev.backfill.config.Approval;
import dev.backfill.config.Pipeline;
import dev.backfill.config.TableSpec;
import dev.backfill.ledger.BackfillRecord;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The pipeline as each command must see it: with the given flags, and those that a backfill
 * recorded.
 */
final class Pipelines {
  private final Function<List<String>, Pipeline> load;
  private final Loaded given;
  private final boolean recordedFlagsWin;

  /** A pipeline with the flags that it was loaded with. */
  record Loaded(Pipeline pipeline, SetFlags flags) {
    Map<String, String> locations(Set<String> tables) {
      return pipeline.tables().values().stream()
          .filter(table -> tables.contains(table.name()))
          .collect(Collectors.toMap(TableSpec::name, table -> table.location().canonical()));
    }
  }

  Pipelines(Function<List<String>, Pipeline> load, List<String> overrides) {
    this(load, loaded(load, new SetFlags(List.copyOf(overrides))), false);
  }

  private Pipelines(Function<List<String>, Pipeline> load, Loaded given, boolean recordedFlagsWin) {
    this.load = load;
    this.given = given;
    this.recordedFlagsWin = recordedFlagsWin;
  }

  /** For flags that were not given with any one backfill in mind. */
  Pipelines asDefaults() {
    return new Pipelines(load, given, true);
  }

  Loaded given() {
    return given;
  }

  /** With the backfill's recorded flags as well as the given ones. */
  Loaded toContinue(BackfillRecord backfill) {
    given.flags().requireSecretsOf(backfill, given.pipeline());
    return reload(backfill, withGiven(recorded(backfill)));
  }

  /** A request's flags win over those of the scheduled run that serves it. */
  Loaded toServe(BackfillRecord queued) {
    return asDefaults().toContinue(queued);
  }

  /**
   * Finds the backfill's tables, even if its SQL file or source is gone.
   *
   * @param withItsLogic false to leave out the flags that changed a query, where the tables are the
   *     same without them: an undo must not recompute a rollup with what it takes back
   */
  Loaded toFindTables(BackfillRecord backfill, boolean withItsLogic) {
    SetFlags whole = withGiven(recorded(backfill));
    SetFlags bare = withGiven(recorded(backfill).withoutQueries());
    Optional<Loaded> withLogic = attempt(whole);
    return attempt(bare)
        .filter(
            without ->
                withLogic
                    .filter(
                        with ->
                            withItsLogic || !moved(with.pipeline(), without.pipeline()).isEmpty())
                    .isEmpty())
        .or(() -> withLogic)
        .orElseGet(() -> reload(backfill, whole));
  }

  /** The tables that the flags have put elsewhere than the pipeline file does. */
  Set<String> relocated(Loaded loaded) {
    SetFlags staying = loaded.flags().withoutMoves();
    return staying.equals(loaded.flags())
        ? Set.of()
        : attempt(staying)
            .map(plain -> moved(loaded.pipeline(), plain.pipeline()))
            .orElse(loaded.pipeline().tables().keySet());
  }

  private static Set<String> moved(Pipeline pipeline, Pipeline other) {
    return pipeline.tables().values().stream()
        .filter(
            table ->
                Optional.ofNullable(other.tables().get(table.name()))
                    .filter(same -> same.location().equals(table.location()))
                    .isEmpty())
        .map(TableSpec::name)
        .collect(Collectors.toSet());
  }

  private SetFlags withGiven(SetFlags recorded) {
    return recordedFlagsWin
        ? given.flags().overriddenBy(recorded.flags())
        : recorded.overriddenBy(given.flags().flags());
  }

  private static SetFlags recorded(BackfillRecord backfill) {
    return new SetFlags(backfill.setup().overrides());
  }

  private Optional<Loaded> attempt(SetFlags flags) {
    try {
      return Optional.of(loadWith(flags));
    } catch (BackfillException e) {
      return Optional.empty();
    }
  }

  private Loaded reload(BackfillRecord backfill, SetFlags flags) {
    try {
      return loadWith(flags);
    } catch (BackfillException e) {
      throw BackfillException.refused(
          "Cannot load the pipeline with the recorded flags of %s: --set %s"
              .formatted(backfill.id(), String.join(" --set ", backfill.setup().overrides())),
          e.why(),
          "give --set for the same key to replace one; the value null removes it.",
          e);
    }
  }

  private Loaded loadWith(SetFlags flags) {
    return flags.equals(given.flags()) ? given : loaded(load, flags);
  }

  /** Refuses flags that would lift the approval or the freeze that the file gives a table. */
  private static Loaded loaded(Function<List<String>, Pipeline> load, SetFlags flags) {
    Pipeline pipeline = load.apply(flags.flags());
    // The file may need some of the flags to load at all, or to find its tables.
    for (SetFlags fewer :
        Stream.of(new SetFlags(List.of()), flags.withoutTables(), flags.withoutGuards())
            .distinct()
            .filter(some -> !some.equals(flags))
            .toList()) {
      Collection<TableSpec> written;
      try {
        written = load.apply(fewer.flags()).tables().values();
      } catch (BackfillException e) {
        continue;
      }
      // A change to any table that stays where it is might reach a guarded one.
      boolean isSandbox =
          pipeline.tables().values().stream()
              .noneMatch(table -> written.stream().anyMatch(real -> isAt(table, real)));
      for (TableSpec guarded : isSandbox ? List.<TableSpec>of() : written) {
        TableSpec named = pipeline.tables().get(guarded.name());
        if (!(named == null ? Approval.NONE : named.approval()).isAsStrictAs(guarded.approval())
            || pipeline.tables().values().stream()
                .anyMatch(
                    table ->
                        isAt(table, guarded)
                            && !table.approval().isAsStrictAs(guarded.approval()))) {
          throw BackfillException.refused(
              "Cannot lift the approval of " + guarded.name() + " with --set.",
              "the pipeline file says who must approve a change to that table, or to one that it reads.",
              "leave out the flag, and have the change approved; or try it in an environment.");
        }
        if (guarded.freeze() != null
            && pipeline.tables().values().stream()
                .anyMatch(
                    table ->
                        isAt(table, guarded)
                            && !Objects.equals(table.freeze(), guarded.freeze()))) {
          throw BackfillException.refused(
              "Cannot change the freeze of " + guarded.name() + " with --set.",
              "the pipeline file says which of its periods are closed.",
              "leave out the flag, and change them with --stage and publish; or try it in an environment.");
        }
      }
    }
    return new Loaded(pipeline, flags);
  }

  private static boolean isAt(TableSpec table, TableSpec other) {
    return table.location().canonical().equals(other.location().canonical());
  }
}
