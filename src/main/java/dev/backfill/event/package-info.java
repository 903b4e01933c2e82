/** What a running backfill tells its listeners. No Spark. */
@NullMarked
package dev.backfill.event;

import org.jspecify.annotations.NullMarked;
