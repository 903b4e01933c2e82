package dev.backfill.source.text;

import java.util.Map;
import org.apache.hadoop.fs.Path;

/**
 * One file of a CSV or JSON source.
 *
 * @param folders the {@code key=value} folders on its way, with keys in lower case
 */
public record TextFile(Path path, long size, Map<String, String> folders) {}
