package dev.backfill.query;

import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/** Logic written in SQL. */
final class SqlQuery implements Query {
  private static final List<String> TIME_PARAMETERS =
      List.of("partition", "window_start", "window_end");

  private final SparkSession spark;
  private final SqlText text;
  private final Refusals refusals;
  private final Warnings warnings;
  private final Map<String, Integer> reads;
  private final Map<String, Object> usedVars;
  private final List<String> usedTimes;

  SqlQuery(SparkSession spark, String table, SqlText text, Map<String, Object> vars) {
    this.spark = spark;
    this.text = text;
    this.refusals = new Refusals(table, text::point);
    this.warnings = new Warnings(table, text::place);
    Set<String> parameters = new HashSet<>(vars.keySet());
    parameters.addAll(TIME_PARAMETERS);
    this.reads = Statement.parse(spark, text, parameters, refusals).reads();
    Set<String> markers = text.markers();
    this.usedVars = new HashMap<>(vars);
    usedVars.keySet().retainAll(markers);
    this.usedTimes = TIME_PARAMETERS.stream().filter(markers::contains).toList();
    for (String name : usedTimes) {
      if (vars.containsKey(name)) {
        throw refusals.reservedVar(name);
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
      throw refusals.timeOfWholeTable(":" + usedTimes.get(0));
    }
    String obstacle = usedTimes.isEmpty() ? null : "the parameter :" + usedTimes.get(0);
    return new QueryAnalyser(spark, this, refusals, warnings, inputs, output)
        .inspect(Unrepeatable.inText(text.tokens()), obstacle);
  }

  @Override
  public Dataset<Row> evaluate(Map<String, Dataset<Row>> inputs, Partition partition) {
    Map<String, Object> arguments = new HashMap<>(usedVars);
    usedTimes.forEach(name -> arguments.put(name, timeOf(name, partition)));
    synchronized (spark) {
      try {
        reads.forEach((name, line) -> register(name, line, inputs.get(name)));
        Dataset<Row> rows = spark.sql(text.sql(), arguments);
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
    input.createOrReplaceTempView("`" + name.replace("`", "``") + "`");
  }

  private static Object timeOf(String parameter, Partition partition) {
    if (parameter.equals("window_end")) {
      return partition.window().end();
    }
    boolean isDate = parameter.equals("partition") && partition.grain() != Grain.HOUR;
    return isDate ? partition.start().toLocalDate() : partition.window().start();
  }
}
