package dev.backfill.query.catalyst;

import dev.backfill.rows.SafeCast;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Where a column's values come from. */
public final class ColumnOrigin {
  private final PlanStep step;
  private final CatalystNode attribute;
  private final List<Term> definitions;
  private Term.@Nullable Uses uses;

  ColumnOrigin(PlanStep step, CatalystNode attribute, List<Term> definitions) {
    this.step = step;
    this.attribute = attribute;
    this.definitions = definitions;
  }

  /** The step that reads or computes it. */
  public PlanStep step() {
    return step;
  }

  public CatalystNode attribute() {
    return attribute;
  }

  /** What computes it, once for each branch of a UNION; nothing for a stored column. */
  public List<Term> definitions() {
    return definitions;
  }

  public String name() {
    return attribute.text("name");
  }

  public Term term() {
    return new Term(attribute, step, this);
  }

  /** Its place among the time columns of a windowed input, or -1. */
  public int timePosition() {
    return step.isScan()
        ? step.input().windowedTime().columns().stream()
            .map(name -> name.toLowerCase(Locale.ROOT))
            .toList()
            .indexOf(name().toLowerCase(Locale.ROOT))
        : -1;
  }

  public boolean isTime() {
    return timePosition() >= 0;
  }

  /** Whether it is a windowed input's time or any other date. */
  public boolean isDate() {
    return isTime() || SafeCast.isTemporal(attribute.type());
  }

  /** Whether it is a date spine, such as {@code explode(sequence(:partition - 6, :partition))}. */
  public boolean isSeries() {
    return step.node().is("Generate")
        && isDate()
        && definitions.get(0).node().is("ExplodeBase")
        && definitions.get(0).uses().columns().isEmpty();
  }

  /** Of several folder columns, the first stands for the time that they tell together. */
  public ColumnOrigin timeOrItself() {
    return isTime() ? timeOf(step) : this;
  }

  /** The first time column of a scan. */
  public static ColumnOrigin timeOf(PlanStep scan) {
    return scan.output().stream()
        .filter(column -> column.timePosition() == 0)
        .findFirst()
        .orElseThrow();
  }

  public Term.Uses uses() {
    if (uses == null) {
      Term.Uses ofDefinitions =
          definitions.stream().map(Term::uses).reduce(Term.Uses.NONE, Term.Uses::or);
      uses =
          definitions.isEmpty() || isSeries()
              ? new Term.Uses(
                  Set.of(timeOrItself()), ofDefinitions.partition(), isDate() ? 1 : 0, false)
              : ofDefinitions;
    }
    return uses;
  }
}
