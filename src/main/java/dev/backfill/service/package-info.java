/**
 * {@code BackfillService}, and one short class for each command. A command plans through {@code
 * bind}, and writes only through {@code execute}.
 */
package dev.backfill.service;
