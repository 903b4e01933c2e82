/** Status, past backfills and estimates. It only reads. */
package dev.backfill.history;
