/**
 * Ties a pipeline to its data: analysed tables, pinned inputs, and the changes that the planner
 * asks about. It only reads.
 */
package dev.backfill.bind;
