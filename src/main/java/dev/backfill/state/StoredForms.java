package dev.backfill.state;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.databind.DeserializationContext;
import com.fasterxml.jackson.databind.JsonDeserializer;
import com.fasterxml.jackson.databind.JsonSerializer;
import com.fasterxml.jackson.databind.SerializerProvider;
import com.fasterxml.jackson.databind.module.SimpleModule;
import dev.backfill.api.Impact;
import dev.backfill.api.Pace;
import dev.backfill.api.Request;
import dev.backfill.api.Selection;
import dev.backfill.api.Totals;
import java.io.IOException;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.LocalTime;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The stored form of each public type that state holds. The public types may gain or rename parts
 * without changing the format, which only a change to these records does.
 */
final class StoredForms {
  record StoredRequest(
      StoredSelection selection,
      StoredPace pace,
      @Nullable String id,
      @Nullable String reason,
      boolean force,
      boolean stage,
      boolean allowEmpty,
      List<String> acceptedChecks) {
    static StoredRequest of(Request request) {
      return new StoredRequest(
          StoredSelection.of(request.selection()),
          StoredPace.of(request.pace()),
          request.id(),
          request.reason(),
          request.force(),
          request.stage(),
          request.allowEmpty(),
          request.acceptedChecks());
    }

    Request read() {
      return new Request(
          selection.read(), pace.read(), id, reason, force, stage, allowEmpty, acceptedChecks);
    }
  }

  record StoredSelection(
      @Nullable String start,
      @Nullable String end,
      List<String> dates,
      List<String> exclude,
      boolean full,
      @Nullable String affectedBy,
      List<String> tables,
      boolean downstream,
      @Nullable String where,
      @Nullable List<String> columns,
      @Nullable List<String> latest) {
    static StoredSelection of(Selection s) {
      return new StoredSelection(
          s.start(),
          s.end(),
          s.dates(),
          s.exclude(),
          s.full(),
          s.affectedBy(),
          s.tables(),
          s.downstream(),
          s.where(),
          s.columns(),
          s.latest());
    }

    Selection read() {
      return new Selection(
          start,
          end,
          dates,
          exclude,
          full,
          affectedBy,
          tables,
          downstream,
          where,
          requireNonNullElse(columns, List.of()),
          requireNonNullElse(latest, List.of()),
          false);
    }
  }

  record StoredPace(
      int batchSize,
      int parallelism,
      Duration pause,
      int maxPartitions,
      @Nullable LocalTime onlyFrom,
      @Nullable LocalTime onlyUntil,
      boolean newestFirst,
      boolean continueOnFailure) {
    static StoredPace of(Pace p) {
      return new StoredPace(
          p.batchSize(),
          p.parallelism(),
          p.pause(),
          p.maxPartitions(),
          p.onlyFrom(),
          p.onlyUntil(),
          p.newestFirst(),
          p.continueOnFailure());
    }

    Pace read() {
      return new Pace(
          batchSize,
          parallelism,
          pause,
          maxPartitions,
          onlyFrom,
          onlyUntil,
          newestFirst,
          continueOnFailure);
    }
  }

  record StoredTotals(
      long rows, Map<String, BigDecimal> sums, @Nullable Map<String, Long> notFinite) {}

  record StoredImpact(Totals before, Totals after) {}

  private StoredForms() {}

  static SimpleModule module() {
    SimpleModule module = new SimpleModule();
    add(module, Request.class, StoredRequest.class, StoredRequest::of, StoredRequest::read);
    add(
        module,
        Totals.class,
        StoredTotals.class,
        totals ->
            new StoredTotals(
                totals.rows(),
                totals.sums(),
                totals.notFinite().isEmpty() ? null : totals.notFinite()),
        stored ->
            new Totals(
                stored.rows(), stored.sums(), requireNonNullElse(stored.notFinite(), Map.of())));
    add(
        module,
        Impact.class,
        StoredImpact.class,
        impact -> new StoredImpact(impact.before(), impact.after()),
        stored -> new Impact(stored.before(), stored.after()));
    return module;
  }

  private static <T, S> void add(
      SimpleModule module,
      Class<T> type,
      Class<S> form,
      Function<T, S> store,
      Function<S, T> read) {
    module.addSerializer(
        type,
        new JsonSerializer<T>() {
          @Override
          public void serialize(T value, JsonGenerator out, SerializerProvider provider)
              throws IOException {
            provider.defaultSerializeValue(store.apply(value), out);
          }
        });
    module.addDeserializer(
        type,
        new JsonDeserializer<T>() {
          @Override
          public T deserialize(JsonParser in, DeserializationContext context) throws IOException {
            return read.apply(context.readValue(in, form));
          }
        });
  }
}
