/** Where tables and backfills stand, and how long a plan will take. It only reads. */
@NullMarked
package dev.backfill.status;

import org.jspecify.annotations.NullMarked;
