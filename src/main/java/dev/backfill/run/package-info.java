/** Takes a plan through its batches at the asked pace: a run, a dry run or a publish. */
@NullMarked
package dev.backfill.run;

import org.jspecify.annotations.NullMarked;
