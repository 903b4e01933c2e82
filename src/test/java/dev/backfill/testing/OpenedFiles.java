package dev.backfill.testing;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerEvent;
import org.apache.spark.sql.execution.SparkPlanInfo;
import org.apache.spark.sql.execution.ui.SparkListenerDriverAccumUpdates;
import org.apache.spark.sql.execution.ui.SparkListenerSQLExecutionStart;

/** Counts the data files that each scan of one table reads, by Spark's own metrics. */
public final class OpenedFiles extends SparkListener implements AutoCloseable {
  private final String location;
  private final Set<Long> metrics = ConcurrentHashMap.newKeySet();
  private final Map<Long, Long> files = new ConcurrentHashMap<>();

  public OpenedFiles(Warehouse warehouse, String table) {
    location = warehouse.path(table) + "]";
    SharedSpark.session().sparkContext().addSparkListener(this);
  }

  @Override
  public void onOtherEvent(SparkListenerEvent event) {
    if (event instanceof SparkListenerSQLExecutionStart start) {
      findScans(start.sparkPlanInfo());
    } else if (event instanceof SparkListenerDriverAccumUpdates updates) {
      for (var all = updates.accumUpdates().iterator(); all.hasNext(); ) {
        var update = all.next();
        if (metrics.contains((Long) update._1()) && (Long) update._2() > 0) {
          files.put((Long) update._1(), (Long) update._2());
        }
      }
    }
  }

  private void findScans(SparkPlanInfo node) {
    if (node.metadata().contains("Location")
        && node.metadata().apply("Location").endsWith(location)) {
      for (var all = node.metrics().iterator(); all.hasNext(); ) {
        var metric = all.next();
        if (metric.name().equals("number of files read")) {
          metrics.add(metric.accumulatorId());
        }
      }
    }
    for (var children = node.children().iterator(); children.hasNext(); ) {
      findScans(children.next());
    }
  }

  /** The number of files of each scan that read any since the last call. */
  public List<Long> drainScans() {
    try {
      SharedSpark.session().sparkContext().listenerBus().waitUntilEmpty(120_000);
    } catch (java.util.concurrent.TimeoutException e) {
      throw new IllegalStateException(e);
    }
    List<Long> scans = List.copyOf(files.values());
    files.clear();
    return scans;
  }

  @Override
  public void close() {
    SharedSpark.session().sparkContext().removeSparkListener(this);
  }
}
