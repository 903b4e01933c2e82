/** A request, the ledger and observed changes to an immutable plan. No Spark and no I/O. */
package dev.backfill.plan;
