/** What a running backfill tells its listeners. No Spark. */
package dev.backfill.event;
