/**
 * What lies under the state folder: progress, stages, backups and scratch, and the format they are
 * stored in.
 */
@NullMarked
package dev.backfill.state;

import org.jspecify.annotations.NullMarked;
