package dev.backfill.state;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.backfill.api.Totals;
import dev.backfill.ledger.Digest;
import dev.backfill.ledger.Entry;
import dev.backfill.ledger.Evidence;
import dev.backfill.ledger.InputMark;
import java.io.ByteArrayOutputStream;
import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Packs a recap, for {@link RecapReader}. Ten years of hours are 70 MB of JSON, which takes seconds
 * to parse. Here each text is spelled out once, and is a number from then on.
 */
final class RecapWriter {
  private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();
  private final Map<String, Integer> texts = new HashMap<>();

  private RecapWriter() {}

  static byte[] write(LedgerCheckpoint recap) {
    RecapWriter out = new RecapWriter();
    out.number(StateJson.FORMAT_VERSION);
    out.number(LedgerCheckpoint.LAYOUT);
    out.text(recap.stamp());
    out.list(recap.lines(), out::line);
    out.optional(recap.efforts(), out::efforts);
    return out.bytes.toByteArray();
  }

  private void efforts(StatsByBackfill efforts) {
    map(
        efforts.totals(),
        effort -> {
          number(effort.partitions());
          number(effort.failed());
          number(effort.took().toMillis());
        });
    map(efforts.failedByPartition(), partitions -> map(partitions, this::flag));
  }

  private void line(ProgressLine line) {
    number(line.sequence());
    optional(line.header(), header -> text(StateJson.write(header)));
    optional(line.entry(), this::entry);
    optional(line.location(), this::text);
  }

  private void entry(Entry entry) {
    text(entry.backfillId());
    text(entry.table());
    text(entry.partition());
    text(entry.kind().name());
    optional(entry.reason(), reason -> text(reason.name()));
    instant(entry.startedAt());
    optional(entry.completedAt(), this::instant);
    optional(entry.error(), this::text);
    optional(entry.evidence(), this::evidence);
  }

  private void evidence(Evidence evidence) {
    text(evidence.logic());
    map(evidence.inputs(), this::mark);
    instant(evidence.asOf());
    flag(evidence.open());
    text(evidence.targetStamp());
    digest(evidence.digest());
    digest(evidence.replaced());
    totals(evidence.impact().before());
    totals(evidence.impact().after());
    optional(
        evidence.remainder(),
        remainder -> {
          text(remainder.flags());
          text(remainder.reason().name());
        });
  }

  private void mark(InputMark mark) {
    text(mark.stamp());
    text(mark.version());
    optional(mark.digest(), this::digest);
    list(mark.days(), this::number);
    optional(mark.types(), this::text);
    optional(
        mark.oldest(),
        oldest -> {
          instant(oldest.time());
          number(oldest.rows());
        });
  }

  private void digest(Digest digest) {
    number(digest.rows());
    number(digest.hash());
    optional(digest.detail(), this::number);
  }

  private void totals(Totals totals) {
    number(totals.rows());
    map(totals.sums(), sum -> text(sum.toString()));
    map(totals.notFinite(), this::number);
  }

  private void instant(Instant instant) {
    number(instant.getEpochSecond());
    number(instant.getNano());
  }

  private <T> void list(Collection<T> items, Consumer<T> item) {
    number(items.size());
    items.forEach(item);
  }

  private <T> void map(Map<String, T> items, Consumer<T> value) {
    list(
        items.entrySet(),
        item -> {
          text(item.getKey());
          value.accept(item.getValue());
        });
  }

  private <T> void optional(@Nullable T value, Consumer<T> present) {
    flag(value != null);
    if (value != null) {
      present.accept(value);
    }
  }

  private void flag(boolean flag) {
    bytes.write(flag ? 1 : 0);
  }

  /** 0 announces a new text; any other number is an earlier one's. */
  private void text(String text) {
    Integer known = texts.putIfAbsent(text, texts.size() + 1);
    number(known == null ? 0 : known);
    if (known == null) {
      byte[] spelled = text.getBytes(UTF_8);
      number(spelled.length);
      bytes.writeBytes(spelled);
    }
  }

  /** Seven bits a byte, the lowest first. */
  private void number(long number) {
    long rest = number;
    for (; (rest & ~0x7FL) != 0; rest >>>= 7) {
      bytes.write((int) (rest & 0x7F) | 0x80);
    }
    bytes.write((int) rest);
  }
}
