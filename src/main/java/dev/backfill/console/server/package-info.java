/** Requests, sign-in, and the work and caches that outlive a request. It knows no page. */
@NullMarked
package dev.backfill.console.server;

import org.jspecify.annotations.NullMarked;
