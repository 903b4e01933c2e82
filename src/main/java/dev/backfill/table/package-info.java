/** What backfill needs of a table format. Snapshot ids are opaque here and everywhere above. */
@NullMarked
package dev.backfill.table;

import org.jspecify.annotations.NullMarked;
