/**
 * The released entry points: {@code Main}, {@code Backfill}, {@code Script} and the S3 log store.
 * Only this package starts or stops Spark, or ends the process.
 */
@NullMarked
package dev.backfill;

import org.jspecify.annotations.NullMarked;
