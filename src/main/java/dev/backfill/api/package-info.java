/**
 * The public request and result types. They depend on nothing else here, and are not the stored
 * format.
 */
package dev.backfill.api;
