/**
 * Plans, results and status as text, JSON, HTML and webhook messages. It reads results, and never a
 * table or the state.
 */
package dev.backfill.report;
