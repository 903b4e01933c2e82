/**
 * The browser's front door: HTTP to a call of {@code BackfillService}, and its result to a page. It
 * holds no backfill logic and no state but caches, and touches neither Spark nor any table.
 */
@NullMarked
package dev.backfill.console;

import org.jspecify.annotations.NullMarked;
