package dev.backfill.query;

import dev.backfill.query.Formula.Probe;
import dev.backfill.query.Formula.Role;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiPredicate;
import org.apache.spark.sql.types.DataType;

/** Which times of a scan a window function may see from a row of a given time. */
final class WindowFrame {
  private final Term call;
  private final Probe probe;
  private final List<Formula> partitionKeys;
  private BiPredicate<Instant, Instant> inRange = (sought, current) -> true;
  private boolean hasOffset;
  private final boolean mayBeConfined;

  /** The call has an ORDER BY. */
  WindowFrame(Term call, Scan scan, Probe probe) {
    this.call = call;
    this.probe = probe;
    CatalystNode spec = call.node().node("windowSpec");
    Map<Scan, Role> roles = Map.of(scan, Role.SOUGHT);
    this.partitionKeys =
        spec.nodes("partitionSpec").stream()
            .flatMap(key -> Formula.of(call.with(key), roles, probe).stream())
            .toList();
    // Another stored column may hold the day: likely if it is a date, and so if the user says so.
    InputShape input = scan.input();
    boolean isDeclaredApart = input != null && input.windowStated() && !scan.isWidened();
    this.mayBeConfined =
        spec.nodes("partitionSpec").stream()
            .filter(key -> Formula.of(call.with(key), roles, probe).isEmpty())
            .anyMatch(key -> isDeclaredApart || TimeKeys.isTemporal(key.type()));
    CatalystNode frame = spec.node("frameSpecification");
    if (frame.is("SpecifiedWindowFrame") && frame.node("frameType").is("RangeFrame")) {
      CatalystNode order = spec.nodes("orderSpec").get(0);
      int sign = order.node("direction").is("Descending") ? -1 : 1;
      List<CatalystNode> bounds = List.of(frame.node("lower"), frame.node("upper"));
      if (bounds.stream().anyMatch(bound -> !bound.is("SpecialFrameBoundary"))) {
        Formula.of(call.with(order.node("child")), roles, probe)
            .ifPresent(
                key -> {
                  hasOffset = true;
                  limit(key, order.type(), bounds.get(0), sign, sign);
                  limit(key, order.type(), bounds.get(1), sign, -sign);
                });
      }
    }
  }

  /** The first key of its ORDER BY. Later ones only break ties. */
  static Optional<Term> orderOf(Term call) {
    return call.node().node("windowSpec").nodes("orderSpec").stream()
        .findFirst()
        .map(order -> call.with(order.node("child")));
  }

  /** Whether it is a RANGE that names a distance in time, and surely crosses partitions by that. */
  boolean hasOffset() {
    return hasOffset && !mayBeConfined;
  }

  boolean holds(Instant sought, Instant current) {
    return partitionKeys.stream().allMatch(key -> key.at(sought).equals(key.at(current)))
        && inRange.test(sought, current);
  }

  /** Keeps the rows on one side of a bound: those above it for side 1, below it for -1. */
  private void limit(Formula key, DataType type, CatalystNode bound, int sign, int side) {
    if (bound.is("UnboundedPreceding") || bound.is("UnboundedFollowing")) {
      return;
    }
    Optional<Object> offset =
        bound.is("CurrentRow")
            ? Optional.empty()
            : Formula.of(call.with(bound), Map.of(), probe).flatMap(by -> by.at(Instant.EPOCH));
    TimeValues values = new TimeValues(probe.partition().start().getZone());
    inRange =
        inRange.and(
            (sought, current) -> {
              Optional<BigDecimal> edge =
                  key.at(current)
                      .map(
                          value ->
                              offset
                                  .map(by -> values.shift(value, type, by, bound.type(), sign))
                                  .orElseGet(() -> TimeValues.number(value)));
              return edge.flatMap(
                      limit -> key.at(sought).map(TimeValues::number).map(limit::compareTo))
                  .filter(comparison -> comparison * side <= 0)
                  .isPresent();
            });
  }
}
