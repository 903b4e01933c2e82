/**
 * A table's logic, as SQL or a class. Other packages use only the types here: {@link
 * dev.backfill.query.Views} makes a {@link dev.backfill.query.Query}, whose {@link
 * dev.backfill.query.Analysis} says how it may run. It reads no rows.
 */
@NullMarked
package dev.backfill.query;

import org.jspecify.annotations.NullMarked;
