package dev.langchain4j.sandbox.approval;

import dev.langchain4j.sandbox.internal.Checks;

/** What an {@link ApprovalPolicy} says. Immutable. */
public final class Decision {
  /** The three answers. */
  public enum Kind {
    ALLOW,
    DENY,
    ASK
  }

  private final Kind kind;
  private final String reason;

  private Decision(Kind kind, String reason) {
    this.kind = kind;
    this.reason = reason;
  }

  /** Lets the call run. */
  public static Decision allow() {
    return new Decision(Kind.ALLOW, "");
  }

  /** The model reads the reason. */
  public static Decision deny(String reason) {
    return new Decision(Kind.DENY, Checks.notBlank(reason, "reason"));
  }

  /** Puts the call to a person, through {@link Approvals}. */
  public static Decision ask() {
    return new Decision(Kind.ASK, "");
  }

  public Kind kind() {
    return kind;
  }

  /** Empty unless it denies. */
  public String reason() {
    return reason;
  }
}
