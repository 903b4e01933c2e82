package dev.backfill.table.iceberg;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.function.Consumer;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/**
 * Takes the place of an append's commit, so that Spark writes a table's files and commits nothing.
 */
final class NewFiles implements AppendFiles {
  private final List<DataFile> files = new ArrayList<>();

  private NewFiles() {}

  /** The rows, whose columns are matched by name, as files that no snapshot holds yet. */
  static List<DataFile> write(Dataset<Row> rows, Table table) {
    NewFiles written = new NewFiles();
    TableObjectCatalog.append(
        rows.select(
            table.schema().columns().stream()
                .map(column -> StoredTypes.exactly(column).as(column.name()))
                .toArray(Column[]::new)),
        new FrozenTable(table, "new") {
          private static final long serialVersionUID = 1L;

          /** With that property Spark would skip its casts, and with them the check for NULLs. */
          @Override
          public Map<String, String> properties() {
            Map<String, String> all = new HashMap<>(super.properties());
            all.remove("write.spark.accept-any-schema");
            return all;
          }

          @Override
          public AppendFiles newAppend() {
            return written;
          }
        });
    return written.files;
  }

  @Override
  public AppendFiles appendFile(DataFile file) {
    files.add(file);
    return this;
  }

  @Override
  public void commit() {}

  @Override
  public AppendFiles set(String property, String value) {
    return this;
  }

  @Override
  public AppendFiles toBranch(String branch) {
    return this;
  }

  @Override
  public AppendFiles appendManifest(ManifestFile file) {
    throw new UnsupportedOperationException();
  }

  @Override
  public AppendFiles deleteWith(Consumer<String> delete) {
    throw new UnsupportedOperationException();
  }

  @Override
  public AppendFiles stageOnly() {
    throw new UnsupportedOperationException();
  }

  @Override
  public AppendFiles scanManifestsWith(ExecutorService threads) {
    throw new UnsupportedOperationException();
  }

  @Override
  public Snapshot apply() {
    throw new UnsupportedOperationException();
  }
}
