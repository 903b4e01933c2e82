/** Messages to the webhook. */
@NullMarked
package dev.backfill.report.notify;

import org.jspecify.annotations.NullMarked;
