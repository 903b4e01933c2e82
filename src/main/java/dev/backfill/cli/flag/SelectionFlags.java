package dev.backfill.cli.flag;

import dev.backfill.api.Pace;
import dev.backfill.api.Request;
import dev.backfill.api.Selection;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Which partitions a command takes. */
public final class SelectionFlags {
  @Option(
      names = "--start",
      paramLabel = "DATE",
      description = "The first day (2024-01-31), month (2024-01) or hour.")
  @Nullable String start;

  @Option(
      names = "--end",
      paramLabel = "DATE",
      description = "The last, included. Default: the last closed partition.")
  @Nullable String end;

  @Option(
      names = "--dates",
      paramLabel = "DATE",
      split = ",",
      preprocessor = FlagValues.CommaList.class,
      description = "Only these.")
  List<String> dates = new ArrayList<>();

  @Option(names = "--full", description = "All history, from the first timestamp.")
  boolean full;

  @Option(
      names = "--affected-by",
      paramLabel = "CONDITION",
      description = {
        "Only partitions with matching input rows, as in",
        "\"orders: region = 'EU'\"."
      })
  @Nullable String affectedBy;

  @Option(
      names = "--exclude",
      paramLabel = "DATE",
      split = ",",
      preprocessor = FlagValues.CommaList.class,
      description = "All but these.")
  List<String> exclude = new ArrayList<>();

  @Option(
      names = "--table",
      paramLabel = "NAME",
      split = ",",
      preprocessor = FlagValues.CommaList.class,
      converter = FlagValues.Name.class,
      description =
          "Only these tables, and those that read them; +NAME takes its upstream tables too. Default: all.")
  public List<String> tables = new ArrayList<>();

  @Option(
      names = "--changed",
      description =
          "Only the tables whose logic is not the one on record, and those that read them.")
  boolean changed;

  @Option(names = "--no-downstream", description = "Leave out the tables that read the named ones.")
  boolean noDownstream;

  @Option(
      names = "--where",
      paramLabel = "CONDITION",
      description =
          "With one --table: change only the rows for which this holds, as in \"country = 'DE'\".")
  @Nullable String where;

  @Option(
      names = "--columns",
      paramLabel = "NAME",
      split = ",",
      preprocessor = FlagValues.CommaList.class,
      converter = FlagValues.Name.class,
      description = "With one --table: change only these columns, pairing rows by its key.")
  List<String> columns = new ArrayList<>();

  @Option(
      names = "--latest",
      paramLabel = "SNAPSHOT",
      split = ",",
      preprocessor = FlagValues.CommaList.class,
      converter = FlagValues.Name.class,
      description =
          "Let the partitions see this snapshot's newest capture, not that of their own time.")
  List<String> latest = new ArrayList<>();

  public Selection selection() {
    return new Selection(
        start,
        end,
        dates,
        exclude,
        full,
        affectedBy,
        tables,
        !noDownstream,
        where,
        columns,
        latest,
        changed);
  }

  /** A request for this selection, with everything else at its default. */
  public Request request(boolean force) {
    return new Request(selection(), Pace.DEFAULT, null, null, force, false, false, List.of());
  }
}
