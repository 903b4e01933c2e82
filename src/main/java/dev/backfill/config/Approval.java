package dev.backfill.config;

import java.util.List;

/**
 * Who must agree before a table's finished partitions are changed on purpose.
 *
 * @param approvers empty for any other user than the one who staged
 */
public record Approval(boolean required, List<String> approvers) {
  public static final Approval NONE = new Approval(false, List.of());

  /** The owner's {@code approval} block, with this one's values for the keys that it leaves out. */
  Approval overriddenIn(Section owner) {
    Section block = owner.section("approval").allowing(KnownKeys.APPROVAL);

    return new Approval(
        block.flag("required").orElse(required),
        block.has("approvers")
            ? block.list("approvers", "users, as in [finance-lead]")
            : approvers);
  }

  /** Whether nothing passes here that the other would stop. */
  public boolean isAsStrictAs(Approval other) {
    return !other.required
        || (required
            && (other.approvers.isEmpty()
                || (!approvers.isEmpty() && approvers.stream().allMatch(other::admits))));
  }

  public boolean admits(String user) {
    return approvers.isEmpty() || approvers.stream().anyMatch(user::equalsIgnoreCase);
  }
}
