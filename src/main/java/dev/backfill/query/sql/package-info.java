/**
 * SQL as text: its tokens, parameters and fingerprint, what it reads, and why it may be refused.
 */
@NullMarked
package dev.backfill.query.sql;

import org.jspecify.annotations.NullMarked;
