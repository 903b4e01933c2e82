/**
 * The Spark session with its late start, pinned settings, job labels and threads. It never changes
 * the caller's session.
 */
package dev.backfill.spark;
