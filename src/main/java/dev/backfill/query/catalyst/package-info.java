/**
 * Reads and builds the plans of Spark's optimiser, Catalyst, and traces where each column comes
 * from. It uses none of the other subpackages.
 */
@NullMarked
package dev.backfill.query.catalyst;

import org.jspecify.annotations.NullMarked;
