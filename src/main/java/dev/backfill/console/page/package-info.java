/** What each page shows and each form does. */
@NullMarked
package dev.backfill.console.page;

import org.jspecify.annotations.NullMarked;
