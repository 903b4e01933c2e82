/**
 * Ties a pipeline to its data: analysed tables, pinned inputs, and the changes that the planner
 * asks about. It writes nothing but its own cache.
 */
@NullMarked
package dev.backfill.bind;

import org.jspecify.annotations.NullMarked;
