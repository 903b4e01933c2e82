package dev.backfill.ledger;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.backfill.api.BackfillException;
import dev.backfill.config.Approval;
import dev.backfill.config.Pipeline;
import dev.backfill.config.TableSpec;
import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import java.time.ZoneId;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.apache.commons.codec.digest.DigestUtils;

/** Who has approved a stage as it is now, and which of its tables still wait for that. */
public final class Approvals {
  private static final Set<Act.Kind> STAGING =
      Set.of(Act.Kind.REQUEST, Act.Kind.STAGE, Act.Kind.RESUME);

  private final BackfillRecord backfill;
  private final Map<String, Approval> guarded = new LinkedHashMap<>();
  private final String stamp;

  private record Table(String name, Grain grain, ZoneId zone) implements Partitioned {}

  public Approvals(Pipeline pipeline, Ledger ledger, BackfillRecord backfill) {
    this.backfill = backfill;
    Guards guards = new Guards(pipeline, ledger);
    Map<String, Map<Partition, Evidence>> staged = new HashMap<>();
    backfill
        .tables()
        .forEach(
            (name, logic) -> {
              Map<Partition, Evidence> rows = new TreeMap<>();
              ledger
                  .known(new Table(name, logic.grain(), pipeline.zone()))
                  .forEach(
                      partition ->
                          ledger
                              .staged(name, partition, backfill.id())
                              .ifPresent(entry -> rows.put(partition, entry.requireEvidence())));
              staged.put(name, rows);
              if (rows.entrySet().stream()
                  .anyMatch(
                      one ->
                          one.getValue().replaced().rows() > 0
                              || ledger.lastSuccess(name, one.getKey()).isPresent())) {
                guarded.putAll(guards.of(name));
              }
            });
    StringBuilder covered =
        new StringBuilder(
            new TreeSet<>(backfill.request().acceptedChecks())
                + " "
                + backfill.request().allowEmpty());
    new TreeMap<>(backfill.tables())
        .forEach(
            (name, logic) -> {
              covered
                  .append('\n')
                  .append(name)
                  .append(logic.fingerprint())
                  .append(backfill.scope().get(name));
              if (!onlyFollows(name, staged, pipeline)) {
                requireNonNull(staged.get(name))
                    .forEach(
                        (partition, evidence) ->
                            covered.append(partition).append(evidence.digest()));
              }
            });
    this.stamp = DigestUtils.sha256Hex(covered.toString()).substring(0, 32);
  }

  /**
   * Such a rollup takes in the nightly loads without a new approval. Its logic is covered all the
   * same.
   */
  private boolean onlyFollows(
      String table, Map<String, Map<Partition, Evidence>> staged, Pipeline pipeline) {
    List<String> upstream = requireNonNull(backfill.tables().get(table)).upstream();
    return backfill.request().selection().tables().stream()
            .noneMatch(name -> name.replace("+", "").equalsIgnoreCase(table))
        && upstream.stream()
            .flatMap(name -> Stream.ofNullable(pipeline.tables().get(name)))
            .noneMatch(TableSpec::isWhole)
        && upstream.stream().anyMatch(name -> !staged.getOrDefault(name, Map.of()).isEmpty())
        && requireNonNull(staged.get(table)).values().stream()
            .flatMap(evidence -> evidence.inputs().keySet().stream())
            .allMatch(input -> input.equals(table) || upstream.contains(input));
  }

  /** Stands for the range, the staged rows, the logic and the waivers. */
  public String stamp() {
    return stamp;
  }

  /** Those that have not lapsed. */
  public List<Act> valid() {
    // A publish that has taken in late data says which approved stage that one was before.
    Set<String> stamps = new HashSet<>(Set.of(stamp));
    for (int i = backfill.acts().size() - 1; i >= 0; i--) {
      Act act = backfill.acts().get(i);
      String[] step = requireNonNullElse(act.detail(), "").split(" ", 2);
      if (act.kind() == Act.Kind.PUBLISH && step.length == 2 && stamps.contains(step[1])) {
        stamps.add(step[0]);
      }
    }
    return backfill.acts().stream()
        .filter(
            act ->
                act.kind() == Act.Kind.APPROVE
                    && stamps.contains(act.detail())
                    && !hasStaged(act.user()))
        .toList();
  }

  /** The tables that may not be published yet. */
  public List<String> waiting() {
    return guarded.entrySet().stream()
        .filter(table -> valid().stream().map(Act::user).noneMatch(table.getValue()::admits))
        .map(Map.Entry::getKey)
        .toList();
  }

  /** Who may approve the waiting tables, in words. */
  public String wanted() {
    return waiting().stream()
        .map(table -> requireNonNull(guarded.get(table)).approvers())
        .map(users -> users.isEmpty() ? "someone who did not stage it" : String.join(" or ", users))
        .distinct()
        .collect(joining(", and by "));
  }

  /** Why this user's approval would not count, if it would not. */
  public Optional<String> objectionTo(String user) {
    if (hasStaged(user)) {
      return Optional.of(user + " staged it, and nobody approves their own change.");
    }
    return guarded.isEmpty()
            || guarded.values().stream().anyMatch(approval -> approval.admits(user))
        ? Optional.empty()
        : Optional.of(
            user
                + " is not among its approvers: "
                + guarded.values().stream()
                    .flatMap(approval -> approval.approvers().stream())
                    .distinct()
                    .collect(joining(", "))
                + ".");
  }

  /** Whether someone approved it before it was staged again. */
  public boolean hasLapsed() {
    return backfill.acts().stream().filter(act -> act.kind() == Act.Kind.APPROVE).count()
        > valid().size();
  }

  public void require() {
    if (!waiting().isEmpty()) {

      throw BackfillException.refused(
          "Cannot publish " + backfill.id() + ".",
          "%s must be approved by %s%s."
              .formatted(
                  String.join(", ", waiting()),
                  wanted(),
                  hasLapsed() ? "; an earlier approval lapsed when it was staged again" : ""),
          "have them look at `diff %1$s`, and run: approve %1$s".formatted(backfill.id()));
    }
  }

  private boolean hasStaged(String user) {
    return backfill.acts().stream()
        .anyMatch(act -> STAGING.contains(act.kind()) && act.user().equalsIgnoreCase(user));
  }
}
