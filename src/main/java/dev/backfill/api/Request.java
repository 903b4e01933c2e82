package dev.backfill.api;

import java.time.Duration;
import java.time.LocalTime;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What to backfill, and how. Each part is the command line's flag of the same name.
 *
 * @param id absent to have one made, or to continue the unfinished backfill of the same request
 */
public record Request(
    Selection selection,
    Pace pace,
    @Nullable String id,
    @Nullable String reason,
    boolean force,
    boolean stage,
    boolean allowEmpty,
    List<String> acceptedChecks) {
  public Request {
    acceptedChecks = List.copyOf(acceptedChecks);
    // It names folders, also on file systems that ignore case.
    if (id != null && !id.matches("[A-Za-z0-9][A-Za-z0-9._-]{0,99}")) {
      throw BackfillException.refused(
          "Cannot use '" + id + "' as an id.",
          "an id has up to 100 letters, digits, dots, dashes and underscores, and starts with a letter or digit.",
          "choose one such as refund-fix.");
    }
    id = id == null ? null : id.toLowerCase(Locale.ROOT);
  }

  /** Starts from the scheduled run, at the default pace. */
  public static Builder builder() {
    return new Request(
            Selection.SCHEDULED, Pace.DEFAULT, null, null, false, false, false, List.of())
        .toBuilder();
  }

  public Request with(Selection other) {
    return new Request(other, pace, id, reason, force, stage, allowEmpty, acceptedChecks);
  }

  public Builder toBuilder() {
    return new Builder(this);
  }

  /** Collects a request's parts. */
  public static final class Builder {
    private @Nullable String start;
    private @Nullable String end;
    private List<String> dates;
    private List<String> exclude;
    private boolean full;
    private @Nullable String affectedBy;
    private List<String> tables;
    private boolean downstream;
    private @Nullable String where;
    private List<String> columns;
    private List<String> latest;
    private boolean changed;
    private int batchSize;
    private int parallelism;
    private Duration pause;
    private int maxPartitions;
    private @Nullable LocalTime onlyFrom;
    private @Nullable LocalTime onlyUntil;
    private boolean newestFirst;
    private boolean continueOnFailure;
    private @Nullable String id;
    private @Nullable String reason;
    private boolean force;
    private boolean stage;
    private boolean allowEmpty;
    private final Set<String> acceptedChecks;

    private Builder(Request from) {
      start = from.selection.start();
      end = from.selection.end();
      dates = from.selection.dates();
      exclude = from.selection.exclude();
      full = from.selection.full();
      affectedBy = from.selection.affectedBy();
      tables = from.selection.tables();
      downstream = from.selection.downstream();
      where = from.selection.where();
      columns = from.selection.columns();
      latest = from.selection.latest();
      changed = from.selection.changed();
      batchSize = from.pace.batchSize();
      parallelism = from.pace.parallelism();
      pause = from.pace.pause();
      maxPartitions = from.pace.maxPartitions();
      onlyFrom = from.pace.onlyFrom();
      onlyUntil = from.pace.onlyUntil();
      newestFirst = from.pace.newestFirst();
      continueOnFailure = from.pace.continueOnFailure();
      id = from.id;
      reason = from.reason;
      force = from.force;
      stage = from.stage;
      allowEmpty = from.allowEmpty;
      acceptedChecks = new LinkedHashSet<>(from.acceptedChecks);
    }

    /** Both are included. */
    public Builder range(String first, String last) {
      start = first;
      end = last;
      return this;
    }

    public Builder start(String first) {
      start = first;
      return this;
    }

    public Builder end(String last) {
      end = last;
      return this;
    }

    public Builder dates(String... values) {
      dates = List.of(values);
      return this;
    }

    public Builder exclude(String... values) {
      exclude = List.of(values);
      return this;
    }

    public Builder tables(String... values) {
      tables = List.of(values);
      return this;
    }

    public Builder full() {
      full = true;
      return this;
    }

    public Builder affectedBy(String inputAndCondition) {
      affectedBy = inputAndCondition;
      return this;
    }

    /** Changes only the rows of the one named table for which this SQL condition holds. */
    public Builder where(String condition) {
      where = condition;
      return this;
    }

    /** Changes only these columns of the one named table, pairing rows by its key. */
    public Builder columns(String... names) {
      columns = List.of(names);
      return this;
    }

    /** Lets the selected partitions see the newest capture of these snapshots. */
    public Builder latest(String... snapshots) {
      latest = List.of(snapshots);
      return this;
    }

    /** Takes only the tables whose logic is not the one on record, and those that read them. */
    public Builder changed() {
      changed = true;
      return this;
    }

    public Builder noDownstream() {
      downstream = false;
      return this;
    }

    public Builder batchSize(int count) {
      batchSize = count;
      return this;
    }

    public Builder parallelism(int count) {
      parallelism = count;
      return this;
    }

    public Builder maxPartitions(int count) {
      maxPartitions = count;
      return this;
    }

    public Builder pause(Duration time) {
      pause = time;
      return this;
    }

    public Builder onlyBetween(LocalTime from, LocalTime until) {
      onlyFrom = from;
      onlyUntil = until;
      return this;
    }

    public Builder newestFirst() {
      newestFirst = true;
      return this;
    }

    public Builder continueOnFailure() {
      continueOnFailure = true;
      return this;
    }

    public Builder stopOnFailure() {
      continueOnFailure = false;
      return this;
    }

    public Builder id(String name) {
      id = name;
      return this;
    }

    public Builder reason(String text) {
      reason = text;
      return this;
    }

    public Builder force() {
      force = true;
      return this;
    }

    public Builder stage() {
      stage = true;
      return this;
    }

    public Builder allowEmpty() {
      allowEmpty = true;
      return this;
    }

    public Builder acceptCheck(String name) {
      acceptedChecks.add(name);
      return this;
    }

    public Request build() {
      return new Request(
          new Selection(
              start,
              end,
              dates,
              exclude,
              full,
              affectedBy,
              tables,
              downstream,
              where,
              columns,
              latest,
              changed),
          new Pace(
              batchSize,
              parallelism,
              pause,
              maxPartitions,
              onlyFrom,
              onlyUntil,
              newestFirst,
              continueOnFailure),
          id,
          reason,
          force,
          stage,
          allowEmpty,
          List.copyOf(acceptedChecks));
    }
  }
}
