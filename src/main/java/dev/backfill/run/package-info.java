/**
 * Batches, their pace, and the one commit path. Nothing else writes to a table, a stage or a
 * backup.
 */
package dev.backfill.run;
