package dev.backfill.query;

import dev.backfill.query.label.Labelling;
import dev.backfill.query.sql.Fingerprint;
import dev.backfill.query.sql.Nondeterminism;
import dev.backfill.query.sql.Refusals;
import dev.backfill.query.sql.SqlText;
import dev.backfill.query.sql.Statement;
import dev.backfill.query.sql.TimeParameter;
import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import dev.backfill.time.Sql;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/** Logic written in SQL. */
final class SqlQuery implements Query {
  private final SparkSession spark;
  private final SqlText text;
  private final Refusals refusals;

  private final Map<String, Integer> reads;
  private final Map<String, Object> usedVars;
  private final List<TimeParameter> usedTimes;

  SqlQuery(SparkSession spark, String table, SqlText text, Map<String, Object> vars) {
    this.spark = spark;
    this.text = text;
    this.refusals = new Refusals(table, text::point);

    Set<String> parameters = new HashSet<>(vars.keySet());
    Stream.of(TimeParameter.values()).forEach(time -> parameters.add(time.word()));
    this.reads = Statement.readsOf(spark, text, parameters, refusals);
    Set<String> markers = text.markers();
    this.usedVars = new HashMap<>(vars);
    usedVars.keySet().retainAll(markers);
    this.usedTimes =
        Stream.of(TimeParameter.values()).filter(time -> markers.contains(time.word())).toList();
    for (TimeParameter time : usedTimes) {
      if (vars.containsKey(time.word())) {
        throw refusals.reservedVar(time.word());
      }
    }
  }

  SqlText source() {
    return text;
  }

  @Override
  public Set<String> reads() {
    return Collections.unmodifiableSet(reads.keySet());
  }

  @Override
  public String text() {
    return text.sql();
  }

  @Override
  public String fingerprint() {
    return Fingerprint.ofSql(text.tokens(), usedVars);
  }

  @Override
  public Analysis analyse(List<InputShape> inputs, OutputShape output) {
    if (output.grain() == Grain.NONE && !usedTimes.isEmpty()) {
      throw refusals.timeOfWholeTable(":" + usedTimes.get(0).word());
    }
    String obstacle = usedTimes.isEmpty() ? null : "the parameter :" + usedTimes.get(0).word();
    return new QueryAnalyser(spark, this, refusals, inputs, output)
        .inspect(Nondeterminism.inText(text.tokens()), obstacle);
  }

  @Override
  public Dataset<Row> evaluate(Map<String, Dataset<Row>> inputs, Partition partition) {
    Map<String, Object> arguments = new HashMap<>(usedVars);
    usedTimes.forEach(time -> arguments.put(time.word(), time.valueFor(partition)));
    return analysed(text.sql(), arguments, inputs);
  }

  @Override
  public Dataset<Row> evaluate(Map<String, Dataset<Row>> inputs, Labels labels) {
    Dataset<Row> rows = withStandIns(inputs, labels.partitions().get(0).grain());
    return spark.withActive(() -> new Labelling(spark, labels.partitions()).rewrite(rows));
  }

  @Override
  public boolean usesTime() {
    return !usedTimes.isEmpty();
  }

  /** The query with a stand-in for each time parameter. It is to be labelled, and cannot run. */
  Dataset<Row> withStandIns(Map<String, Dataset<Row>> inputs, Grain grain) {
    Map<String, String> standIns = new HashMap<>();
    usedTimes.forEach(time -> standIns.put(time.word(), time.standInSql(grain)));
    return analysed(text.replacingMarkers(standIns), usedVars, inputs);
  }

  private Dataset<Row> analysed(
      String sql, Map<String, Object> arguments, Map<String, Dataset<Row>> inputs) {
    synchronized (spark) {
      try {
        reads.forEach((name, line) -> register(name, line, inputs.get(name)));
        Dataset<Row> rows = spark.sql(sql, arguments);
        rows.queryExecution().assertAnalyzed();
        return rows;
      } catch (Exception | StackOverflowError e) {
        // Spark throws the checked AnalysisException without declaring it.
        throw refusals.invalid(e);
      } finally {
        // The public catalog's dropTempView would also uncache the input.
        reads.keySet().forEach(name -> spark.sessionState().catalog().dropTempView(name));
      }
    }
  }

  private void register(String name, int line, @Nullable Dataset<Row> input) {
    // Without its view in this session, the name could resolve to a table of the catalog.
    if (input == null) {
      throw refusals.undeclared(name, line);
    }
    if (!input.sparkSession().equals(spark)) {
      throw new IllegalArgumentException("The input " + name + " belongs to another Spark session");
    }
    input.createOrReplaceTempView(Sql.name(name));
  }
}
