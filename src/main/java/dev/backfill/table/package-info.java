/** What backfill needs of a table format. Snapshot ids are opaque here and everywhere above. */
package dev.backfill.table;
