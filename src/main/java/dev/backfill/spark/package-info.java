/**
 * The Spark session with its late start, pinned settings, job labels and threads. It never changes
 * the caller's session.
 */
@NullMarked
package dev.backfill.spark;

import org.jspecify.annotations.NullMarked;
