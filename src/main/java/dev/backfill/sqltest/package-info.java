/** Runs the tests of a pipeline file: given rows in, expected rows out. */
@NullMarked
package dev.backfill.sqltest;

import org.jspecify.annotations.NullMarked;
