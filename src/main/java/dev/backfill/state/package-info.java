/**
 * What lies under the state folder: progress, stages, backups and scratch, and the format they are
 * stored in.
 */
package dev.backfill.state;
