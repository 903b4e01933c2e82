/**
 * The public request and result types. They depend on nothing else here, and are not the stored
 * format.
 */
@NullMarked
package dev.backfill.api;

import org.jspecify.annotations.NullMarked;
