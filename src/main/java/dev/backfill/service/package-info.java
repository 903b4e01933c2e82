/**
 * {@code BackfillService}, and one short class for each command. A command plans through {@code
 * bind}, and writes only through {@code run}.
 */
@NullMarked
package dev.backfill.service;

import org.jspecify.annotations.NullMarked;
