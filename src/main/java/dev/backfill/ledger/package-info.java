/**
 * The records of backfills, partitions and backups, and which command may follow which. No Spark
 * and no I/O.
 */
@NullMarked
package dev.backfill.ledger;

import org.jspecify.annotations.NullMarked;
