/**
 * Apache Iceberg's answer to {@code table}, through its Java API. No class here is loaded unless
 * Iceberg's runtime is on the class path.
 */
@NullMarked
package dev.backfill.table.iceberg;

import org.jspecify.annotations.NullMarked;
