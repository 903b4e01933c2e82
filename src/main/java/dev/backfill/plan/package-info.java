/** A request, the ledger and observed changes to an immutable plan. No Spark and no I/O. */
@NullMarked
package dev.backfill.plan;

import org.jspecify.annotations.NullMarked;
