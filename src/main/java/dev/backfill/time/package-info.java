/** Grains, partitions and windows, and the SQL that cuts rows by them. No Spark. */
@NullMarked
package dev.backfill.time;

import org.jspecify.annotations.NullMarked;
