/** Grains, partitions and windows, and the SQL that cuts rows by them. No Spark. */
package dev.backfill.time;
