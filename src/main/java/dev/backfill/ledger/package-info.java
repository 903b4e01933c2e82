/**
 * The records of backfills, partitions and backups, and which command may follow which. No Spark
 * and no I/O.
 */
package dev.backfill.ledger;
