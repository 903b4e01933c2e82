package dev.backfill.state;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.backfill.api.Impact;
import dev.backfill.api.Reason;
import dev.backfill.api.Totals;
import dev.backfill.ledger.BackfillRecord;
import dev.backfill.ledger.Digest;
import dev.backfill.ledger.Entry;
import dev.backfill.ledger.Evidence;
import dev.backfill.ledger.InputMark;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;

/** Unpacks what {@link RecapWriter} wrote, in the same order. */
final class RecapReader {
  private final byte[] bytes;
  private final List<String> texts = new ArrayList<>();
  private int at;

  private RecapReader(byte[] bytes) {
    this.bytes = bytes;
  }

  /** Empty if it is of another commit, or in another form. */
  static Optional<LedgerCheckpoint> read(byte[] bytes, String stamp) {
    RecapReader in = new RecapReader(bytes);
    return in.number() == StateJson.FORMAT_VERSION
            && in.number() == LedgerCheckpoint.LAYOUT
            && in.text().equals(stamp)
        ? Optional.of(
            new LedgerCheckpoint(stamp, in.list(in::line), in.flag() ? in.efforts() : null))
        : Optional.empty();
  }

  private StatsByBackfill efforts() {
    return new StatsByBackfill(
        map(() -> new ProgressTable.RunStats(number(), number(), Duration.ofMillis(number()))),
        map(() -> map(this::flag)));
  }

  private ProgressLine line() {
    return new ProgressLine(
        number(),
        flag() ? StateJson.read(text(), BackfillRecord.class) : null,
        flag() ? entry() : null,
        flag() ? text() : null);
  }

  private Entry entry() {
    return new Entry(
        text(),
        text(),
        text(),
        Entry.Kind.valueOf(text()),
        flag() ? Reason.valueOf(text()) : null,
        instant(),
        flag() ? instant() : null,
        flag() ? text() : null,
        flag() ? evidence() : null);
  }

  private Evidence evidence() {
    return new Evidence(
        text(),
        map(this::mark),
        instant(),
        flag(),
        text(),
        digest(),
        digest(),
        new Impact(totals(), totals()),
        flag() ? new Evidence.Remainder(text(), Reason.valueOf(text())) : null);
  }

  private InputMark mark() {
    return new InputMark(
        text(),
        text(),
        flag() ? digest() : null,
        list(this::number),
        flag() ? text() : null,
        flag() ? new InputMark.Oldest(instant(), number()) : null);
  }

  private Digest digest() {
    return new Digest(number(), number(), flag() ? Long.valueOf(number()) : null);
  }

  private Totals totals() {
    return new Totals(number(), map(() -> new BigDecimal(text())), map(this::number));
  }

  private Instant instant() {
    return Instant.ofEpochSecond(number(), number());
  }

  private <T> List<T> list(Supplier<T> item) {
    List<T> items = new ArrayList<>(2);
    for (long left = number(); left > 0; left--) {
      items.add(item.get());
    }
    return items;
  }

  private <T> Map<String, T> map(Supplier<T> value) {
    Map<String, T> items = new LinkedHashMap<>(2);
    for (long left = number(); left > 0; left--) {
      items.put(text(), value.get());
    }
    return items;
  }

  private boolean flag() {
    return bytes[at++] != 0;
  }

  private String text() {
    int known = (int) number();
    if (known > 0) {
      return texts.get(known - 1);
    }
    int length = (int) number();
    String text = new String(bytes, at, length, UTF_8);
    at += length;
    texts.add(text);
    return text;
  }

  private long number() {
    long number = 0;
    for (int shift = 0; ; shift += 7) {
      byte next = bytes[at++];
      number |= (next & 0x7FL) << shift;
      if (next >= 0) {
        return number;
      }
    }
  }
}
