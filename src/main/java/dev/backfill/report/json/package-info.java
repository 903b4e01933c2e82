/** Results as JSON documents. Their field names are part of the manual. */
@NullMarked
package dev.backfill.report.json;

import org.jspecify.annotations.NullMarked;
