/** Delta Lake's answer to {@code table}, through its public API and its open log protocol. */
@NullMarked
package dev.backfill.table.delta;

import org.jspecify.annotations.NullMarked;
