/**
 * Plans, results and status as text, JSON, HTML and webhook messages. It reads results, and never a
 * table or the state.
 */
@NullMarked
package dev.backfill.report;

import org.jspecify.annotations.NullMarked;
