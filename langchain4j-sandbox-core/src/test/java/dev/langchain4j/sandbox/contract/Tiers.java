package dev.langchain4j.sandbox.contract;

/**
 * Tags that keep a contract from running whole on every variant of a runtime.
 *
 * <p>A contract's test is tagged with what can change its outcome, such as {@link #KERNEL}. A class
 * that runs a contract on a variant is tagged with how it differs, such as {@link #OTHER_KERNEL}.
 * With {@code -Dtiers}, that class runs only the tests that match, and those tagged {@link
 * #ALWAYS}. A class with none of these tags runs whole. The parent pom has the tag expression.
 */
public final class Tiers {
  /** Runs on every variant. */
  public static final String ALWAYS = "always";

  /** How sandboxes are started, reached and ended. */
  public static final String TRANSPORT = "transport";

  /** Signals, processes, pipes and file systems. */
  public static final String KERNEL = "kernel";

  /** The installed programs, libraries and users. */
  public static final String IMAGE = "image";

  /** What the code is kept from reading, changing and reaching. */
  public static final String ACCESS = "access";

  /** How memory, CPU, processes and file space are limited. */
  public static final String LIMITS = "limits";

  /**
   * On an integration test outside core: it is for a remote runtime's own faults or for two
   * variants at once, or runs an example. In tiers, only {@code scripts/test --extended} runs it.
   */
  public static final String EXTENDED = "extended";

  /** Beside {@link #TRANSPORT}: it moves so much data that on other transports it is extended. */
  public static final String BULK = "bulk";

  public static final String OTHER_TRANSPORT = "other-transport";
  public static final String OTHER_KERNEL = "other-kernel";
  public static final String OTHER_IMAGE = "other-image";
  public static final String OTHER_ACCESS = "other-access";
  public static final String OTHER_LIMITS = "other-limits";

  private Tiers() {}

  /** False when the whole matrix runs. */
  public static boolean enabled() {
    return System.getProperty("tiers") != null;
  }
}
